/** Hit testing for a shape's drag handles, and the outline that dragging each one gives. */

import { snapBox } from "../geometry/boxes.js";
import {
  cornersOf,
  distance,
  distanceToEdge,
  edgesOf,
  fromPoints,
  meanOf,
  moveOutline,
  normalOf,
  rotateOutline,
  signedDistance,
  snapPoint,
} from "../geometry/polygons.js";

/** @import { Box, Item, Outline, Point } from "../types.js" */

/** @typedef {{part: "whole" | "corner" | "edge" | "rotation", index: number}} Handle */

/** Distances on the screen, in pixels. */
const HIT_RADIUS = 7;
const ROTATION_HANDLE_OFFSET = 22;

/** @param {number[]} values */
const indexOfMin = (values) => values.indexOf(Math.min(...values));

/**
 * Return the rotation handle's position: outside the first edge where it is visible.
 * @param {Point[]} corners On the screen. @param {[number, number]} frame
 * @returns {{base: Point, tip: Point} | undefined}
 */
export function rotationHandleOf(corners, [width, height]) {
  for (const edge of edgesOf(corners)) {
    const [base, [dx, dy]] = [meanOf(edge), normalOf(edge)];
    const inward = signedDistance([base[0] + dx / 4, base[1] + dy / 4], corners) > 0;
    const offset = inward ? -ROTATION_HANDLE_OFFSET : ROTATION_HANDLE_OFFSET;
    const [x, y] = [base[0] + offset * dx, base[1] + offset * dy];
    if (x > HIT_RADIUS && y > HIT_RADIUS && x < width - HIT_RADIUS && y < height - HIT_RADIUS) {
      return { base, tip: [x, y] };
    }
  }
}

/**
 * Return the handle at a screen point. While handles are hidden, a shape can be grabbed only from
 * inside, since the next word starts just outside.
 * @param {Point} point @param {Point[]} corners On the screen.
 * @param {boolean} hasHandles @returns {Handle | undefined}
 */
export function handleAt(point, corners, hasHandles) {
  const depth = signedDistance(point, corners);
  // A small shape keeps its middle for moving.
  const inner = Math.min(HIT_RADIUS, Math.abs(signedDistance(meanOf(corners), corners)) / 2);
  const toCorners = corners.map((corner) => distance(point, corner));
  const toCorner = Math.min(...toCorners);
  if (toCorner <= (depth > 0 ? inner * Math.SQRT2 : HIT_RADIUS)) {
    return hasHandles || depth > 1 ? { part: "corner", index: indexOfMin(toCorners) } : undefined;
  }
  if (depth > inner) return { part: "whole", index: 0 };
  if (depth < (hasHandles ? -HIT_RADIUS / 2 : -1)) return;
  const index = indexOfMin(edgesOf(corners).map((edge) => distanceToEdge(point, edge)));
  return { part: "edge", index };
}

/** @param {Point} point @param {Point[]} corners @param {[number, number]} frame */
export function isOnRotationHandle(point, corners, frame) {
  const handle = rotationHandleOf(corners, frame);
  return Boolean(handle && distance(point, handle.tip) <= HIT_RADIUS);
}

/**
 * Return the name of the cursor for a grip.
 * @param {Handle} handle @param {Point[]} corners On the screen.
 */
export function cursorOf({ part, index }, corners) {
  const edge = edgesOf(corners)[index];
  if (!edge || part === "whole" || part === "rotation") return part;
  const [[x, y], [middleX, middleY]] = [edge[0], meanOf(corners)];
  const [dx, dy] =
    part === "edge" ? normalOf(edge) : [Math.sign(x - middleX), Math.sign(y - middleY)];
  const eighth = Math.round((4 * Math.atan2(dy, dx)) / Math.PI);
  return ["ew", "nwse", "ns", "nesw"].at(eighth % 4);
}

/**
 * Return the outline after a drag between two points of the image, or nothing if it has no area.
 * @param {Outline} outline @param {Handle} handle @param {[Point, Point]} drag @param {Item} item
 * @param {boolean} free Whether a corner moves alone, and an edge gets a new corner.
 * @returns {Outline | undefined}
 */
export function dragOutline(outline, { part, index }, [from, to], item, free) {
  const corners = cornersOf(outline);
  const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
  if (part === "whole") return moveOutline(outline, [dx, dy], item);
  if (part === "rotation") {
    const [x, y] = meanOf(corners);
    const radians = Math.atan2(to[1] - y, to[0] - x) - Math.atan2(from[1] - y, from[0] - x);
    return rotateOutline(outline, Math.round((radians * 180) / Math.PI), item);
  }
  if (!outline.polygon && !free) {
    // Edge 0 is the top, which is a box's second number. A corner joins an edge to the one before.
    const sides = part === "edge" ? [(index + 1) % 4] : [index, (index + 1) % 4];
    const edges = outline.box.map((edge, i) => (sides.includes(i) ? to[i % 2] : edge));
    const box = snapBox(/** @type {Box} */ (edges), item);
    return box && { box };
  }
  if (part === "corner") return fromPoints(corners.with(index, snapPoint(to, item)));
  if (free) return fromPoints(corners.toSpliced(index + 1, 0, snapPoint(to, item)));
  // An edge stays parallel to itself, so that a rotated box stays a rectangle.
  const [nx, ny] = normalOf(edgesOf(corners)[index] ?? [from, to]);
  const offset = dx * nx + dy * ny;
  const endpoints = [index, (index + 1) % corners.length];
  return fromPoints(
    corners.map(([x, y], i) =>
      endpoints.includes(i) ? snapPoint([x + offset * nx, y + offset * ny], item) : [x, y],
    ),
  );
}
