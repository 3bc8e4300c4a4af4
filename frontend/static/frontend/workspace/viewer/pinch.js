/** Two fingers on a touch screen, which zoom and pan together. */

/** @typedef {{clientX: number, clientY: number}} ClientPoint */

/**
 * Follow the fingers on an element. A pinch lasts from the second finger until all are lifted.
 * @param {HTMLElement} element
 * @param {object} handlers
 * @param {(isOn: boolean) => void} handlers.toggle
 * @param {(from: ClientPoint, to: ClientPoint, factor: number) => void} handlers.move
 *   Gets the point between the fingers before and after, and how much their distance has grown.
 */
export function followPinch(element, { toggle, move }) {
  /** @type {Map<number, ClientPoint>} */
  const fingers = new Map();

  function measure() {
    const [a, b] = fingers.values();
    if (!a || !b) return;
    return {
      clientX: (a.clientX + b.clientX) / 2,
      clientY: (a.clientY + b.clientY) / 2,
      distance: Math.max(Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY), 1),
    };
  }

  element.addEventListener("pointerdown", (event) => {
    if (event.pointerType !== "touch") return;
    if (event.isPrimary) fingers.clear();
    fingers.set(event.pointerId, event);
    toggle(fingers.size > 1);
  });
  element.addEventListener("pointermove", (event) => {
    if (!fingers.has(event.pointerId)) return;
    const from = measure();
    fingers.set(event.pointerId, event);
    const to = measure();
    if (from && to) move(from, to, to.distance / from.distance);
  });
  for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
    addEventListener(type, ({ pointerId }) => {
      if (fingers.delete(pointerId) && !fingers.size) toggle(false);
    });
  }
}
