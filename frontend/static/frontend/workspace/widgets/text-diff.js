/** Highlights where two texts differ, letter by letter. */

import { h } from "../dom.js";

const segmenter = new Intl.Segmenter();

/** @param {string} text */
const lettersOf = (text) => Array.from(segmenter.segment(text), ({ segment }) => segment);

/**
 * Return `text` with a <mark> on letters outside its longest common subsequence with `other`.
 * @param {string} text @param {string} other
 */
export function highlightDiff(text, other) {
  // Both sides of a difference must break ties alike, or they would mark unrelated letters.
  const flipped = text > other;
  const [a, b] = flipped
    ? [lettersOf(other), lettersOf(text)]
    : [lettersOf(text), lettersOf(other)];
  const same = (/** @type {number} */ i, /** @type {number} */ j) =>
    a[i]?.normalize("NFKC") === b[j]?.normalize("NFKC");
  const width = b.length + 1;
  const lengths = new Uint16Array((a.length + 1) * width);
  const at = (/** @type {number} */ i, /** @type {number} */ j) => lengths[i * width + j] ?? 0;
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      lengths[i * width + j] = same(i, j)
        ? at(i + 1, j + 1) + 1
        : Math.max(at(i + 1, j), at(i, j + 1));
    }
  }
  const shared = new Set();
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (same(i, j)) {
      shared.add(flipped ? j : i);
      i++;
      j++;
    } else if (at(i + 1, j) >= at(i, j + 1)) i++;
    else j++;
  }
  const result = h("bdi", { className: "letters" });
  (flipped ? b : a).forEach((letter, index) => {
    if (shared.has(index)) result.append(letter);
    else if (result.lastChild instanceof HTMLElement) result.lastChild.append(letter);
    else result.append(h("mark", {}, letter));
  });
  result.normalize();
  return result;
}
