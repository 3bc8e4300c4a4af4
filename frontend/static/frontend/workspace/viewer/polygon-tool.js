/** Drawing a polygon by clicking its corners. */

import { byId } from "../dom.js";
import {
  crossesItself,
  distance,
  fromPoints,
  MAX_POINTS,
  pathOf,
  snapPoint,
  transformPoint,
} from "../geometry/polygons.js";
import { showToast } from "../widgets/toast.js";

/** @import { Overlay } from "./overlay.js" */
/** @import { Outline, Point } from "../types.js" */

/** A click within this many screen pixels of a corner is a click on it. */
const HIT_RADIUS = 5;
const DOUBLE_CLICK = 500;

export class PolygonTool {
  /** It stays on from one image to the next. */
  isOn = false;
  /** @type {Point[]} In image pixels. */
  #corners = [];
  /** @type {Point} The pointer, in screen pixels. */
  #pointer = [0, 0];
  /** @type {{point: Point, time: number} | undefined} */
  #closingClick;

  /**
   * @param {Overlay} overlay
   * @param {(outline: Outline) => boolean} finish Returns whether it is valid.
   */
  constructor({ viewer, keys }, finish) {
    this.viewer = viewer;
    this.finish = finish;
    viewer.addEventListener("view", () => this.isUnfinished && this.#paint());
    /** @param {() => void} run */
    const ifUnfinished = (run) => () => this.isUnfinished && run();
    keys.add(gettext("Polygons"), [
      { keys: ["P"], title: gettext("Click corners to draw polygons"), run: () => this.#toggle() },
      {
        keys: ["Enter"],
        title: gettext("Close the polygon"),
        run: ifUnfinished(() => this.#close()),
      },
      {
        keys: ["Backspace", "Delete", "Ctrl+Z"],
        title: gettext("Remove the last corner"),
        repeats: true,
        run: ifUnfinished(() => this.#set(this.#corners.slice(0, -1))),
      },
      { keys: ["Escape"], run: ifUnfinished(() => this.cancel()) },
      {
        keys: [],
        shown: [gettext("Alt+drag")],
        title: gettext("Move or add one corner"),
        run() {},
      },
      { keys: [], shown: [gettext("Alt+click")], title: gettext("Remove a corner"), run() {} },
    ]);
  }

  get isUnfinished() {
    return this.#corners.length > 0;
  }

  cancel() {
    this.#set([]);
  }

  /** @param {Point} point On the screen. */
  movePointer(point) {
    this.#pointer = point;
    if (this.isUnfinished) this.#paint();
  }

  /**
   * Add a corner, or close the polygon if the point is on its first or last corner.
   * @param {Point} point On the screen. @param {number} time
   */
  addCorner(point, time) {
    const { matrix, item } = this.viewer;
    const corner = snapPoint(transformPoint(point, matrix.inverse()), item);
    const corners = [...this.#corners, corner];
    const isNear = (/** @type {Point | undefined} */ other) =>
      other &&
      (!distance(corner, other) || distance(point, transformPoint(other, matrix)) <= HIT_RADIUS);
    this.#pointer = point;
    if (isNear(this.#corners[0]) || isNear(this.#corners.at(-1))) {
      if (this.#corners.length < 3) return;
      this.#closingClick = { point, time };
      this.#close();
    } else if (corners.length > MAX_POINTS)
      showToast(gettext("A polygon can have at most 200 corners."));
    else if (crossesItself(corners, false)) showToast(gettext("A polygon cannot cross itself."));
    else this.#set(corners);
  }

  /**
   * Return whether a press is the second half of a double click that closed a polygon.
   * @param {Point} point @param {number} time
   */
  repeatsClosingClick(point, time) {
    const click = this.#closingClick;
    return Boolean(
      click && time - click.time < DOUBLE_CLICK && distance(point, click.point) <= HIT_RADIUS,
    );
  }

  #toggle() {
    this.isOn = !this.isOn;
    byId("polygon").ariaPressed = String(this.isOn);
    this.cancel();
    if (this.isOn) showToast(gettext("Click each corner, then the first one again."), "quiet");
  }

  #close() {
    if (this.finish(fromPoints(this.#corners))) this.cancel();
  }

  /** @param {Point[]} corners */
  #set(corners) {
    this.#corners = corners;
    this.#paint();
  }

  #paint() {
    const { matrix } = this.viewer;
    const points = this.#corners.map((corner) => transformPoint(corner, matrix));
    const [halo, line, handles] = byId("unfinished").children;
    const d = points.length ? pathOf([...points, this.#pointer]).slice(0, -1) : "";
    halo?.setAttribute("d", d);
    line?.setAttribute("d", d);
    handles?.setAttribute("d", points.map(([x, y]) => `M${x - 3} ${y - 3}h6v6h-6Z`).join(""));
  }
}
