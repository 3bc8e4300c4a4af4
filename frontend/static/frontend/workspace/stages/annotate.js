/** The annotation stage: one of the two blind answers. */

import { byId, config } from "../dom.js";
import { loadEditor } from "../editors/load-editor.js";
import { showToast } from "../widgets/toast.js";
import { Suggestions } from "./suggestions.js";

/** @import { Shell } from "../shell.js" */
/** @import { EditorHost, Entry, Json, Stage } from "../types.js" */

/** @typedef {{entries: Entry<unknown>[], rest: Json}} Work `rest` has the answer's other keys. */

/** @param {Shell<Work>} shell @returns {Promise<Stage<Work>>} */
export default async function annotate(shell) {
  /** @type {Suggestions | undefined} */
  let suggestions;
  /** @type {EditorHost<any>} */
  const host = {
    shell,
    deciding: false,
    entries: () => shell.work.entries,
    change: (entries, gesture) => shell.change({ ...shell.work, entries }, gesture),
    selected: () => suggestions?.render(),
    redraw: (outline) => suggestions?.redraw(outline),
  };
  const { editor, entriesOf, parts, answerFrom, check, summarise } = await loadEditor(host);
  if (config.project.kind !== "corrections") {
    suggestions = new Suggestions(host, editor);
    shell.panel.append(suggestions.element);
  }
  let [isNew, hasSuggestion] = [false, false];
  const answer = () => answerFrom(shell.work.rest);
  const nothing = /** @type {HTMLButtonElement} */ (byId("nothing"));
  nothing.hidden = false;
  shell.panel.append(editor.element);
  shell.keys.add(gettext("Answering"), [
    {
      keys: ["N"],
      title: gettext("Submit “nothing here”"),
      leaves: true,
      run() {
        // Clear a single label here: the user cannot, since its key submits it.
        if (editor.single) shell.change({ ...shell.work, entries: [] });
        if (parts().length) showToast(gettext("Something is marked. Remove it first."));
        else shell.submit({ answer: answer() });
      },
    },
  ]);

  return {
    open(assignment, saved) {
      editor.reset();
      [isNew, hasSuggestion] = [true, Boolean(assignment.suggestion)];
      const { unconfirmed, ...rest } = saved ?? {};
      const own = entriesOf(saved);
      return { entries: [...own, ...(suggestions?.open(assignment, saved, own) ?? [])], rest };
    },
    render() {
      editor.render();
      // Its bar takes room from the list, so show it before scrolling to the first suggestion.
      suggestions?.render();
      if (isNew) suggestions?.selectFirst();
      isNew = false;
      nothing.disabled = parts().length > 0 && !editor.single;
    },
    draft: () => ({ ...answer(), ...(hasSuggestion && { unconfirmed: suggestions?.unconfirmed }) }),
    finish() {
      if (parts().length) {
        // A single label replaces the suggested one.
        const isReady = check() && (editor.single || (suggestions?.mayLeaveOut() ?? true));
        return isReady ? { answer: answer() } : undefined;
      }
      // An empty answer has its own key, so that an extra Enter never submits one.
      if (!editor.begin?.()) showToast(gettext("Nothing is marked. Press N if nothing is here."));
    },
    summarise,
  };
}
