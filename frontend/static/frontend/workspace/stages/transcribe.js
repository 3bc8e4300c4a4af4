/** Oracle text: everything that the image says, with its errors as they stand. */

import { addStyles, config, h } from "../dom.js";
import { say } from "../toast.js";

/** @import { Shell } from "../shell.js" */
/** @import { Stage } from "../types.js" */

/** @typedef {{text: string}} Work */

/** Looser than the server's rule, which also wants whole words. @param {string} text */
const squeezed = (text) => text.normalize("NFKC").toLowerCase().replace(/\s/g, "");

/** @param {Shell<Work>} shell @returns {Stage<Work>} */
export default function transcribe(shell) {
  /** @type {{wrong: string}[]} */
  let errors = [];
  const lacks = (/** @type {{wrong: string}} */ { wrong }) =>
    !squeezed(shell.work.text).includes(squeezed(wrong));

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
      // Until the shell has finished opening it, the panel cannot take the focus.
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
      say(lacking ? interpolate(lack, lacking, true) : gettext("Nothing is typed."));
      field.focus();
    },
    summarise: ({ text }) => text.slice(0, 80),
  };
}
