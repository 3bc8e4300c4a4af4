/** Keyboard shortcuts. The same bindings drive `data-key` buttons and the help dialog. */

import { byId, h } from "../dom.js";
import { TypingGuard } from "./typing-guard.js";

/** @import { Pending } from "./typing-guard.js" */

/**
 * @typedef {object} Binding
 * @property {string[]} keys Such as "T", "?" or "Ctrl+Shift+Z". Ctrl is also ⌘.
 * @property {(key: string) => unknown} run Returns false to pass the key to an earlier binding.
 * @property {string} [title] Its description in the help dialog.
 * @property {string[]} [shown] The keys that the help dialog shows. By default, the first.
 * @property {boolean} [typing] Whether it also works in a text field.
 * @property {boolean} [always] Whether it also works with no image on screen.
 * @property {boolean} [repeats] Whether holding it down repeats it.
 * @property {boolean} [leaves] Whether it leaves the image, which no letter of a word may do.
 * @property {boolean} [chains] Whether users press it in quick sequence with other such keys.
 * @property {() => boolean} [guarded] Whether it is ignored right after what may be a word.
 */

const WORD_PAUSE = 700;
const DOUBLE_PRESS = 400;
const MODIFIERS = ["Shift", "Control", "Alt", "AltGraph", "Meta", "CapsLock"];
export const ARROWS = ["ArrowLeft", "ArrowUp", "ArrowRight", "ArrowDown"];

/**
 * Return an arrow key's direction on the screen.
 * @param {string} key @returns {[number, number]}
 */
export const directionOf = (key) => [
  Number(key.endsWith("Right")) - Number(key.endsWith("Left")),
  Number(key.endsWith("Down")) - Number(key.endsWith("Up")),
];

/**
 * Return a key's name, such as "Ctrl+Z", or "" during IME composition.
 * @param {KeyboardEvent} event
 */
export function keyName(event) {
  // Safari ends composition before it sends the Enter that ended it. Only keyCode 229 shows this.
  if (event.isComposing || event.keyCode === 229 || !event.key) return "";
  const position = /^(?:Key|Digit)(.)$/.exec(event.code)?.[1];
  const latin = /^[^ -~]$/.test(event.key) ? (position ?? event.key) : event.key;
  const key = latin.length === 1 ? latin.toUpperCase() : latin;
  const shift = event.shiftKey && /^[A-Z]/.test(key);
  const ctrl = event.ctrlKey || event.metaKey;
  return `${ctrl ? "Ctrl+" : ""}${event.altKey ? "Alt+" : ""}${shift ? "Shift+" : ""}${key}`;
}

/** @param {Event} event @param {string} selector */
export const closest = ({ target }, selector) =>
  target instanceof Element ? /** @type {HTMLElement | null} */ (target.closest(selector)) : null;

/** @param {Event} event */
const isTyping = (event) => Boolean(closest(event, "input, textarea, select"));

/** @param {Event} event */
function block(event) {
  event.preventDefault();
  event.stopPropagation();
}

export class Keys {
  /** @type {Binding[]} */
  #bindings = [];
  /** @type {Map<string, HTMLElement>} */
  #sections = new Map();
  /**
   * The last key or click, and whether it left an image.
   * @type {{source?: unknown, time: number, left: boolean}}
   */
  #last = { time: 0, left: false };
  /** Whether this key or click repeats, as in a double click, one that left an image. */
  isDouble = false;
  /** Return whether an image is open. */
  hasImage = () => false;

  constructor(wordPause = WORD_PAUSE) {
    this.typingGuard = new TypingGuard(wordPause);
    addEventListener("keydown", (event) => this.#filterKey(event), { capture: true });
    addEventListener("click", (event) => this.#filterClick(event), { capture: true });
    for (const type of ["pointerdown", "wheel"]) {
      addEventListener(type, () => this.typingGuard.end(), { capture: true, passive: true });
    }
    addEventListener("keydown", (event) => {
      const key = keyName(event);
      if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
      if (key === "Enter" && closest(event, "button, a, summary, select")) return;
      if (ARROWS.includes(key) && closest(event, ".reading")) return;
      if (this.press(key, isTyping(event), event.repeat)) event.preventDefault();
    });
    addEventListener("click", (event) => this.press(closest(event, "[data-key]")?.dataset.key));
    // A clicked button would keep the focus, and the next Enter would press it again.
    addEventListener("mousedown", (event) => {
      if (closest(event, "button, summary") && !closest(event, "dialog")) event.preventDefault();
    });
  }

  /**
   * Record that this key or click leaves the image. Typing the rest of a word cancels that.
   * @param {Pending} action
   */
  leave(action) {
    this.#last.left = true;
    this.typingGuard.defer(action);
  }

  /** Block a key that is held, doubled or part of a word. @param {KeyboardEvent} event */
  #filterKey(event) {
    if (MODIFIERS.includes(event.key)) return;
    const key = keyName(event);
    if (event.repeat && key === "Enter" && !closest(event, "textarea")) return block(event);
    const dialog = /** @type {HTMLElement | null} */ (document.querySelector("dialog[open]"));
    const binding = this.#bindings.find(({ keys }) => keys.includes(key));
    this.#record(key, event.timeStamp, false);
    if (isTyping(event) || (dialog && !/^(Shift\+)?[A-Z]$/.test(key)))
      return this.typingGuard.end();
    // In a dialog, only the letter that closes it is a shortcut.
    const active = !dialog || dialog.dataset.opens === key ? binding : undefined;
    const doubled = this.isDouble && binding?.leaves && !binding.chains;
    if (this.typingGuard.shouldBlock(key, active, event.timeStamp) || doubled) block(event);
  }

  /**
   * Block the second half of a double click on a button that submits or skips.
   * @param {MouseEvent} event
   */
  #filterClick(event) {
    const button = closest(event, "button");
    this.#record(button, event.timeStamp, event.detail > 1);
    // Submit may have asked a question, which the second click must not answer.
    if (this.isDouble || (event.detail > 1 && button?.id === "submit")) block(event);
  }

  /**
   * @param {unknown} source A key's name, or a button.
   * @param {number} time
   * @param {boolean} isDoubleClick
   */
  #record(source, time, isDoubleClick) {
    const last = this.#last;
    const soon = isDoubleClick || time - last.time < DOUBLE_PRESS;
    this.isDouble = last.left && source === last.source && soon;
    this.#last = { source, time, left: this.isDouble };
  }

  /**
   * Add shortcuts under a heading of the help dialog. Later ones take priority.
   * @param {string} heading @param {Binding[]} bindings
   */
  add(heading, bindings) {
    this.#bindings.unshift(...bindings);
    const list = this.#sections.get(heading) ?? h("dl");
    if (!this.#sections.has(heading)) {
      byId("shortcuts").append(h("section", {}, h("h3", {}, heading), list));
    }
    this.#sections.set(heading, list);
    const mac = navigator.platform.startsWith("Mac");
    for (const { title, keys, shown = keys.slice(0, 1) } of bindings) {
      const caps = shown.map((key) => h("kbd", {}, mac ? key.replace("Ctrl", "⌘") : key));
      if (title) list.append(h("div", {}, h("dt", {}, title), h("dd", {}, ...caps)));
    }
  }

  /** Run a key's shortcut, and return whether one handled it. */
  press(key = "", typing = false, repeat = false) {
    return this.#bindings.some(
      (binding) =>
        binding.keys.includes(key) &&
        (binding.always || this.hasImage()) &&
        (binding.typing || !typing) &&
        ((repeat && !binding.repeats) || binding.run(key) !== false),
    );
  }
}
