/** Magnified parts of the picture, under the same aids as the viewer. */

import { around, centreOf, sizeOf } from "./boxes.js";
import { h, svg } from "./dom.js";
import { classOf } from "./overlay.js";
import { mappedCorners, pathOf } from "./polygons.js";

/** @import { Shape } from "./overlay.js" */
/** @import { Viewer } from "./viewer.js" */

/** @typedef {Pick<Shape, "box" | "polygon" | "look" | "ignored">[]} Outlines */

const MARGIN = 20;

export class Crops {
  /** @type {WeakMap<Element, Outlines>} */
  #outlines = new WeakMap();
  /** @type {Set<Element>} A desk can have hundreds, so only these are painted. */
  #inView = new Set();
  #watcher = new IntersectionObserver((sightings) => {
    for (const { target, isIntersecting } of sightings) {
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
    viewer.addEventListener("look", () => requestAnimationFrame(repaint));
    addEventListener("resize", repaint);
  }

  /** A crop around these boxes: a new one, or `crop` again. @param {Outlines} outlines */
  show(outlines, crop = h("div", { className: "crop" }, h("canvas"))) {
    this.#outlines.set(crop, outlines);
    this.#watcher.observe(crop);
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
    const whole = around(outlines.map(({ box }) => box));
    const scale = aids.scaleToFit(sizeOf(whole), [width - MARGIN, height - MARGIN]);
    const matrix = aids.matrix([width, height], centreOf(whole), scale);
    aids.paint(canvas, picture, [width, height], matrix);
    const paths = outlines.flatMap((outline) => {
      const d = pathOf(mappedCorners(outline, matrix));
      const line = svg("g", { class: classOf(outline) }, svg("path", { class: "line", d }));
      if (outline.look !== "selected") return [line];
      return [svg("path", { class: "shade", d: `M0 0H${width}V${height}H0Z${d}` }), line];
    });
    crop.replaceChildren(canvas, svg("svg", { "aria-hidden": "true" }, ...paths));
  }
}
