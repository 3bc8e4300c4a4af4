/** Magnified crops of the picture, with the viewer's reading aids applied. */

import { h, svg } from "../dom.js";
import { boundingBox, centreOf, sizeOf } from "../geometry/boxes.js";
import { pathOf, transformCorners } from "../geometry/polygons.js";
import { classOf } from "./overlay.js";

/** @import { Shape } from "./overlay.js" */
/** @import { Viewer } from "./viewer.js" */

/** @typedef {Pick<Shape, "box" | "polygon" | "variant" | "ignored">[]} Outlines */

const MARGIN = 20;

export class Crops {
  /** @type {WeakMap<Element, Outlines>} */
  #outlines = new WeakMap();
  /** @type {Set<Element>} Adjudication can list hundreds, so only the visible are painted. */
  #inView = new Set();
  #observer = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      this.#inView[isIntersecting ? "add" : "delete"](target);
      if (isIntersecting) this.#paint(target);
    }
  });

  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
    const repaint = () => {
      for (const crop of this.#inView) this.#paint(crop);
    };
    viewer.addEventListener("appearance", () => requestAnimationFrame(repaint));
    addEventListener("resize", repaint);
  }

  /**
   * Show these outlines in `crop`, by default a new element, and return it.
   * @param {Outlines} outlines
   */
  show(outlines, crop = h("div", { className: "crop" }, h("canvas"))) {
    this.#outlines.set(crop, outlines);
    this.#observer.observe(crop);
    if (this.#inView.has(crop)) this.#paint(crop);
    return crop;
  }

  /** @param {Element} crop */
  #paint(crop) {
    const canvas = crop.querySelector("canvas");
    const outlines = this.#outlines.get(crop);
    const { clientWidth: width, clientHeight: height } = crop;
    if (!canvas || !outlines || !width) return;
    const { aids, picture } = this.viewer;
    const whole = boundingBox(outlines.map(({ box }) => box));
    const scale = aids.scaleToFit(sizeOf(whole), [width - MARGIN, height - MARGIN]);
    const matrix = aids.matrix([width, height], centreOf(whole), scale);
    aids.paint(canvas, picture, [width, height], matrix);
    const paths = outlines.flatMap((outline) => {
      const d = pathOf(transformCorners(outline, matrix));
      const line = svg("g", { class: classOf(outline) }, svg("path", { class: "line", d }));
      if (outline.variant !== "selected") return [line];
      return [svg("path", { class: "shade", d: `M0 0H${width}V${height}H0Z${d}` }), line];
    });
    crop.replaceChildren(canvas, svg("svg", { "aria-hidden": "true" }, ...paths));
  }
}
