/** Shows a recruited person's completion code and link on the empty-queue screen. */

import { byId } from "../dom.js";

/** @param {{code: string, url: string} | undefined} completion */
export function showCompletion(completion) {
  const { code = "", url = "" } = completion ?? {};
  byId("completion").hidden = !code;
  // Replacing the text would clear a selection.
  if (byId("completion-code").textContent !== code) byId("completion-code").textContent = code;
  byId("to-completion").hidden = !url;
  if (url) byId("to-completion").setAttribute("href", url);
}
