/** The empty-queue screen's heading, entry test result, and completion code and link. */

import { byId, config } from "../dom.js";

/** @import { Json } from "../types.js" */

const heading = byId("empty-title");
const usualHeading = heading.textContent;

/** @param {Json | null} reply The server's reply when it has no work to give. */
export function showEmptyScreen(reply) {
  showEntryResult(reply?.result);
  showCompletion(reply?.completion);
  if (reply?.code === "cap" || reply?.completion) {
    heading.textContent = gettext("You have finished");
  }
}

/** @param {{code: string, url: string} | undefined} completion */
function showCompletion(completion) {
  const { code = "", url = "" } = completion ?? {};
  byId("completion").hidden = !code;
  // Replacing the text would clear a selection.
  if (byId("completion-code").textContent !== code) byId("completion-code").textContent = code;
  byId("to-completion").hidden = !url;
  if (url) byId("to-completion").setAttribute("href", url);
}

/** @param {Json | undefined} result */
function showEntryResult(result) {
  const { status, total } = result ?? {};
  const passed = status === "passed";
  // This hides the tick icon.
  if (result && !passed) document.body.dataset.code = "entry_test";
  byId("to-annotate").hidden = !passed;
  byId("to-entry").hidden = status !== "in_progress" || config.stage === "entry";
  if (passed) heading.textContent = gettext("You have passed");
  else heading.textContent = status === "failed" ? gettext("You have not passed") : usualHeading;
  const score = byId("score");
  score.hidden = !total || status === "in_progress";
  const text = gettext("Right answers: %(right)s of %(total)s.");
  if (result) score.textContent = interpolate(text, result, true);
}
