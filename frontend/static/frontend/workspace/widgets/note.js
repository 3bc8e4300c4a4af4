/** The optional note for the lead. */

import { blurField, h } from "../dom.js";
import { keyName } from "../keyboard/shortcuts.js";

/** @import { Shell } from "../shell.js" */

/**
 * Add the field for the work's `note` to the dock, and return its render function.
 * @template {{note: string}} Work
 * @param {Shell<Work>} shell @param {string} heading The stage's heading in the help dialog.
 */
export function addNote(shell, heading) {
  const field = h("input", {
    id: "note",
    placeholder: gettext("A note for the lead (optional)"),
    ariaLabel: gettext("A note for the lead (optional)"),
    maxLength: 2000,
    autocomplete: "off",
    oninput: () => shell.change({ ...shell.work, note: field.value }, "note"),
    onkeydown: (event) => {
      if (keyName(event) === "Enter") blurField();
    },
  });
  shell.dock.append(h("div", { className: "note" }, field, h("kbd", {}, "N")));
  const run = () => field.focus();
  shell.keys.add(heading, [{ keys: ["N"], title: gettext("Write a note"), run }]);
  return () => {
    if (field.value !== shell.work.note) field.value = shell.work.note;
  };
}
