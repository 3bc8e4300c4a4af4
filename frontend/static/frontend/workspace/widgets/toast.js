/** A short message that appears over the picture. */

import { byId } from "../dom.js";

/** @param {string} text @param {"" | "quiet"} [tone] */
export function showToast(text, tone = "") {
  const toast = Object.assign(byId("toast"), { textContent: text, className: tone });
  for (const animation of toast.getAnimations()) animation.cancel();
  toast.animate({ opacity: [1, 1] }, tone ? 3000 : 5000);
}
