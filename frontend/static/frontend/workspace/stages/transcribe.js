/** The transcription stage: type all the text in the image, with its errors (the oracle text). */

import { addStyles, config, h } from "../dom.js";
import { showToast } from "../widgets/toast.js";

/** @import { Shell } from "../shell.js" */
/** @import { Stage } from "../types.js" */

/** @typedef {{text: string}} Work */

/**
 * Normalise text for matching. The server is stricter: it also requires whole words.
 * @param {string} text
 */
const normalise = (text) => text.normalize("NFKC").toLowerCase().replace(/\s/g, "");

/** @param {Shell<Work>} shell @returns {Stage<Work>} */
export default function transcribe(shell) {
  /** @type {{wrong: string}[]} */
  let errors = [];
  const lacks = (/** @type {{wrong: string}} */ { wrong }) =>
    !normalise(shell.work.text).includes(normalise(wrong));

  const field = h("textarea", {
    id: "transcript",
    dir: "auto",
    maxLength: 20_000,
    spellcheck: false,
    autocapitalize: "off",
    oninput: () => shell.change({ text: field.value }, "text"),
  });
  field.setAttribute("autocorrect", "off");
  const list = h("p", { id: "errors" });
  const advice =
    config.stage === "transcribe"
      ? gettext("Type all of it in reading order, and correct nothing. Ctrl+Enter submits.")
      : gettext("Compare it with the image. Enter confirms it, and D edits it.");
  addStyles("transcribe");
  shell.panel.append(
    h("h2", {}, h("label", { htmlFor: field.id }, gettext("All the text in the image"))),
    h("p", { className: "muted" }, advice),
    field,
    list,
  );
  shell.keys.add(gettext("Answering"), [
    { keys: ["D", "F2"], title: gettext("Edit the text"), run: () => field.focus() },
  ]);

  return {
    open({ gold, transcript, item }, saved) {
      errors = gold[config.field];
      field.lang = item.language;
      // The panel cannot take the focus until the shell has finished opening the assignment.
      if (config.stage === "transcribe") queueMicrotask(() => field.focus());
      return { text: String(saved?.text ?? transcript.text) };
    },
    render() {
      if (field.value !== shell.work.text) field.value = shell.work.text;
      const chips = errors.map((error) => {
        const [tone, mark] = lacks(error) ? ["warn", "✕"] : ["good", "✓"];
        return h("span", { className: `chip ${tone}` }, `${mark} ${error.wrong}`);
      });
      list.replaceChildren(errors.length ? gettext("It must hold:") : "", ...chips);
    },
    draft: () => shell.work,
    finish() {
      const lacking = errors.find(lacks);
      if (!lacking && shell.work.text.trim()) return { answer: shell.work };
      const lack = gettext("The text lacks “%(wrong)s”.");
      showToast(lacking ? interpolate(lack, lacking, true) : gettext("Nothing is typed."));
      field.focus();
    },
    summarise: ({ text }) => text.slice(0, 80),
  };
}
