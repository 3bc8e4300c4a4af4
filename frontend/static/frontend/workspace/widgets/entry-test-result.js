/** Shows the result of the entry test on the empty-queue screen. */

import { byId, config } from "../dom.js";

/** @import { Json } from "../types.js" */

const heading = byId("empty-title");
const usualHeading = heading.textContent;

/** @param {Json | undefined} result */
export function showEntryResult(result) {
  const { status, total } = result ?? {};
  const passed = status === "passed";
  // This hides the tick icon.
  if (result && !passed) document.body.dataset.code = "entry_test";
  byId("to-annotate").hidden = !passed;
  byId("to-entry").hidden = status !== "in_progress" || config.stage === "entry";
  if (document.body.dataset.code === "cap") heading.textContent = gettext("You have finished");
  else if (passed) heading.textContent = gettext("You have passed");
  else heading.textContent = status === "failed" ? gettext("You have not passed") : usualHeading;
  const score = byId("score");
  score.hidden = !total || status === "in_progress";
  const text = gettext("Right answers: %(right)s of %(total)s.");
  if (result) score.textContent = interpolate(text, result, true);
}
