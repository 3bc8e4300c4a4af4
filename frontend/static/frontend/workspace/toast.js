import { byId } from "./dom.js";

/** Show a sentence over the picture for a moment. @param {string} text @param {"" | "quiet"} [tone] */
export function say(text, tone = "") {
  const toast = Object.assign(byId("toast"), { textContent: text, className: tone });
  for (const animation of toast.getAnimations()) animation.cancel();
  toast.animate({ opacity: [1, 1] }, tone ? 3000 : 5000);
}
