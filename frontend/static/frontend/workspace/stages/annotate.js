/** The annotation stage: one of the two blind answers. */

import { byId } from "../dom.js";
import { loadEditor } from "../editors/load-editor.js";
import { showToast } from "../widgets/toast.js";

/** @import { Shell } from "../shell.js" */
/** @import { Entry, Json, Stage } from "../types.js" */

/** @typedef {{entries: Entry<unknown>[], rest: Json}} Work `rest` has the answer's other keys. */

/** @param {Shell<Work>} shell @returns {Promise<Stage<Work>>} */
export default async function annotate(shell) {
  const { editor, entriesOf, parts, answerFrom, check, summarise } = await loadEditor({
    shell,
    deciding: false,
    entries: () => shell.work.entries,
    change: (entries, gesture) => shell.change({ ...shell.work, entries }, gesture),
  });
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
    open(_, saved) {
      editor.reset();
      return { entries: entriesOf(saved), rest: saved ?? {} };
    },
    render() {
      editor.render();
      nothing.disabled = parts().length > 0 && !editor.single;
    },
    draft: answer,
    finish() {
      if (parts().length) return check() ? { answer: answer() } : undefined;
      // An empty answer has its own key, so that an extra Enter never submits one.
      if (!editor.begin?.()) showToast(gettext("Nothing is marked. Press N if nothing is here."));
    },
    summarise,
  };
}
