/** The image viewer: zoom, pan and the toolbar of reading aids. */

import { byId, shortId } from "../dom.js";
import { centreOf, clamp, overlap, sizeOf, transformBox } from "../geometry/boxes.js";
import { ARROWS, closest, directionOf, keyName } from "../keyboard/shortcuts.js";
import { followPinch } from "./pinch.js";
import { ReadingAids } from "./reading-aids.js";

/** @import { Keys } from "../keyboard/shortcuts.js" */
/** @import { Picture } from "./picture-cache.js" */
/** @import { ClientPoint } from "./pinch.js" */
/** @import { Box, Item } from "../types.js" */

const MARGIN = 32;
const MIN_FRAME = 100;
const THUMBNAIL = 128;
const MAX_ZOOM = 64;
const PIXELATED_SCALE = 4;

/** Dispatches "view" after each paint, and "appearance" when the picture or an aid changes. */
export class Viewer extends EventTarget {
  element = byId("viewer");
  aids = new ReadingAids();
  /** @type {Item} */
  item = { id: "", image_url: "", width: 1, height: 1, language: "" };
  /** @type {Picture} Empty until it has loaded. */
  picture = [];
  /** @type {[number, number]} */
  frame = [1, 1];
  /** Whether a plain drag draws instead of panning. */
  isDrawing = false;
  /** Whether the picture has been shown in a frame that is large enough to see it. */
  hasBeenSeen = false;
  #canvas = /** @type {HTMLCanvasElement} */ (byId("picture"));
  /** @type {"fit" | "shrink" | number} */
  #zoom = "fit";
  /** @type {[number, number]} The image's point in the middle of the frame. */
  #centre = [0, 0];
  #request = 0;
  /** Whether a second finger has come down since the first. The press then draws nothing. */
  #isPinching = false;

  /** @param {Keys} keys */
  constructor(keys) {
    super();
    new ResizeObserver(() => {
      this.frame = [this.element.clientWidth, this.element.clientHeight];
      this.#updateSeen();
      this.#paint();
    }).observe(this.element);
    this.#followPointer();
    this.#followSpace();
    /** @param {string} key @param {keyof typeof ReadingAids.STEPS} aid @param {string} title */
    const aid = (key, aid, title) => ({ keys: [key], title, run: () => this.#step(aid) });
    keys.add(gettext("Reading"), [
      { keys: ["F"], title: gettext("Fit the window"), run: () => this.#showWhole("fit") },
      { keys: ["Z"], title: gettext("Actual size"), run: () => this.#zoomBy(1 / this.scale) },
      {
        keys: ["+", "=", "-"],
        shown: ["+", "−", gettext("wheel")],
        title: gettext("Zoom"),
        repeats: true,
        run: (key) => this.#zoomBy(key === "-" ? 1 / Math.SQRT2 : Math.SQRT2),
      },
      {
        keys: ARROWS,
        shown: ["←↑→↓", gettext("Space+drag")],
        title: gettext("Pan"),
        repeats: true,
        run: (key) => {
          const [x, y] = directionOf(key);
          this.#pan(-80 * x, -80 * y);
        },
      },
      aid("T", "turn", gettext("Turn")),
      { keys: ["Shift+T"], run: () => this.#step("turn", -1) },
      aid("M", "mirror", gettext("Mirror")),
      aid("C", "contrast", gettext("Stretch the contrast in view")),
      aid("I", "invert", gettext("Invert")),
      aid("L", "blur", gettext("Blur")),
      {
        keys: ["S"],
        title: gettext("Shrink to a thumbnail"),
        run: () => this.#showWhole(this.#zoom === "shrink" ? "fit" : "shrink"),
      },
      {
        keys: ["V"],
        title: gettext("Reset the view"),
        run: () => this.show(this.item, this.picture),
      },
    ]);
  }

  get scale() {
    if (this.#zoom === "fit") return this.#fitted;
    return this.#zoom === "shrink" ? this.#shrunk : this.#zoom;
  }

  /** The matrix from image pixels to the frame. */
  get matrix() {
    return this.aids.matrix(this.frame, this.#centre, this.scale);
  }

  get #fitted() {
    const [width, height] = this.frame;
    const room = /** @type {[number, number]} */ ([width - MARGIN, height - MARGIN]);
    return Math.max(this.aids.scaleToFit([this.item.width, this.item.height], room), 1e-4);
  }

  get #shrunk() {
    return Math.min(THUMBNAIL / Math.max(this.item.width, this.item.height), 0.5);
  }

  /**
   * Show a picture with all reading aids off, as a model will see it.
   * @param {Item} item @param {Picture} picture
   */
  show(item, picture) {
    Object.assign(this, { item, picture, aids: new ReadingAids(), hasBeenSeen: false });
    this.#updateSeen();
    this.#canvas.ariaLabel = shortId(item);
    this.#showWhole("fit");
    this.dispatchEvent(new Event("appearance"));
  }

  /** Bring a box into view, if it is not. @param {Box} box */
  reveal(box) {
    if (!overlap(transformBox(box, this.matrix), [0, 0, ...this.frame]))
      this.zoomTo(box, this.scale);
  }

  /** Zoom to a box, with a margin. @param {Box} box */
  zoomTo(box, maxZoom = MAX_ZOOM / 4) {
    this.#zoom = Math.min(maxZoom, 0.6 * this.aids.scaleToFit(sizeOf(box), this.frame));
    this.#centre = centreOf(box);
    this.#repaint();
  }

  /** Return a pointer's position in the frame. @param {ClientPoint} event */
  pointOf({ clientX, clientY }) {
    const { left, top } = this.element.getBoundingClientRect();
    return new DOMPoint(clientX - left, clientY - top);
  }

  /** Return whether this press starts a pan. @param {PointerEvent} event */
  pans(event) {
    if (this.#isPinching) return true;
    return !this.isDrawing || event.button > 0 || this.element.classList.contains("grabbing");
  }

  /**
   * Follow a press until it ends.
   * @param {PointerEvent} press
   * @param {(event: PointerEvent) => void} move
   * @param {(event: Event) => void} [end] Also gets "pinch", if a second finger ends the press.
   */
  track(press, move, end) {
    const controller = new AbortController();
    const { signal } = controller;
    const stop = (/** @type {Event} */ event) => {
      controller.abort();
      end?.(event);
    };
    this.element.setPointerCapture(press.pointerId);
    this.addEventListener("pinch", stop, { signal });
    this.element.addEventListener("pointermove", move, { signal });
    this.element.addEventListener("pointerup", stop, { signal });
    this.element.addEventListener("pointercancel", stop, { signal });
  }

  #followPointer() {
    const { element } = this;
    element.oncontextmenu = (event) => event.preventDefault();
    element.onwheel = (event) => {
      event.preventDefault();
      // A pinch arrives as small steps with Ctrl, and some wheels count in lines.
      const steps = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 5 : 1);
      this.#zoomBy(2 ** (-clamp(steps, -150, 150) / 300), this.pointOf(event));
    };
    followPinch(element, {
      toggle: (isOn) => {
        this.#isPinching = isOn;
        if (isOn) this.dispatchEvent(new Event("pinch"));
      },
      move: (from, to, factor) => {
        this.#zoomBy(factor, this.pointOf(from));
        this.#pan(to.clientX - from.clientX, to.clientY - from.clientY);
      },
    });
    element.addEventListener("pointerdown", (press) => {
      if (this.#isPinching || !this.pans(press)) return;
      let last = press;
      this.track(press, (event) => {
        this.#pan(event.clientX - last.clientX, event.clientY - last.clientY);
        last = event;
      });
    });
  }

  /** Let a drag pan while Space is down. In a text field, remove the space that this typed. */
  #followSpace() {
    const { element } = this;
    /** @type {(() => void) | undefined} */
    let removeSpace;
    addEventListener("keydown", (event) => {
      if (keyName(event) !== " " || closest(event, "select, button, summary, dialog")) return;
      const field = /** @type {HTMLInputElement | null} */ (closest(event, "input, textarea"));
      if (!field || (event.repeat && element.matches(":hover"))) event.preventDefault();
      element.classList.add("grabbing");
      if (!field || event.repeat) return;
      const { value, selectionStart, selectionEnd } = field;
      removeSpace = () => {
        field.value = value;
        field.setSelectionRange(selectionStart, selectionEnd);
        field.dispatchEvent(new Event("input"));
      };
    });
    element.addEventListener("pointerdown", () => {
      removeSpace?.();
      removeSpace = undefined;
    });
    for (const type of ["keyup", "blur"]) {
      addEventListener(type, () => {
        element.classList.remove("grabbing");
        removeSpace = undefined;
      });
    }
  }

  #updateSeen() {
    this.hasBeenSeen ||= this.picture.length > 0 && Math.min(...this.frame) >= MIN_FRAME;
  }

  /** @param {keyof typeof ReadingAids.STEPS} aid */
  #step(aid, by = 1) {
    this.aids.step(aid, by);
    this.#repaint();
    this.dispatchEvent(new Event("appearance"));
  }

  /** @param {"fit" | "shrink"} zoom */
  #showWhole(zoom) {
    this.#zoom = zoom;
    this.#centre = [this.item.width / 2, this.item.height / 2];
    this.#repaint();
  }

  /** @param {number} factor @param {DOMPoint} fixed The point of the frame that does not move. */
  #zoomBy(factor, fixed = new DOMPoint(this.frame[0] / 2, this.frame[1] / 2)) {
    const under = fixed.matrixTransform(this.matrix.inverse());
    this.#zoom = clamp(this.scale * factor, this.#shrunk / 2, Math.max(MAX_ZOOM, this.#fitted));
    const now = under.matrixTransform(this.matrix);
    this.#pan(fixed.x - now.x, fixed.y - now.y);
  }

  /** @param {number} dx @param {number} dy */
  #pan(dx, dy) {
    const middle = new DOMPoint(this.frame[0] / 2 - dx, this.frame[1] / 2 - dy);
    const { x, y } = middle.matrixTransform(this.matrix.inverse());
    this.#zoom = this.scale;
    this.#centre = [clamp(x, 0, this.item.width), clamp(y, 0, this.item.height)];
    this.#repaint();
  }

  #repaint() {
    this.#request ||= requestAnimationFrame(() => {
      this.#request = 0;
      this.#paint();
    });
  }

  #paint() {
    const { aids, scale } = this;
    const smooth = scale < PIXELATED_SCALE || scale <= this.#fitted;
    aids.paint(this.#canvas, this.picture, this.frame, this.matrix, smooth);
    byId("zoom").textContent = `${Math.round(scale * 100) || "<1"}%`;
    /** @type {Record<string, unknown>} */
    const steps = { ...aids, fit: this.#zoom === "fit", shrink: this.#zoom === "shrink" };
    for (const button of byId("aids").querySelectorAll("button")) {
      const step = Number(steps[button.name]);
      if (Number.isNaN(step)) continue;
      button.ariaPressed = String(step > 0);
      button.value = String(step);
    }
    this.dispatchEvent(new Event("view"));
  }
}
