/** Reading aids: rotate, mirror, contrast, invert and blur. They change the view, never a box. */

/** @import { Picture } from "./picture-cache.js" */

const BLURS = [0, 2, 5];
/** For each contrast level, the share of pixels that is clipped to black, and to white. */
const CLIPPED = [0, 0.01, 0.2];
const MIN_RANGE = 12;
const SAMPLE = 96;

const sampler = /** @type {OffscreenCanvasRenderingContext2D} */ (
  new OffscreenCanvas(SAMPLE, SAMPLE).getContext("2d", { willReadFrequently: true })
);

export class ReadingAids {
  /** How many steps each aid has, counting "off". */
  static STEPS = { turn: 4, mirror: 2, contrast: 3, invert: 2, blur: 3 };
  turn = 0;
  mirror = 0;
  contrast = 0;
  invert = 0;
  blur = 0;

  /** Move an aid to its next setting. @param {keyof typeof ReadingAids.STEPS} aid */
  step(aid, by = 1) {
    const steps = ReadingAids.STEPS[aid];
    // Mirroring reverses the direction of a rotation, which should always look clockwise.
    this[aid] = (this[aid] + (aid === "turn" && this.mirror ? -by : by) + steps) % steps;
  }

  /**
   * Return the matrix from image pixels to a frame of this size, with `centre` in its middle.
   * @param {[number, number]} frame @param {[number, number]} centre @param {number} scale
   */
  matrix([width, height], [x, y], scale) {
    return new DOMMatrix()
      .translate(width / 2, height / 2)
      .scale(this.mirror ? -scale : scale, scale)
      .rotate(90 * this.turn)
      .translate(-x, -y);
  }

  /**
   * Return the scale at which `size` fits the frame.
   * @param {[number, number]} size @param {[number, number]} frame
   */
  scaleToFit(size, [width, height]) {
    const [across, down] = this.turn % 2 ? [size[1], size[0]] : size;
    return Math.min(width / across, height / down);
  }

  /**
   * Paint the picture. The cost depends on the size of the canvas, not of the picture.
   * @param {HTMLCanvasElement} canvas @param {Picture} picture
   * @param {[number, number]} frame @param {DOMMatrix} matrix
   */
  paint(canvas, picture, frame, matrix, smooth = true) {
    const [width = 0, height = 0] = frame.map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    const context = canvas.getContext("2d");
    const [full] = picture;
    if (!context || !width || !height) return;
    context.resetTransform();
    context.clearRect(0, 0, width, height);
    if (!full) return;
    const shown = full.width * Math.hypot(matrix.a, matrix.b) * devicePixelRatio;
    const level = picture.findLast((level) => level.width >= shown) ?? full;
    context.setTransform(new DOMMatrix().scale(devicePixelRatio).multiply(matrix));
    context.imageSmoothingEnabled = smooth;
    context.drawImage(level, 0, 0, full.width, full.height);
    canvas.style.filter = [
      this.contrast ? contrastFilter(canvas, CLIPPED[this.contrast] ?? 0) : "",
      this.blur ? `blur(${BLURS[this.blur]}px)` : "",
      this.invert ? "invert(1)" : "",
    ].join(" ");
  }
}

/**
 * Return a CSS filter that stretches the visible tones from black to white. Plain contrast pivots
 * on mid-grey, which would wipe out pale text on a pale wall.
 * @param {HTMLCanvasElement} canvas @param {number} clipped
 */
function contrastFilter(canvas, clipped) {
  sampler.clearRect(0, 0, SAMPLE, SAMPLE);
  sampler.drawImage(canvas, 0, 0, SAMPLE, SAMPLE);
  const { data } = sampler.getImageData(0, 0, SAMPLE, SAMPLE);
  const tones = [];
  for (let i = 0; i < data.length; i += 4) {
    const [red = 0, green = 0, blue = 0, alpha] = data.subarray(i, i + 4);
    if (alpha === 255) tones.push(0.3 * red + 0.59 * green + 0.11 * blue);
  }
  const sorted = Uint8Array.from(tones).sort();
  const cut = Math.floor(sorted.length * clipped);
  const [low, high] = [sorted[cut] ?? 0, sorted.at(-1 - cut) ?? 255];
  const sum = Math.max(low + high, MIN_RANGE);
  return `brightness(${255 / sum}) contrast(${sum / Math.max(high - low, MIN_RANGE)})`;
}
