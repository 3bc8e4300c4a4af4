/**
 * Everything bound for the server. A letter is in the browser's storage until the server has taken
 * it, and the server counts a repeated one once, so the page can move on without waiting.
 */

import { Failure, hasNewSignIn, projectPath, request } from "./api.js";
import { config } from "./dom.js";
import { hashOf } from "./json.js";
import { forget, recallAll, remember } from "./storage.js";

/** @import { Assignment, Json } from "./types.js" */

/**
 * @typedef {object} Letter
 * @property {Assignment} assignment With its latest draft, so that the work can be reopened.
 * @property {"draft" | "renew" | "submit" | "skip" | "unskip" | "flag"} action
 * @property {Json} [body]
 */

/**
 * @typedef {object} Listener
 * @property {(reply: Json, letter?: Letter) => void} seats Seats were asked for, or one was left.
 * @property {(letter: Letter, failure: Failure) => void} refused
 * @property {(assignment: Assignment) => void} restored A skip has been undone.
 * @property {(letter: Letter, draft: Json | null) => void} [superseded] Another tab has saved this draft.
 * @property {() => void} changed
 */

const TYPING_PAUSE = 500;
const RETRY = 3000;

/** @param {Letter} letter */
const leaves = ({ action }) => ["submit", "skip", "flag"].includes(action);

export class Outbox {
  /** @type {Map<number, Letter>} The latest for each assignment. */
  letters = new Map(recallAll("outbox/").map((letter) => [letter.assignment.id, letter]));
  /** @type {WeakMap<Letter, Failure>} Not stored, so a reload tries each once more. */
  #refusals = new WeakMap();
  /** @type {WeakSet<Letter>} Letters that may yet be cancelled. A reload sends them. */
  #deferred = new WeakSet();
  /** @type {Failure | null} Why nothing is getting through. */
  trouble = null;
  /** Whether the browser had room for the last letter. */
  durable = true;
  #wantsSeats = false;
  #busy = false;
  #timer = 0;

  /**
   * @param {Listener} listener
   * @param {number} [count] Seats to ask for at once. Without it, each answer brings the next.
   */
  constructor(listener, count) {
    this.wish = count ? { count } : { ahead: true };
    this.following = count ? {} : { next: true, ahead: true };
    this.listener = listener;
    for (const type of ["online", "focus", "visibilitychange"]) {
      addEventListener(type, () => this.#flush());
    }
    for (const type of ["focus", "keydown", "pointerdown"]) {
      addEventListener(type, (event) => this.#stopIfLocked(event), { capture: true });
    }
    addEventListener("beforeunload", (event) => {
      if (!this.durable && this.letters.size) event.preventDefault();
    });
  }

  /** Whether the person at the browser may be somebody else than this page's user. */
  get isLocked() {
    return this.trouble?.code === "other_user" || hasNewSignIn();
  }

  get waiting() {
    return [...this.letters.values()].filter((letter) => !this.#refusals.has(letter));
  }

  /** @param {Assignment} assignment */
  refusalOf({ id }) {
    const letter = this.letters.get(id);
    return letter && this.#refusals.get(letter);
  }

  /** @param {Assignment} assignment */
  isLeaving({ id }) {
    return this.waiting.some((letter) => letter.assignment.id === id && leaves(letter));
  }

  /** @param {Letter} letter */
  post(letter) {
    const refusal = this.refusalOf(letter.assignment);
    // Drafts for a seat that has gone stay here, and the notice of it stays up.
    if (refusal?.status === 409 && !leaves(letter)) this.#refusals.set(letter, refusal);
    this.letters.set(letter.assignment.id, letter);
    this.#store(letter.assignment);
    this.#flushIn(letter.action === "draft" ? TYPING_PAUSE : 0);
    this.listener.changed();
  }

  /** Store a letter, but send it only once it is confirmed. @param {Letter} letter */
  defer(letter) {
    const replaced = this.letters.get(letter.assignment.id);
    this.#deferred.add(letter);
    this.post(letter);
    return {
      confirm: () => {
        this.#deferred.delete(letter);
        this.#flushIn(0);
      },
      cancel: () => (replaced ? this.post(replaced) : this.discard(letter)),
    };
  }

  /** @param {Letter | undefined} letter */
  discard(letter) {
    if (!letter || this.letters.get(letter.assignment.id) !== letter) return;
    const { id } = letter.assignment;
    this.letters.delete(id);
    forget(`outbox/${id}`);
    this.listener.changed();
  }

  askForSeats() {
    this.#wantsSeats = true;
    this.#flush();
  }

  /** @param {Assignment} assignment */
  #store({ id }) {
    if (this.letters.has(id)) this.durable = remember(`outbox/${id}`, this.letters.get(id));
  }

  /** Keep input from the page until the server has said who is signed in. @param {Event} event */
  #stopIfLocked(event) {
    if (!this.isLocked) return;
    event.stopPropagation();
    this.askForSeats();
    this.listener.changed();
  }

  /** @param {number} delay */
  #flushIn(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#flush(), delay);
  }

  /** One request at a time, so that no reply is older than the one before it. */
  async #flush() {
    if (this.#busy) return;
    this.#busy = true;
    try {
      for (;;) {
        const letter = this.waiting.find((letter) => !this.#deferred.has(letter));
        if (!letter && !this.#wantsSeats) break;
        await (letter ? this.#send(letter) : this.#fetchSeats());
        this.trouble = null;
      }
    } catch (failure) {
      if (!(failure instanceof Failure)) throw failure;
      this.trouble = failure;
      if (failure.passing) this.#flushIn(RETRY);
    } finally {
      this.#busy = false;
      this.listener.changed();
    }
  }

  async #fetchSeats() {
    const reply = await request("POST", `${projectPath}/next`, {
      stage: config.stage,
      ...this.wish,
    });
    this.#wantsSeats = false;
    this.listener.seats(reply);
  }

  /** @param {Letter} letter */
  async #send(letter) {
    const { assignment, action } = letter;
    try {
      const reply = await (action === "draft" ? this.#putDraft(assignment) : this.#post(letter));
      // In this order, or the seat that was left would look open for a moment.
      if (leaves(letter)) this.listener.seats(reply, letter);
      this.discard(letter);
      if (action !== "unskip") return;
      // The skip may have taken the place of a draft that was not sent yet.
      if (assignment.draft) this.post({ assignment, action: "draft" });
      this.listener.restored(assignment);
    } catch (failure) {
      if (!(failure instanceof Failure) || failure.passing) throw failure;
      if (failure.code === "stale_draft") return this.#resolveStaleDraft(letter, failure.reply);
      this.#refusals.set(letter, failure);
      this.#wantsSeats ||= leaves(letter);
      this.listener.refused(letter, failure);
    }
  }

  /** @param {Letter} letter */
  #post({ assignment: { id, answer, draft_version }, action, body }) {
    const version = action === "submit" && !answer ? { draft_version } : {};
    return request("POST", `assignments/${id}/${action}`, {
      ...body,
      ...version,
      ...this.following,
    });
  }

  /** @param {Assignment} assignment */
  async #putDraft(assignment) {
    const { id, draft, draft_version, unconfirmed = [] } = assignment;
    // If the reply is lost, this tells the page's own draft from another tab's.
    assignment.unconfirmed = [...new Set([...unconfirmed, hashOf(draft)])];
    this.#store(assignment);
    const reply = await request("PUT", `assignments/${id}/draft`, { answer: draft, draft_version });
    Object.assign(assignment, { draft_version: reply.draft_version, unconfirmed: [] });
    this.#store(assignment);
    return reply;
  }

  /** Give way to another tab's draft. If it is this page's own, the letter is sent again. @param {Letter} letter @param {Json} stored */
  #resolveStaleDraft(letter, { draft, draft_version }) {
    const { assignment } = letter;
    const own = [hashOf(assignment.draft), ...(assignment.unconfirmed ?? [])];
    Object.assign(assignment, { draft_version, unconfirmed: [] });
    if (own.includes(hashOf(draft))) return;
    this.listener.superseded?.(letter, draft);
    this.discard(this.letters.get(assignment.id));
  }
}
