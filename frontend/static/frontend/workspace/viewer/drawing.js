/** Drawing, selecting and reshaping with a pointer. */

import { blurField, byId } from "../dom.js";
import { areaOf, overlap, snapBox, transformBox } from "../geometry/boxes.js";
import {
  cornersOf,
  distance,
  fromPoints,
  outlineError,
  signedDistance,
  transformCorners,
  transformPoint,
} from "../geometry/polygons.js";
import { showToast } from "../widgets/toast.js";
import { cursorOf, dragOutline, handleAt, isOnRotationHandle } from "./handles.js";
import { PolygonTool } from "./polygon-tool.js";

/** @import { Handle } from "./handles.js" */
/** @import { Overlay, Shape } from "./overlay.js" */
/** @import { Outline, Point } from "../types.js" */

/**
 * @typedef {object} Tool
 * @property {(outline: Outline) => void} draw
 * @property {(outline: Outline) => void} reshape The selected shape has been moved or resized.
 * @property {() => void} deselect Called for a click outside every shape.
 * @property {boolean} [polygons] Whether shapes may be polygons.
 */

/** Distances on the screen, in pixels. */
const MIN_DRAG = 4;
const MIN_TOUCH_DRAG = 10;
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

  /**
   * Return the smallest shape at a point, so that one inside another can be reached.
   * @param {Point} point
   */
  #shapeAt(point) {
    const { matrix } = this.viewer;
    const [[x, y], margin] = [point, CLICK_MARGIN];
    return this.overlay.shapes
      .filter(
        (shape) =>
          overlap(transformBox(shape.box, matrix), [
            x - margin,
            y - margin,
            x + margin,
            y + margin,
          ]) && signedDistance(point, transformCorners(shape, matrix)) > -margin,
      )
      .sort((a, b) => areaOf(a.box) - areaOf(b.box))[0];
  }

  /**
   * Return what a press here would drag: a part of the selected shape, or the whole of another.
   * Near the edge of another shape, a drag draws instead, since words lie close together.
   * So does a drag inside a suggestion, whose usual fault is a box that is too large.
   * @param {PointerEvent} event @returns {{shape: Shape, handle: Handle} | undefined}
   */
  #targetOf(event) {
    if (event.shiftKey || this.polygonTool?.isUnfinished) return;
    const { matrix, frame } = this.viewer;
    const { selected, hasHandles } = this.overlay;
    const point = this.#pointOf(event);
    if (selected) {
      const corners = transformCorners(selected, matrix);
      if (hasHandles && this.tool.polygons && isOnRotationHandle(point, corners, frame)) {
        return { shape: selected, handle: { part: "rotation", index: 0 } };
      }
      const handle = handleAt(point, corners, hasHandles);
      if (handle?.part === "whole" && selected.pending) return;
      if (handle) return { shape: selected, handle };
    }
    const shape = this.#shapeAt(point);
    const handle =
      shape && !shape.variant && handleAt(point, transformCorners(shape, matrix), false);
    if (handle && handle.part === "whole" && !shape.pending) return { shape, handle };
  }

  /** @param {PointerEvent} event */
  #hover(event) {
    const point = this.#pointOf(event);
    byId("across").style.translate = `0 ${Math.round(point[1])}px`;
    byId("down").style.translate = `${Math.round(point[0])}px`;
    this.polygonTool?.movePointer(point);
    if (event.buttons) return;
    const target = this.#targetOf(event);
    const cursor =
      target && cursorOf(target.handle, transformCorners(target.shape, this.viewer.matrix));
    this.viewer.element.dataset.grip = cursor ?? "";
  }

  /** @param {PointerEvent} press */
  #press(press) {
    const { viewer, overlay, polygonTool } = this;
    const { item } = viewer;
    const start = this.#pointOf(press);
    if (viewer.pans(press) || !viewer.picture.length) return;
    if (polygonTool?.repeatsClosingClick(start, press.timeStamp)) return;
    blurField();
    overlay.hide(false);
    const isTouch = press.pointerType === "touch";
    if (polygonTool?.isUnfinished) {
      const addCorner = () => polygonTool.addCorner(start, press.timeStamp);
      if (!isTouch) return addCorner();
      // A finger may be the first of a pinch.
      return viewer.track(
        press,
        () => {},
        ({ type }) => type === "pointerup" && addCorner(),
      );
    }
    const target = this.#targetOf(press);
    target?.shape.pick?.();
    const free = Boolean(press.altKey && this.tool.polygons);
    // In image pixels, so that the user can zoom during a drag.
    const from = transformPoint(start, viewer.matrix.inverse());
    let dragging = false;
    /** @type {Outline | undefined} */
    let outline;

    /** @param {PointerEvent} event */
    const move = (event) => {
      const point = this.#pointOf(event);
      dragging ||= distance(point, start) >= (isTouch ? MIN_TOUCH_DRAG : MIN_DRAG);
      if (!dragging) return;
      const to = transformPoint(point, viewer.matrix.inverse());
      const box = snapBox([...from, ...to], item);
      outline = target
        ? dragOutline(target.shape, target.handle, [from, to], item, free)
        : box && { box };
      const { id = "", tag, ignored } = target?.shape ?? {};
      const variant = outline && outlineError(outline) ? "refused" : "selected";
      overlay.preview(outline && { id, tag, ignored, variant, ...outline });
    };
    viewer.track(press, move, ({ type }) => {
      overlay.preview(undefined);
      if (type !== "pointerup" || viewer.item !== item) return;
      if (outline) this.#finish(target ? "reshape" : "draw", outline);
      else if (dragging) return;
      else if (free && target?.handle.part === "corner") {
        const corners = cornersOf(target.shape).toSpliced(target.handle.index, 1);
        this.#finish("reshape", fromPoints(corners));
      } else this.#click(start, press, target?.handle);
    });
  }

  /** @param {Point} point @param {PointerEvent} press @param {Handle} [handle] */
  #click(point, press, handle) {
    const shape = this.#shapeAt(point);
    if (this.polygonTool?.isOn && handle?.part !== "whole") {
      this.tool.deselect();
      this.polygonTool.addCorner(point, press.timeStamp);
    } else if (shape?.pick) {
      shape.pick();
      this.overlay.showHandles(true);
    } else if (!handle) this.tool.deselect();
  }

  /**
   * Pass an outline to the tool if it is valid, and return whether it is.
   * @param {"draw" | "reshape"} action @param {Outline} outline
   */
  #finish(action, outline) {
    const problem = outlineError(outline);
    if (problem) showToast(problem);
    else {
      this.tool[action](outline);
      this.overlay.showHandles(action === "reshape");
    }
    return !problem;
  }
}
