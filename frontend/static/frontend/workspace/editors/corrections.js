/** The editor for corrections: pairs of a wrong word and its correction. */

import { blurField, config, h } from "../dom.js";
import { mostlyOverlap } from "../geometry/boxes.js";
import { keyName } from "../keyboard/shortcuts.js";
import { labelOf } from "../widgets/label-palette.js";
import { highlightDiff } from "../widgets/text-diff.js";
import { RowList } from "./row-list.js";

/** @import { EditorHost, Box, Editor } from "../types.js" */

/**
 * @typedef {{wrong: string, correct: string, box?: Box, type?: string, type_source?: "rule"}} Pair
 */

/** Normalise text as the server does for comparing. @param {string} text */
const normalised = (text) => text.normalize("NFKC").trim().replace(/\s+/g, " ");

/** @param {Pair} pair */
const isBlank = ({ wrong, correct, box }) => !(wrong + correct).trim() && !box;

/** Put a copy of a field's text behind it, to show highlights. @param {HTMLInputElement} field */
function highlighter(field) {
  const copy = h("div", { ariaHidden: "true", dir: "auto" });
  field.onscroll = () => copy.scrollTo(field.scrollLeft, 0);
  return {
    element: h("div", { className: "highlighted" }, copy, field),
    against: (/** @type {string} */ other) =>
      copy.replaceChildren(highlightDiff(field.value, other)),
  };
}

/** @param {EditorHost<Pair>} host @returns {Editor<Pair>} */
export default function corrections(host) {
  const { shell } = host;

  /** @type {RowList<Pair>} */
  const rows = new RowList(host, {
    spare: { wrong: "", correct: "" },
    build(id) {
      const wrong = rows.field(id, "wrong", gettext("As written"));
      const correct = rows.field(id, "correct", gettext("Should be"));
      for (const field of [wrong, correct]) {
        field.onkeydown = (event) => {
          if (keyName(event) !== "Enter") return;
          event.preventDefault();
          if (event.repeat) return;
          if (field === wrong && wrong.value) correct.focus();
          else if (host.deciding || host.entries().every(({ part }) => isBlank(part))) {
            blurField();
          } else shell.submit();
        };
        field.addEventListener("input", () => forgetRule(id, field.name));
      }
      const [underWrong, underCorrect] = [highlighter(wrong), highlighter(correct)];
      const arrow = h("span", { ariaHidden: "true" }, "→");
      const type = host.deciding && config.taxonomy ? typeMenu(id) : undefined;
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

  /**
   * Clear an error type that a rule chose for the old spelling.
   * @param {string} id @param {string} name
   */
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
    { className: "hint", hidden: host.deciding },
    h("strong", {}, gettext("Type each misspelt word and its correction.")),
    gettext("Enter starts and submits; Tab adds another pair. Drag over a word to magnify it."),
  );

  return {
    element: h("div", {}, rows.element, hint),
    reset: () => rows.reset(),
    render: () => rows.render(),
    edit: (id) => rows.edit(id),
    parse: (raw) => ({ wrong: "", correct: "", ...raw }),
    shapeOf: ({ box }) => box && { box },
    isVersionOf: (pair, other) =>
      pair.box && other.box
        ? mostlyOverlap(pair.box, other.box)
        : pair.wrong === other.wrong || pair.correct === other.correct,
    summarise: ({ wrong, correct }) => `${wrong} → ${correct}`,
    describe: ({ wrong, correct }, counterpart) => [
      highlightDiff(wrong, counterpart ? wrong : correct),
      h("span", { className: "muted" }, "→"),
      highlightDiff(correct, counterpart?.correct ?? wrong),
    ],
    isBlank,
    begin() {
      rows.edit(host.entries()[0]?.id ?? rows.spareId);
      return true;
    },
    check(pair) {
      const [wrong, correct] = [normalised(pair.wrong), normalised(pair.correct)];
      if (!wrong || !correct) return { text: gettext("A pair needs both of its words.") };
      if (wrong === correct) return { text: gettext("The correction is the same as the word.") };
    },
  };
}
