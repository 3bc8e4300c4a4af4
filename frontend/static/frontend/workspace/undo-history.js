/** Undo and redo over immutable values. */

const PAUSE = 1000;
const MAX_STEPS = 200;

/** @template Value */
export class History {
  /** @type {Value[]} */
  past = [];
  /** @type {Value[]} */
  future = [];
  #gesture = "";
  #at = 0;

  /** @param {Value} present */
  constructor(present) {
    this.present = present;
  }

  /**
   * Add a value. Quick changes with the same `gesture` merge into one undo step.
   * @param {Value} value
   */
  push(value, gesture = "") {
    const continues = gesture && gesture === this.#gesture && Date.now() - this.#at < PAUSE;
    if (!continues) this.past = [...this.past.slice(-MAX_STEPS), this.present];
    [this.present, this.future, this.#gesture, this.#at] = [value, [], gesture, Date.now()];
  }

  /** Undo or redo one step, and return whether there was one. @param {"past" | "future"} toward */
  step(toward) {
    const value = this[toward].pop();
    if (value === undefined) return false;
    this[toward === "past" ? "future" : "past"].push(this.present);
    [this.present, this.#gesture] = [value, ""];
    return true;
  }
}
