/** The stage for a second look at the gold: confirm it, or fix it in the kind's editor. */

import { byId, h } from "../dom.js";
import { loadEditor } from "../editors/load-editor.js";
import { canonicalJson, unorderedKey } from "../json.js";

/** @import { Shell } from "../shell.js" */
/** @import { Entry, Json, Stage } from "../types.js" */

/** @typedef {{entries: Entry<unknown>[]}} Work */

/** @param {Shell<Work>} shell @returns {Promise<Stage<Work>>} */
export default async function recheck(shell) {
  const { editor, entriesOf, parts, answerFrom, check, summarise } = await loadEditor({
    shell,
    deciding: true,
    entries: () => shell.work.entries,
    change: (entries, gesture) => shell.change({ entries }, gesture),
  });
  /** @type {Json} */
  let gold = {};
  /** @type {unknown[]} */
  let goldParts = [];
  const answer = () => answerFrom(gold);
  const isFixed = () => unorderedKey(parts()) !== unorderedKey(goldParts);
  const isInGold = (/** @type {Entry<unknown>} */ { part }) =>
    goldParts.some((other) => canonicalJson(other) === canonicalJson(part));

  const state = h("span", { className: "chip" });
  const advice = h("strong");
  const why = h("span");
  const action = document.createTextNode("");
  shell.panel.append(
    h("header", {}, h("h2", {}, gettext("The gold")), state),
    editor.element,
    h("p", { className: "hint" }, advice, why),
  );
  byId("submit").firstChild?.replaceWith(action);

  return {
    open(assignment, saved) {
      gold = assignment.gold;
      goldParts = entriesOf(gold).map(({ part }) => part);
      const sender = assignment.sent_back?.reported
        ? gettext("A reviewer reported this gold as wrong.")
        : gettext("A lead sent this back.");
      why.textContent = assignment.sent_back
        ? `${sender} ${assignment.sent_back.note}`
        : gettext("Some images are here purely by chance.");
      editor.reset();
      return { entries: entriesOf(saved ?? gold) };
    },
    render() {
      editor.render();
      const fixed = isFixed();
      state.textContent = fixed ? gettext("Changed") : gettext("Unchanged");
      state.classList.toggle("warn", fixed);
      action.data = fixed ? gettext("Save the fix") : gettext("Confirm");
      advice.textContent = parts().length
        ? gettext("Is this right, and is anything missing?")
        : gettext("Nothing is marked. Is that right?");
    },
    draft: answer,
    finish: () => (!isFixed() || check(isInGold) ? { answer: answer() } : undefined),
    summarise,
  };
}
