/**
 * The adjudication stage: parts that A and B agree on are kept, and each difference takes one key.
 */

import { blurField, config, h, keyButton } from "../dom.js";
import { loadEditor } from "../editors/load-editor.js";
import { boundingBox } from "../geometry/boxes.js";
import { canonicalJson, unorderedKey } from "../json.js";
import { addNote } from "../widgets/note.js";
import { showToast } from "../widgets/toast.js";

/** @import { Shape } from "../viewer/overlay.js" */
/** @import { Shell } from "../shell.js" */
/** @import { Entry, Json, Stage } from "../types.js" */

/**
 * Each side has no part, one, or several, such as the words of the other side's line.
 * @typedef {{id: string, causes: string[], a: unknown[], b: unknown[]}} Difference
 */
/** @typedef {{entries: Entry<unknown>[], decided: string[], note: string}} Work */
/** @typedef {"a" | "b" | "neither" | "edited"} Choice */

const SIDES = /** @type {const} */ (["a", "b"]);

/** @param {Shell<Work>} shell @returns {Promise<Stage<Work>>} */
export default async function adjudicate(shell) {
  const { editor, entriesOf, answerFrom, check, summarise } = await loadEditor({
    shell,
    deciding: true,
    entries: () => shell.work.entries,
    change: (entries, gesture) => shell.change({ ...shell.work, entries }, gesture),
    selected: followSelection,
  });
  /** @type {Difference[]} */
  let differences = [];
  /** @type {Json} */
  let common = {};
  /** @type {Set<string>} Every part that A or B gave in a difference. */
  let offered = new Set();
  let current = 0;
  /** The row of the final answer that is selected. */
  let selectedId = "";
  /** @type {(Choice | undefined)[]} The choices at the last render. */
  let choices = [];

  const progress = h("span", { className: "chip" });
  const cards = h("ol", { className: "differences" });
  const agreed = h("span", { className: "muted" });
  const takeAll = h(
    "div",
    { className: "take-all" },
    keyButton("Shift+A", gettext("Take all of A")),
    keyButton("Shift+B", gettext("Take all of B")),
  );
  shell.panel.append(
    h("header", {}, h("h2", {}, gettext("Differences")), progress),
    takeAll,
    cards,
    h("header", {}, h("h2", {}, gettext("Final answer")), agreed),
    editor.element,
  );
  shell.keys.add(gettext("Deciding"), [
    { keys: ["A"], title: gettext("Take A"), chains: true, run: () => choose(current, "a") },
    { keys: ["B"], title: gettext("Take B"), chains: true, run: () => choose(current, "b") },
    {
      keys: ["X"],
      title: gettext("Take neither"),
      chains: true,
      run: () => choose(current, "neither"),
    },
    { keys: ["Shift+A"], title: gettext("Take all of A"), chains: true, run: () => chooseAll("a") },
    { keys: ["Shift+B"], title: gettext("Take all of B"), chains: true, run: () => chooseAll("b") },
    {
      keys: ["D"],
      title: gettext("Edit it yourself"),
      run: () => (selectedEntry() ? editor.edit(selectedId) : choose(current, "edited")),
    },
    {
      keys: ["J", "K"],
      shown: ["J", "K"],
      title: gettext("Next or previous difference"),
      repeats: true,
      chains: true,
      run: (key) =>
        goTo((current + (key === "J" ? 1 : differences.length - 1)) % differences.length),
    },
  ]);
  const renderNote = addNote(shell, gettext("Deciding"));

  const selectedEntry = () => shell.work.entries.find(({ id }) => id === selectedId);

  /**
   * Return the difference that an entry decides. One that the adjudicator added decides the
   * difference about the same thing, so that taking a side afterwards replaces it.
   * @param {Entry<unknown>} entry
   */
  function differenceOf({ id, origin, part }) {
    if (origin === "agreed") return;
    const named = (/** @type {string} */ name) =>
      differences.find((candidate) => candidate.id === name);
    if (origin) return named(id) ?? named(origin);
    const isVersion = (/** @type {unknown} */ other) => editor.isVersionOf?.(part, other);
    return named(id) ?? differences.find(({ a, b }) => a.some(isVersion) || b.some(isVersion));
  }

  /**
   * Derive each choice from the final answer, so that it stays right after any edit.
   * @returns {(Choice | undefined)[]}
   */
  function readChoices() {
    const deciding = Map.groupBy(shell.work.entries, differenceOf);
    return differences.map((difference) => {
      const parts = (deciding.get(difference) ?? []).map(({ part }) => part);
      if (!parts.length && !shell.work.decided.includes(difference.id)) return undefined;
      const taken = SIDES.find((side) => unorderedKey(difference[side]) === unorderedKey(parts));
      return taken ?? (parts.length ? "edited" : "neither");
    });
  }

  function firstOpen(from = 0) {
    const open = choices.flatMap((choice, index) => (choice ? [] : [index]));
    return open.find((index) => index >= from) ?? open[0];
  }

  /** @param {Difference} difference @param {"a" | "b"} side @returns {Entry<unknown>[]} */
  const entriesFor = ({ id, ...sides }, side) =>
    sides[side].map((part, index) => ({ id: index ? `${id}/${index}` : id, origin: id, part }));

  /**
   * Replace all entries of these differences with `entries`.
   * @param {Difference[]} chosen @param {Entry<unknown>[]} entries
   */
  function decide(chosen, entries) {
    const isReplaced = (/** @type {Entry<unknown>} */ entry) =>
      chosen.includes(/** @type {Difference} */ (differenceOf(entry)));
    const others = shell.work.entries.filter((entry) => !isReplaced(entry));
    const position = shell.work.entries.findIndex(isReplaced);
    blurField();
    shell.change({
      ...shell.work,
      entries: others.toSpliced(position < 0 ? others.length : position, 0, ...entries),
      decided: [...new Set([...shell.work.decided, ...chosen.map(({ id }) => id)])],
    });
  }

  /** @param {number} index @param {Choice} choice */
  function choose(index, choice) {
    const difference = differences[index];
    if (!difference) return;
    if (choice !== "edited") {
      decide([difference], choice === "neither" ? [] : entriesFor(difference, choice));
      return goTo(firstOpen(index) ?? index);
    }
    const taken = shell.work.entries.filter((entry) => differenceOf(entry) === difference);
    const entries = taken.length ? taken : entriesFor(difference, difference.a.length ? "a" : "b");
    if (!taken.length) decide([difference], entries);
    goTo(index);
    editor.edit(entries[0]?.id ?? "");
  }

  /** @param {"a" | "b"} side */
  function chooseAll(side) {
    decide(
      differences,
      differences.flatMap((difference) => entriesFor(difference, side)),
    );
    goTo(current);
  }

  /** Make the difference of a selected row the current one. @param {string} id */
  function followSelection(id) {
    selectedId = id;
    const entry = selectedEntry();
    const difference = entry && differenceOf(entry);
    if (!difference || difference === differences[current]) return;
    current = differences.indexOf(difference);
    render();
  }

  /** @param {number} index */
  function goTo(index) {
    [current, selectedId] = [index, ""];
    editor.reset();
    render();
    cards.children[index]?.scrollIntoView({ block: "nearest" });
    const boxes = outlinesOf(differences[index]).map(({ box }) => box);
    if (boxes.length) shell.viewer.reveal(boundingBox(boxes));
  }

  /** @param {Difference | undefined} difference */
  function outlinesOf(difference) {
    return SIDES.flatMap((variant) =>
      (difference?.[variant] ?? []).flatMap((part) => {
        const shape = editor.shapeOf?.(part);
        return shape ? [{ ...shape, variant }] : [];
      }),
    );
  }

  /** @param {Difference} difference @param {number} index */
  function cardOf(difference, index) {
    /** @param {Choice} choice @param {string} key @param {(Node | string)[]} content */
    const option = (choice, key, ...content) =>
      h(
        "button",
        { className: choice, value: choice, onclick: () => choose(index, choice) },
        h("kbd", {}, key),
        h("span", {}, ...content),
      );
    /** @param {unknown[]} parts @param {unknown[]} counterparts */
    function reading(parts, counterparts) {
      if (!parts.length) return [h("i", {}, gettext("Not marked"))];
      if (parts.length === 1)
        return editor.describe(parts[0], counterparts.length === 1 ? counterparts[0] : null);
      return parts.map((part) => h("span", { className: "part" }, ...editor.describe(part, null)));
    }
    const { a, b, causes } = difference;
    const outlines = outlinesOf(difference);
    const crop = outlines.length ? shell.crops.show(outlines) : undefined;
    const title = h("h3", {}, causes.map((cause) => config.causes[cause]).join(" · "));
    for (const target of [title, crop]) target?.addEventListener("click", () => goTo(index));
    return h(
      "li",
      {},
      h(
        "header",
        {},
        title,
        a.length && b.length ? option("neither", "X", gettext("Neither")) : "",
        option("edited", "D", gettext("Edit")),
      ),
      crop ?? "",
      option("a", "A", ...reading(a, b)),
      option("b", "B", ...reading(b, a)),
    );
  }

  function render() {
    const before = choices;
    choices = readChoices();
    const undone = choices.findIndex((choice, index) => !choice && before[index]);
    if (undone >= 0 && !(document.activeElement instanceof HTMLInputElement && selectedEntry())) {
      return goTo(undone);
    }
    [...cards.children].forEach((card, index) => {
      card.classList.toggle("current", index === current);
      card.classList.toggle("decided", Boolean(choices[index]));
      for (const option of card.querySelectorAll("button")) {
        option.ariaPressed = String(option.value === choices[index]);
      }
    });
    const counts = { done: choices.filter(Boolean).length, all: choices.length };
    progress.textContent = interpolate(gettext("%(done)s of %(all)s decided"), counts, true);
    progress.classList.toggle("good", counts.done === counts.all);
    renderNote();
    /** @type {Shape[]} */
    const shapes = differences.flatMap((difference, index) =>
      (choices[index] ? [] : outlinesOf(difference)).map(({ variant, ...shape }, number) => ({
        ...shape,
        id: `${difference.id} outline ${number}`,
        variant: index === current ? /** @type {const} */ (`${variant} current`) : variant,
        tag: variant.toUpperCase(),
        pick: () => goTo(index),
      })),
    );
    shell.overlay.show("differences", shapes);
    editor.render();
  }

  const answer = () => answerFrom(common);

  return {
    open({ comparison, note = "" }, saved) {
      common = comparison.common;
      differences = comparison.differences.map((/** @type {Json} */ raw, index = 0) => {
        const [a = [], b = []] = SIDES.map((side) =>
          [raw[side], ...(raw[`more_${side}`] ?? [])].filter(Boolean).map(editor.parse),
        );
        const id = editor.identify?.(a[0] ?? b[0]) ?? `difference ${index}`;
        return { id, causes: raw.causes, a, b };
      });
      offered = new Set(differences.flatMap(({ a, b }) => [...a, ...b].map(canonicalJson)));
      [current, selectedId, choices] = [0, "", []];
      takeAll.hidden = differences.length < 2;
      editor.reset();
      cards.replaceChildren(...differences.map(cardOf));
      const settled = entriesOf(common).map((entry) => ({
        ...entry,
        settled: true,
        origin: "agreed",
      }));
      const count = settled.length;
      agreed.textContent = count ? interpolate(gettext("%(count)s agreed"), { count }, true) : "";
      if (saved?.desk) {
        /** @type {Work} */
        const { decided } = saved.desk;
        current = Math.max(
          0,
          differences.findIndex(({ id }) => !decided.includes(id)),
        );
        return saved.desk;
      }
      if (!saved) return { entries: settled, decided: [], note };

      // A saved decision holds only the answer, so match each part to its source.
      /** @type {Map<string, Entry<unknown>>} */
      const origins = new Map(settled.map((entry) => [canonicalJson(entry.part), entry]));
      for (const side of SIDES) {
        for (const entry of differences.flatMap((difference) => entriesFor(difference, side))) {
          origins.set(canonicalJson(entry.part), entry);
        }
      }
      const entries = entriesOf(saved).map((entry) => {
        const origin = origins.get(canonicalJson(entry.part));
        origins.delete(canonicalJson(entry.part));
        return { ...origin, ...entry };
      });
      return { entries, decided: differences.map(({ id }) => id), note };
    },
    render,
    draft: () => ({ ...answer(), desk: shell.work }),
    finish() {
      const open = firstOpen();
      if (open === undefined) {
        // Skip warnings about a part taken from A or B: its annotator has already seen them.
        const isValid = check(({ part }) => offered.has(canonicalJson(part)));
        return isValid ? { answer: answer(), note: shell.work.note } : undefined;
      }
      if (open === current) showToast(gettext("Decide this difference first."));
      goTo(open);
    },
    summarise,
  };
}
