/** The SVG overlay that draws boxes and polygons on the picture. */

import { byId } from "../dom.js";
import { boundingBox, overlap, transformBox } from "../geometry/boxes.js";
import { cornersOf, pathOf, transformPoint } from "../geometry/polygons.js";
import { Drawing } from "./drawing.js";
import { rotationHandleOf } from "./handles.js";

/** @import { Tool } from "./drawing.js" */
/** @import { Keys } from "../keyboard/shortcuts.js" */
/** @import { Box, Outline, Point } from "../types.js" */
/** @import { Viewer } from "./viewer.js" */

/**
 * @typedef {object} Shape
 * @property {string} id
 * @property {Box} box
 * @property {Point[]} [polygon]
 * @property {boolean} [ignored] Whether it marks text that cannot be read.
 * @property {boolean} [pending] Whether it is a suggestion that has not been confirmed.
 * @property {string} [tag] A short caption beside it.
 * @property {"" | "selected" | "refused" | "settled" | "a" | "b" | "a current" | "b current"} [variant]
 *   A "selected" shape can be reshaped. "refused" previews an invalid polygon.
 * @property {() => void} [pick] Called when it is clicked.
 */

const MAX_TAGS = 60;

/**
 * Set only the attributes that differ, since setting one always repaints the element.
 * @param {Element} element @param {Record<string, string>} attributes
 */
function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
}

/** @param {Pick<Shape, "variant">} shape */
const isActive = ({ variant = "" }) => /selected|refused|current/.test(variant);

/** @param {Shape} shape */
const zOrder = (shape) => (isActive(shape) ? 1 : shape.variant === "settled" ? -1 : 0);

/** @param {Pick<Shape, "variant" | "ignored" | "pending">} shape */
export const classOf = ({ variant = "", ignored, pending }) =>
  `shape ${variant}${ignored ? " ignored" : ""}${pending ? " suggested" : ""}`;

export class Overlay {
  /** Whether the selected shape shows its handles. One that was just drawn does not. */
  hasHandles = true;
  /** @type {Map<string, Shape[]>} */
  #layers = new Map();
  /** @type {Drawing | undefined} */
  #drawing;
  /** @type {Shape | undefined} The preview of the current drag. */
  #dragged;
  #group = byId("shapes");
  #request = 0;

  /** @param {Viewer} viewer @param {Keys} keys */
  constructor(viewer, keys) {
    this.viewer = viewer;
    this.keys = keys;
    viewer.addEventListener("view", () => this.#paint());
    keys.add(gettext("Reading"), [
      {
        keys: ["Shift+Z"],
        title: gettext("Zoom to the box"),
        run: () => {
          const boxes = this.shapes.filter(isActive).map(({ box }) => box);
          if (boxes.length) viewer.zoomTo(boundingBox(boxes));
        },
      },
    ]);
  }

  /** Make a plain drag draw with this tool instead of panning. @param {Tool} tool */
  use(tool) {
    this.#drawing = new Drawing(this, tool);
    this.viewer.isDrawing = true;
    this.viewer.element.classList.add("drawing");
    byId("hide").hidden = false;
    const run = () => this.hide(byId("hide").ariaPressed !== "true");
    this.keys.add(gettext("Reading"), [{ keys: ["H"], title: gettext("Hide the boxes"), run }]);
  }

  /** Replace one layer's shapes. @param {string} layer @param {Shape[]} shapes */
  show(layer, shapes) {
    const before = this.selected?.id;
    this.#layers.set(layer, shapes);
    this.hasHandles ||= this.selected?.id !== before;
    this.#repaint();
  }

  clear() {
    this.#layers.clear();
    this.#drawing?.polygonTool?.cancel();
    this.hide(false);
    this.#repaint();
  }

  /** @param {boolean} hidden */
  hide(hidden) {
    byId("hide").ariaPressed = String(hidden);
    this.#group.toggleAttribute("hidden", hidden);
  }

  get shapes() {
    return [...this.#layers.values()].flat();
  }

  get selected() {
    return this.shapes.find(({ variant }) => variant === "selected");
  }

  get hasUnfinishedPolygon() {
    return Boolean(this.#drawing?.polygonTool?.isUnfinished);
  }

  /** @param {boolean} shown */
  showHandles(shown) {
    this.hasHandles = shown;
    this.#repaint();
  }

  /** Preview a drag, replacing the shape with the same id. @param {Shape | undefined} shape */
  preview(shape) {
    this.#dragged = shape;
    this.#repaint();
  }

  #repaint() {
    this.#request ||= requestAnimationFrame(() => this.#paint());
  }

  /** Draw the shapes in screen pixels, so that lines and tags keep their size and stay upright. */
  #paint() {
    cancelAnimationFrame(this.#request);
    this.#request = 0;
    const { matrix, frame, picture } = this.viewer;
    const dragged = this.#dragged;
    const shapes = picture.length ? this.shapes.filter(({ id }) => id !== dragged?.id) : [];
    const inView = [...shapes, ...(dragged ? [dragged] : [])]
      .map((shape) => ({
        ...shape,
        box: transformBox(shape.box, matrix),
        polygon: shape.polygon?.map((point) => transformPoint(point, matrix)),
      }))
      .filter(({ box }) => overlap(box, [0, 0, ...frame]))
      .sort((a, b) => zOrder(a) - zOrder(b));
    // With many shapes, inactive ones lose their tags and share one path for each class.
    const crowded = inView.length > MAX_TAGS;
    const batches = Map.groupBy(inView, (shape) =>
      crowded && !isActive(shape) ? classOf(shape) : shape,
    );
    const group = this.#group;
    const model = /** @type {Element} */ (byId("shape").firstElementChild);
    while (group.children.length > batches.size) group.lastElementChild?.remove();
    while (group.children.length < batches.size) group.append(model.cloneNode(true));
    [...batches].forEach(([key, batch], index) => {
      const node = group.children[index];
      const [halo, line, handles, label] = node?.children ?? [];
      if (!node || !halo || !line || !handles || !label || !batch[0]) return;
      const [shape] = batch;
      const { box, variant = "", tag = "" } = shape;
      const d = batch.map(borderOf).join("");
      const tagged = tag && typeof key !== "string";
      const handled = variant === "selected" && this.hasHandles && shape.id;
      set(node, { class: classOf(shape) });
      set(halo, { d });
      set(line, { d });
      set(handles, { d: handled ? this.#handlesOf(shape) : "" });
      label.toggleAttribute("hidden", !tagged);
      if (tagged) placeTag(label, shape.ignored ? `${tag} ###` : tag, box, variant, inView);
    });
  }

  /** @param {Outline} outline On the screen. */
  #handlesOf(outline) {
    const corners = cornersOf(outline);
    const squares = corners.map(([x, y]) => `M${x - 3} ${y - 3}h6v6h-6Z`).join("");
    const rotation = this.#drawing?.tool.polygons && rotationHandleOf(corners, this.viewer.frame);
    if (!rotation) return squares;
    const { base, tip } = rotation;
    return `${squares}M${base}L${tip}m-5 0a5 5 0 1 0 10 0a5 5 0 1 0 -10 0`;
  }
}

/**
 * Return a shape's path. A box's border lies just outside it, to cover none of its pixels.
 * @param {Outline} outline
 */
function borderOf({ box, polygon }) {
  if (polygon) return pathOf(polygon);
  const [left, top, right, bottom] = box.map((edge, i) => Math.round(edge) + (i < 2 ? -1 : 1));
  return `M${left} ${top}H${right}V${bottom}H${left}Z`;
}

/**
 * Place a tag where it covers no other box, if possible. B's tags prefer the side opposite A's.
 * @param {Element} label @param {string} tag @param {Box} box @param {string} variant
 * @param {Shape[]} others
 */
function placeTag(label, tag, [left, top, right, bottom], variant, others) {
  const [plate, text] = label.children;
  if (!plate || !text) return;
  const width = 9 + 7 * tag.length;
  const [start, middle] = [Math.max(left - 2, 0), (top + bottom) / 2 - 8];
  /** @type {(x: number, y: number) => Box} */
  const at = (x, y) => [x, y, x + width, y + 16];
  const before = [at(start, top - 22), at(left - width - 6, middle)];
  const after = [at(start, bottom + 6), at(right + 6, middle)];
  const positions = (
    variant.startsWith("b") ? [...after, ...before] : [...before, ...after]
  ).filter(([x, y]) => x >= 0 && y >= 0);
  const free = positions.find((position) => !others.some(({ box }) => overlap(box, position)));
  const [x, y] = free ?? positions[0] ?? [0, 0];
  set(label, { transform: `translate(${x} ${y})` });
  if (text.textContent === tag) return;
  text.textContent = tag;
  set(plate, { width: String(width) });
}
