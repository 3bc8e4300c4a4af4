/**
 * Stops a word that is typed outside any field from triggering shortcuts.
 *
 * The first letter of a word looks like a shortcut. So a letter that submits or skips shows the
 * next image at once, but its request waits for a pause, and is cancelled if typing continues.
 */

import { showToast } from "../widgets/toast.js";

/** @import { Binding } from "./shortcuts.js" */

/** @typedef {{confirm: () => void, cancel: () => void}} Pending */

const CHARACTER = /^(Shift\+)?[A-Z0-9]$/;
const DIGIT = /^[0-9]$/;
/** Digits are label keys far more often than text, so a shorter pause separates two of them. */
const DIGIT_PAUSE = 300;
/** Every word has a letter that is not a shortcut among its first few. */
const MAX_PENDING = 4;

/** @param {{key: string, chains?: boolean}[]} run */
const looksLikeWord = (run) =>
  new Set(run.map(({ key }) => key)).size > 1 && run.some(({ chains }) => !chains);

export class TypingGuard {
  /** @type {{key: string, chains?: boolean}[]} The characters since the last pause. */
  #run = [];
  #isWord = false;
  #hasCheckpoint = false;
  #lastAt = 0;
  /** @type {Pending[]} */
  #pending = [];
  #timer = 0;
  #restore = () => {};
  /** Return a function that undoes a run's changes. Called before its first character. */
  checkpoint = () => () => {};

  /** @param {number} pause The milliseconds without a key that end a word. */
  constructor(pause) {
    this.pause = pause;
  }

  /** Whether the run could be a word, even one of a single letter or of shortcuts alone. */
  get #mayBeWord() {
    const letters = this.#run.filter(({ key }) => !DIGIT.test(key));
    const distinct = new Set(letters.map(({ key }) => key));
    return this.#isWord || distinct.size > 1 || letters.some(({ chains }) => !chains);
  }

  /**
   * Record a key, and return whether it is part of a word and so must do nothing.
   * @param {string} key @param {Binding | undefined} binding @param {number} time
   */
  shouldBlock(key, binding, time) {
    const digits = !this.#isWord && DIGIT.test(key) && DIGIT.test(this.#run.at(-1)?.key ?? "");
    if (time - this.#lastAt > (digits && !binding?.chains ? DIGIT_PAUSE : this.pause)) this.end();
    if (binding?.guarded?.() && this.#mayBeWord) {
      this.#isWord = true;
      this.#cancel();
    } else if (CHARACTER.test(key)) {
      this.#startRun();
      this.#run.push({ key, chains: binding?.chains });
      const matters = binding?.leaves || this.#pending.length;
      this.#isWord ||= !binding || Boolean(matters && looksLikeWord(this.#run));
    } else if (key === "#" && binding && !this.#run.length) {
      this.#startRun(); // It may begin a text such as #SALE.
    } else if (key === "Enter") {
      const letters = this.#run.filter(({ key }) => !DIGIT.test(key));
      const absorbed = this.#isWord || looksLikeWord(letters);
      if (absorbed) this.#cancel();
      this.end();
      return absorbed;
    } else if (!this.#isWord || !(key.length === 1 || key === "Backspace" || key === "Tab")) {
      if (key.length > 1) this.end();
      return false;
    }
    this.#lastAt = time;
    if (this.#isWord && this.#run.length > 1) this.#cancel();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#confirm(0), this.pause);
    return this.#isWord;
  }

  /**
   * Confirm an action now or, if a character caused it, after the pause.
   * @param {Pending} action
   */
  defer(action) {
    this.#pending.push(action);
    const last = this.#run.at(-1);
    this.#confirm(last?.chains ? MAX_PENDING : last ? 1 : 0);
  }

  /** End the run of characters, and confirm its pending actions. */
  end() {
    [this.#run, this.#isWord, this.#hasCheckpoint] = [[], false, false];
    this.#confirm(0);
  }

  #startRun() {
    if (!this.#hasCheckpoint) this.#restore = this.checkpoint();
    this.#hasCheckpoint = true;
  }

  /** @param {number} except How many of the latest actions stay pending. */
  #confirm(except) {
    while (this.#pending.length > except) this.#pending.shift()?.confirm();
  }

  #cancel() {
    while (this.#pending.length) this.#pending.pop()?.cancel();
    if (this.#isWord) this.#restore();
    showToast(gettext("No text field is selected, so those keys were ignored."));
  }
}
