/** Pairs of a wrong word and its correction. */

import { coincide } from "../boxes.js";
import { config, h, leaveField } from "../dom.js";
import { nameOf } from "../keys.js";
import { marked } from "../letters.js";
import { labelOf } from "../palette.js";
import { Rows } from "../rows.js";

/** @import { Bench, Box, Editor } from "../types.js" */

/** @typedef {{wrong: string, correct: string, box?: Box, type?: string, type_source?: "rule"}} Pair */

/** As the server compares text. @param {string} text */
const normalised = (text) => text.normalize("NFKC").trim().replace(/\s+/g, " ");

/** @param {Pair} pair */
const isBlank = ({ wrong, correct, box }) => !(wrong + correct).trim() && !box;

/** A field over a copy of its text, which carries the marks. @param {HTMLInputElement} field */
function highlighter(field) {
  const copy = h("div", { ariaHidden: "true", dir: "auto" });
  field.onscroll = () => copy.scrollTo(field.scrollLeft, 0);
  return {
    element: h("div", { className: "highlighted" }, copy, field),
    against: (/** @type {string} */ other) => copy.replaceChildren(marked(field.value, other)),
  };
}

/** @param {Bench<Pair>} bench @returns {Editor<Pair>} */
export default function corrections(bench) {
  const { shell } = bench;

  /** @type {Rows<Pair>} */
  const rows = new Rows(bench, {
    spare: { wrong: "", correct: "" },
    build(id) {
      const wrong = rows.field(id, "wrong", gettext("As written"));
      const correct = rows.field(id, "correct", gettext("Should be"));
      for (const field of [wrong, correct]) {
        field.onkeydown = (event) => {
          if (nameOf(event) !== "Enter") return;
          event.preventDefault();
          if (event.repeat) return;
          if (field === wrong && wrong.value) correct.focus();
          else if (bench.deciding || bench.entries().every(({ part }) => isBlank(part))) {
            leaveField();
          } else shell.submit();
        };
        field.addEventListener("input", () => forgetRule(id, field.name));
      }
      const [underWrong, underCorrect] = [highlighter(wrong), highlighter(correct)];
      const arrow = h("span", { ariaHidden: "true" }, "→");
      const type = bench.deciding && config.taxonomy ? typeMenu(id) : undefined;
      return {
        nodes: [
          h("div", { className: "fields" }, underWrong.element, arrow, underCorrect.element),
          ...(type ? [h("div", { className: "detail" }, type.menu)] : []),
        ],
        show(pair) {
          underWrong.against(pair.correct || pair.wrong);
          underCorrect.against(pair.wrong || pair.correct);
          type?.show(pair);
        },
      };
    },
    draw({ box }) {
      const id = rows.selected && !rows.selected.part.box ? rows.selectedId : rows.spareId;
      rows.update(id, (pair) => ({ ...pair, box }));
      rows.edit(id);
    },
  });
  shell.keys.add(gettext("Editing"), [
    { keys: ["P"], title: gettext("Add a pair"), run: () => rows.edit(rows.spareId) },
  ]);

  /** A type that a rule gave was for the old spelling. @param {string} id @param {string} name */
  function forgetRule(id, name) {
    if (!rows.selected?.part.type_source) return;
    rows.update(id, ({ type, type_source, ...pair }) => pair, id + name);
  }

  /** @param {string} id */
  function typeMenu(id) {
    const byRule = h("option", { value: "" });
    const groups = (config.taxonomy?.categories ?? []).map(({ name, labels }) => {
      const options = labels.map(({ id, name, retired }) =>
        h("option", { value: id, hidden: retired }, name),
      );
      return h("optgroup", { label: name }, ...options);
    });
    const menu = h("select", { ariaLabel: gettext("Error type") }, byRule, ...groups);
    menu.onchange = () =>
      rows.update(id, ({ type, type_source, ...pair }) =>
        menu.value ? { ...pair, type: menu.value } : pair,
      );
    /** @param {Pair} pair */
    const show = ({ type = "", type_source }) => {
      byRule.textContent = type_source
        ? interpolate(gettext("%(type)s (by rule)"), { type: labelOf(type).name }, true)
        : gettext("Type by rule");
      menu.value = type_source ? "" : type;
    };
    return { menu, show };
  }

  const hint = h(
    "p",
    { className: "hint", hidden: bench.deciding },
    h("strong", {}, gettext("Type each misspelt word and its correction.")),
    gettext("Enter starts and submits; Tab adds another pair. Drag over a word to magnify it."),
  );

  return {
    element: h("div", {}, rows.element, hint),
    reset: () => rows.reset(),
    render: () => rows.render(),
    edit: (id) => rows.edit(id),
    revive: (raw) => ({ wrong: "", correct: "", ...raw }),
    shapeOf: ({ box }) => box && { box },
    isVersionOf: (pair, other) =>
      pair.box && other.box
        ? coincide(pair.box, other.box)
        : pair.wrong === other.wrong || pair.correct === other.correct,
    summarise: ({ wrong, correct }) => `${wrong} → ${correct}`,
    describe: ({ wrong, correct }, rival) => [
      marked(wrong, rival ? wrong : correct),
      h("span", { className: "muted" }, "→"),
      marked(correct, rival?.correct ?? wrong),
    ],
    isBlank,
    begin() {
      rows.edit(bench.entries()[0]?.id ?? rows.spareId);
      return true;
    },
    check(pair) {
      const [wrong, correct] = [normalised(pair.wrong), normalised(pair.correct)];
      if (!wrong || !correct) return { text: gettext("A pair needs both of its words.") };
      if (wrong === correct) return { text: gettext("The correction is the same as the word.") };
    },
  };
}
