/** The geometry of upright boxes. */

/** @import { Box, Item } from "../types.js" */

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @param {Box} box @returns {[number, number]} */
export const sizeOf = ([left, top, right, bottom]) => [right - left, bottom - top];

/** @param {Box} box */
export const areaOf = (box) => sizeOf(box)[0] * sizeOf(box)[1];

/** @param {Box} box @returns {[number, number]} */
export const centreOf = ([left, top, right, bottom]) => [(left + right) / 2, (top + bottom) / 2];

/** Swap edges so that left <= right and top <= bottom. @param {Box} box @returns {Box} */
export const normaliseBox = ([x0, y0, x1, y1]) => [
  Math.min(x0, x1),
  Math.min(y0, y1),
  Math.max(x0, x1),
  Math.max(y0, y1),
];

/** @param {Box} a @param {Box} b */
export const overlap = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];

/**
 * Return whether more than half of the smaller box lies in the other.
 * @param {Box} a @param {Box} b
 */
export function mostlyOverlap(a, b) {
  const [left, top] = [Math.max(a[0], b[0]), Math.max(a[1], b[1])];
  const shared = areaOf([left, top, Math.min(a[2], b[2]), Math.min(a[3], b[3])]);
  return overlap(a, b) && 2 * shared > Math.min(areaOf(a), areaOf(b));
}

/** Return whether two boxes cover nearly the same area. @param {Box} a @param {Box} b */
export function nearlyEqual(a, b) {
  return mostlyOverlap(a, b) && 2 * Math.min(areaOf(a), areaOf(b)) > areaOf(boundingBox([a, b]));
}

/** @param {Box[]} boxes @returns {Box} */
export const boundingBox = (boxes) => [
  Math.min(...boxes.map((box) => box[0])),
  Math.min(...boxes.map((box) => box[1])),
  Math.max(...boxes.map((box) => box[2])),
  Math.max(...boxes.map((box) => box[3])),
];

/**
 * Transform a box. Views only rotate by right angles, so it stays upright.
 * @param {Box} box @param {DOMMatrix} m
 */
export function transformBox([x0, y0, x1, y1], { a, b, c, d, e, f }) {
  return normaliseBox([
    a * x0 + c * y0 + e,
    b * x0 + d * y0 + f,
    a * x1 + c * y1 + e,
    b * x1 + d * y1 + f,
  ]);
}

/**
 * Round a box to whole pixels inside the image. Return nothing if it then has no area.
 * @param {Box} box @param {Item} item @returns {Box | undefined}
 */
export function snapBox(box, { width, height }) {
  const inside = box.map((edge, i) => clamp(Math.round(edge), 0, i % 2 ? height : width));
  const result = normaliseBox(/** @type {Box} */ (inside));
  return sizeOf(result).every((side) => side > 0) ? result : undefined;
}

/**
 * Move a box as far as the image allows, keeping its size.
 * @param {Box} box @param {number} dx @param {number} dy @param {Item} item @returns {Box}
 */
export function moveBox([left, top, right, bottom], dx, dy, { width, height }) {
  const x = clamp(Math.round(dx), -left, width - right);
  const y = clamp(Math.round(dy), -top, height - bottom);
  return [left + x, top + y, right + x, bottom + y];
}
