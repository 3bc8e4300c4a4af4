/** Drawing, selecting and reshaping with a pointer. */

import { areaOf, mapped, overlap, snapped } from "./boxes.js";
import { byId, leaveField } from "./dom.js";
import { cursorOf, dragged, gripAt, isOnRotationHandle } from "./grips.js";
import { PolygonTool } from "./polygon-tool.js";
import {
  cornersOf,
  depthIn,
  distance,
  faultOf,
  fromPoints,
  mappedCorners,
  mappedPoint,
} from "./polygons.js";
import { say } from "./toast.js";

/** @import { Grip } from "./grips.js" */
/** @import { Overlay, Shape } from "./overlay.js" */
/** @import { Outline, Point } from "./types.js" */

/**
 * @typedef {object} Tool
 * @property {(outline: Outline) => void} draw
 * @property {(outline: Outline) => void} reshape The selected shape has been moved or resized.
 * @property {() => void} release A click on nothing.
 * @property {boolean} [polygons] Whether shapes may be polygons.
 */

/** Distances on the screen, in pixels. */
const MIN_DRAG = 4;
const CLICK_MARGIN = 3;

export class Drawing {
  /** @param {Overlay} overlay @param {Tool} tool */
  constructor(overlay, tool) {
    this.overlay = overlay;
    this.viewer = overlay.viewer;
    this.tool = tool;
    this.polygonTool = tool.polygons
      ? new PolygonTool(overlay, (outline) => this.#finish("draw", outline))
      : undefined;
    const { element } = this.viewer;
    element.addEventListener("pointerdown", (event) => this.#press(event));
    element.addEventListener("pointermove", (event) => this.#hover(event));
    // A pan or the second half of a double click must not take the focus from a new region's field.
    element.addEventListener("mousedown", (event) => event.preventDefault());
    // After typing, the next drag is usually the next word.
    addEventListener("input", () => overlay.showHandles(false));
  }

  /** @param {PointerEvent} event @returns {Point} */
  #pointOf(event) {
    const { x, y } = this.viewer.pointOf(event);
    return [x, y];
  }

  /** Return the smallest shape at a point, so that one inside another can be reached. @param {Point} point */
  #shapeAt(point) {
    const { matrix } = this.viewer;
    const [[x, y], margin] = [point, CLICK_MARGIN];
    return this.overlay.shapes
      .filter(
        (shape) =>
          overlap(mapped(shape.box, matrix), [x - margin, y - margin, x + margin, y + margin]) &&
          depthIn(point, mappedCorners(shape, matrix)) > -margin,
      )
      .sort((a, b) => areaOf(a.box) - areaOf(b.box))[0];
  }

  /**
   * Return what a press here would drag: a part of the selected shape, or the whole of another.
   * Near the edge of another shape it draws, since words lie close together.
   * @param {PointerEvent} event @returns {{shape: Shape, grip: Grip} | undefined}
   */
  #targetOf(event) {
    if (event.shiftKey || this.polygonTool?.isUnfinished) return;
    const { matrix, frame } = this.viewer;
    const { selected, hasHandles } = this.overlay;
    const point = this.#pointOf(event);
    if (selected) {
      const corners = mappedCorners(selected, matrix);
      if (hasHandles && this.tool.polygons && isOnRotationHandle(point, corners, frame)) {
        return { shape: selected, grip: { part: "rotation", index: 0 } };
      }
      const grip = gripAt(point, corners, hasHandles);
      if (grip) return { shape: selected, grip };
    }
    const shape = this.#shapeAt(point);
    const grip = shape && !shape.look && gripAt(point, mappedCorners(shape, matrix), false);
    if (grip && grip.part === "whole") return { shape, grip };
  }

  /** @param {PointerEvent} event */
  #hover(event) {
    const point = this.#pointOf(event);
    byId("across").style.translate = `0 ${Math.round(point[1])}px`;
    byId("down").style.translate = `${Math.round(point[0])}px`;
    this.polygonTool?.aimAt(point);
    if (event.buttons) return;
    const target = this.#targetOf(event);
    const cursor = target && cursorOf(target.grip, mappedCorners(target.shape, this.viewer.matrix));
    this.viewer.element.dataset.grip = cursor ?? "";
  }

  /** @param {PointerEvent} press */
  #press(press) {
    const { viewer, overlay, polygonTool } = this;
    const { item } = viewer;
    const start = this.#pointOf(press);
    if (viewer.pans(press) || !viewer.picture.length) return;
    if (polygonTool?.repeatsClosingClick(start, press.timeStamp)) return;
    leaveField();
    overlay.hide(false);
    if (polygonTool?.isUnfinished) return polygonTool.addCorner(start, press.timeStamp);
    const target = this.#targetOf(press);
    target?.shape.pick?.();
    const free = Boolean(press.altKey && this.tool.polygons);
    // Kept in image pixels, so that zooming in the middle of a drag does no harm.
    const from = mappedPoint(start, viewer.matrix.inverse());
    let dragging = false;
    /** @type {Outline | undefined} */
    let outline;

    /** @param {PointerEvent} event */
    const move = (event) => {
      const point = this.#pointOf(event);
      dragging ||= distance(point, start) >= MIN_DRAG;
      if (!dragging) return;
      const to = mappedPoint(point, viewer.matrix.inverse());
      const box = snapped([...from, ...to], item);
      outline = target
        ? dragged(target.shape, target.grip, [from, to], item, free)
        : box && { box };
      const { id = "", tag, ignored } = target?.shape ?? {};
      const look = outline && faultOf(outline) ? "refused" : "selected";
      overlay.preview(outline && { id, tag, ignored, look, ...outline });
    };
    viewer.track(press, move, ({ type }) => {
      overlay.preview(undefined);
      if (type === "pointercancel" || viewer.item !== item) return;
      if (outline) this.#finish(target ? "reshape" : "draw", outline);
      else if (dragging) return;
      else if (free && target?.grip.part === "corner") {
        const corners = cornersOf(target.shape).toSpliced(target.grip.index, 1);
        this.#finish("reshape", fromPoints(corners));
      } else this.#click(start, press, target?.grip);
    });
  }

  /** @param {Point} point @param {PointerEvent} press @param {Grip} [grip] */
  #click(point, press, grip) {
    const shape = this.#shapeAt(point);
    if (this.polygonTool?.isOn && grip?.part !== "whole") {
      this.tool.release();
      this.polygonTool.addCorner(point, press.timeStamp);
    } else if (shape?.pick) {
      shape.pick();
      this.overlay.showHandles(true);
    } else if (!grip) this.tool.release();
  }

  /** Hand an outline to the tool, unless it is invalid. Returns whether it did. @param {"draw" | "reshape"} action @param {Outline} outline */
  #finish(action, outline) {
    const fault = faultOf(outline);
    if (fault) say(fault);
    else {
      this.tool[action](outline);
      this.overlay.showHandles(action === "reshape");
    }
    return !fault;
  }
}
