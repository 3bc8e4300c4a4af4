/** A human baseline on questions: draw a box around the answer, and type it. */

import { addStyles, byId, h } from "../dom.js";
import { keyName } from "../keyboard/shortcuts.js";
import { showToast } from "../widgets/toast.js";

/** @import { Shell } from "../shell.js" */
/** @import { Box, Stage } from "../types.js" */

/** @typedef {{text: string, box?: Box}} Work */

/** @param {Shell<Work>} shell @returns {Stage<Work>} */
export default function baselineQuestions(shell) {
  /** @type {Work | undefined} */
  let warnedAbout;

  const question = h("p", { id: "question", dir: "auto" });
  const field = h("input", {
    id: "answer",
    dir: "auto",
    maxLength: 1000,
    spellcheck: false,
    autocomplete: "off",
    autocapitalize: "off",
    oninput: () => shell.change({ ...shell.work, text: field.value }, "text"),
    onkeydown(event) {
      if (keyName(event) !== "Enter") return;
      event.preventDefault();
      if (!event.repeat) shell.submit();
    },
  });
  field.setAttribute("autocorrect", "off");
  const crop = h("div", { className: "crop" }, h("canvas"));
  const hint = h(
    "p",
    { className: "hint" },
    h("strong", {}, gettext("Drag a box around the text that answers it.")),
    gettext("Type what it says and press Enter."),
  );
  addStyles("baseline-questions");
  const label = h("h2", {}, h("label", { htmlFor: field.id }, gettext("Your answer")));
  shell.panel.append(
    h("section", {}, h("h2", {}, gettext("Question")), question),
    h("section", {}, label, crop, field),
    hint,
  );

  /** @param {{box: Box}} outline */
  function setBox({ box }) {
    shell.change({ ...shell.work, box });
    field.focus();
  }
  shell.overlay.use({ draw: setBox, reshape: setBox, deselect() {} });

  const giveUp = /** @type {HTMLButtonElement} */ (byId("nothing"));
  giveUp.hidden = false;
  giveUp.firstChild?.replaceWith(gettext("I cannot tell"));
  const isBlank = () => !(shell.work.text.trim() || shell.work.box);
  shell.keys.add(gettext("Answering"), [
    { keys: ["D", "F2"], title: gettext("Edit the text"), run: () => field.focus() },
    {
      keys: ["Delete", "Backspace"],
      title: gettext("Delete the box"),
      run: () => shell.change({ text: shell.work.text }),
    },
    {
      keys: ["N"],
      title: gettext("I cannot tell"),
      leaves: true,
      run() {
        if (isBlank()) shell.submit({ answer: { text: "" } });
        else showToast(gettext("Something is marked. Remove it first."));
      },
    },
  ]);

  return {
    open(assignment, saved) {
      question.textContent = assignment.question.question;
      question.lang = field.lang = assignment.item.language;
      const text = String(saved?.text ?? "");
      return saved?.box?.length === 4 ? { text, box: saved.box } : { text };
    },
    render() {
      const { text, box } = shell.work;
      if (field.value !== text) field.value = text;
      shell.overlay.show("answer", box ? [{ id: "answer", box, variant: "selected" }] : []);
      crop.hidden = !box;
      hint.hidden = Boolean(box);
      if (box) shell.crops.show([{ box, variant: "selected" }], crop);
      giveUp.disabled = !isBlank();
    },
    draft: () => shell.work,
    finish() {
      const { text, box } = shell.work;
      if (isBlank()) showToast(gettext("Nothing is marked. Press N if you cannot tell."));
      else if ((text.trim() && box) || warnedAbout === shell.work) return { answer: shell.work };
      else {
        warnedAbout = shell.work;
        if (box) showToast(gettext("This box has no text. Submit again to leave it so."));
        else showToast(gettext("The answer has no box. Submit again to leave it so."));
      }
    },
    summarise: ({ text, box }) => text || (box ? "□" : gettext("I cannot tell")),
  };
}
