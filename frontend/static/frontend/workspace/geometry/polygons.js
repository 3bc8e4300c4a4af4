/** The geometry of outlines. An outline is a box, or a polygon with its bounding box. */

import { boundingBox, clamp, moveBox, sizeOf } from "./boxes.js";

/** @import { Box, Item, Outline, Point } from "../types.js" */

export const MAX_POINTS = 200;

/**
 * Return the polygon, or the box's corners clockwise from the top left.
 * @param {Outline} outline @returns {Point[]}
 */
export const cornersOf = ({ box: [left, top, right, bottom], polygon }) =>
  polygon ?? [
    [left, top],
    [right, top],
    [right, bottom],
    [left, bottom],
  ];

/** Return only the outline of a region or a shape. @param {Outline} region @returns {Outline} */
export const outlineOf = ({ box, polygon }) => (polygon ? { box, polygon } : { box });

/** @template {Partial<Outline>} Part @param {Part} part @param {Outline} outline */
export const withOutline = ({ polygon, ...part }, outline) =>
  /** @type {Part & Outline} */ ({ ...part, ...outline });

/**
 * Make an outline from points, dropping consecutive duplicates.
 * @param {Point[]} points @returns {Outline}
 */
export const fromPoints = (points) => ({
  box: boundingBox(points.map(([x, y]) => [x, y, x, y])),
  polygon: edgesOf(points).flatMap(([start, end]) => (distance(start, end) ? [start] : [])),
});

/**
 * Round a point to whole pixels inside the image.
 * @param {Point} point @param {Item} item @returns {Point}
 */
export const snapPoint = ([x, y], { width, height }) => [
  clamp(Math.round(x), 0, width),
  clamp(Math.round(y), 0, height),
];

/** @param {Point} point @param {DOMMatrix} matrix @returns {Point} */
export const transformPoint = ([x, y], { a, b, c, d, e, f }) => [
  a * x + c * y + e,
  b * x + d * y + f,
];

/** @param {Outline} outline @param {DOMMatrix} matrix */
export const transformCorners = (outline, matrix) =>
  cornersOf(outline).map((point) => transformPoint(point, matrix));

/** Return a closed SVG path. @param {Point[]} points */
export const pathOf = (points) =>
  `M${points.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}Z`;

/** @param {Point} a @param {Point} b */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** Return the mean of the points. @param {Point[]} points @returns {Point} */
export const meanOf = (points) => [
  points.reduce((sum, [x]) => sum + x, 0) / points.length,
  points.reduce((sum, [, y]) => sum + y, 0) / points.length,
];

/** @param {Point[]} points @returns {[Point, Point][]} */
export const edgesOf = (points) =>
  points.map((point, index) => [point, points[(index + 1) % points.length] ?? point]);

/**
 * Return the unit vector at a right angle to an edge.
 * @param {[Point, Point]} edge @returns {Point}
 */
export function normalOf([a, b]) {
  const length = distance(a, b) || 1;
  return [(b[1] - a[1]) / length, (a[0] - b[0]) / length];
}

/** @param {Point} point @param {[Point, Point]} edge */
export function distanceToEdge(point, [a, b]) {
  const [dx, dy] = [b[0] - a[0], b[1] - a[1]];
  const along = ((point[0] - a[0]) * dx + (point[1] - a[1]) * dy) / (dx * dx + dy * dy || 1);
  const share = clamp(along, 0, 1);
  return distance(point, [a[0] + share * dx, a[1] + share * dy]);
}

/**
 * Return how far inside a polygon a point is. Outside, it is negative.
 * @param {Point} point @param {Point[]} points
 */
export function signedDistance(point, points) {
  const [x, y] = point;
  const edges = edgesOf(points);
  const crossed = edges.filter(
    ([a, b]) => a[1] > y !== b[1] > y && x < a[0] + ((y - a[1]) * (b[0] - a[0])) / (b[1] - a[1]),
  );
  const nearest = Math.min(...edges.map((edge) => distanceToEdge(point, edge)));
  return crossed.length % 2 ? nearest : -nearest;
}

/**
 * Return the side of the line from a to b on which c lies: -1, 0 or 1.
 * @param {Point} a @param {Point} b @param {Point} c
 */
const sideOf = (a, b, c) =>
  Math.sign((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]));

/** @param {Point} p @param {Point} a @param {Point} b */
const isOnEdge = (p, a, b) =>
  !sideOf(a, b, p) && (p[0] - a[0]) * (p[0] - b[0]) + (p[1] - a[1]) * (p[1] - b[1]) <= 0;

/**
 * Return whether two edges cross or touch, other than at the corner between neighbours.
 * @param {Point[]} points
 * @param {boolean} [closed] Whether an edge joins the last point to the first.
 */
export function crossesItself(points, closed = true) {
  const edges = edgesOf(points).slice(0, closed ? undefined : -1);
  return edges.some(([a, b], i) =>
    edges.some(([c, d], j) => {
      if (j <= i) return false;
      const endpoints = [
        isOnEdge(a, c, d),
        isOnEdge(b, c, d),
        isOnEdge(c, a, b),
        isOnEdge(d, a, b),
      ];
      const neighbours = j === i + 1 || (closed && !i && j === edges.length - 1);
      // The corner that neighbours share is an endpoint of both, so it counts twice.
      if (endpoints.filter(Boolean).length > (neighbours ? 2 : 0)) return true;
      return sideOf(a, b, c) * sideOf(a, b, d) < 0 && sideOf(c, d, a) * sideOf(c, d, b) < 0;
    }),
  );
}

/** Return why the server would refuse this outline, if it would. @param {Outline} outline */
export function outlineError({ polygon }) {
  if (!polygon) return;
  if (polygon.length < 3) return gettext("A polygon needs at least 3 corners.");
  if (polygon.length > MAX_POINTS) return gettext("A polygon can have at most 200 corners.");
  if (crossesItself(polygon)) return gettext("A polygon cannot cross itself.");
}

/**
 * Move an outline as far as the image allows.
 * @param {Outline} outline @param {Point} by @param {Item} item
 */
export function moveOutline(outline, [dx, dy], item) {
  const box = moveBox(outline.box, dx, dy, item);
  if (!outline.polygon) return { box };
  const shift = new DOMMatrix().translate(box[0] - outline.box[0], box[1] - outline.box[1]);
  return fromPoints(
    transformCorners(outline, shift).map(([x, y]) => [
      clamp(x, 0, item.width),
      clamp(y, 0, item.height),
    ]),
  );
}

/**
 * Stretch an outline so that it fills a box.
 * @param {Outline} outline @param {Box} box @param {Item} item
 */
export function resizeOutline(outline, box, item) {
  if (!outline.polygon) return { box };
  const [[width, height], [oldWidth, oldHeight]] = [sizeOf(box), sizeOf(outline.box)];
  const matrix = new DOMMatrix()
    .translate(box[0], box[1])
    .scale(width / oldWidth, height / oldHeight)
    .translate(-outline.box[0], -outline.box[1]);
  return fromPoints(transformCorners(outline, matrix).map((point) => snapPoint(point, item)));
}

/**
 * Rotate an outline clockwise about its middle.
 * @param {Outline} outline @param {number} degrees @param {Item} item
 */
export function rotateOutline(outline, degrees, item) {
  if (degrees % 360 === 0) return outlineOf(outline);
  const [x, y] = meanOf(cornersOf(outline));
  const matrix = new DOMMatrix().translate(x, y).rotate(degrees).translate(-x, -y);
  return fromPoints(transformCorners(outline, matrix).map((point) => snapPoint(point, item)));
}
