/**
 * The outbox of requests to the server. Each message stays in localStorage until the server accepts
 * it, and sending it twice is harmless, so the page never waits for a response.
 */

import { config } from "../dom.js";
import { hashOf } from "../json.js";
import { hasNewSignIn, projectPath, RequestError, request } from "./api.js";
import { loadAllLocal, removeLocal, saveLocal } from "./storage.js";

/** @import { Assignment, Json } from "../types.js" */

/**
 * @typedef {object} Message
 * @property {Assignment} assignment With its latest draft, so that the work can be reopened.
 * @property {"draft" | "renew" | "submit" | "skip" | "unskip" | "flag"} action
 * @property {Json} [body]
 */

/**
 * @typedef {object} Listener
 * @property {(reply: Json, message?: Message) => void} onAssignments Called after a fetch, submit, skip or flag.
 * @property {(message: Message, error: RequestError) => void} onRefused
 * @property {(assignment: Assignment) => void} onUnskipped
 * @property {(message: Message, draft: Json | null) => void} [onNewerDraft] Another tab saved this draft.
 * @property {() => void} onChange
 */

const TYPING_PAUSE = 500;
/** The shortest time between two drafts. Meanwhile the work is in localStorage. */
const DRAFT_INTERVAL_MS = 15_000;
const RETRY_MS = 3000;

/** @param {Message} message */
const leaves = ({ action }) => ["submit", "skip", "flag"].includes(action);

export class Outbox {
  /** @type {Map<number, Message>} The latest for each assignment. */
  messages = new Map(loadAllLocal("outbox/").map((message) => [message.assignment.id, message]));
  /** @type {WeakMap<Message, RequestError>} Not stored, so a reload tries each once more. */
  #refusals = new WeakMap();
  /** @type {WeakSet<Message>} Messages that can still be cancelled. A reload sends them. */
  #deferred = new WeakSet();
  /** @type {RequestError | null} The error that blocks all sending. */
  error = null;
  /** Whether localStorage had room for the last message. */
  durable = true;
  #needsWork = false;
  #busy = false;
  #timer = 0;
  #nextDraftAt = 0;

  /**
   * @param {Listener} listener
   * @param {number} [count] How many assignments to fetch. By default each answer brings the next.
   */
  constructor(listener, count) {
    this.fetchParams = count ? { count } : { ahead: true };
    this.submitParams = count ? {} : { next: true, ahead: true };
    this.listener = listener;
    // Leaving the page sends a waiting draft at once, so that another tab or computer finds it.
    for (const type of ["online", "focus", "blur", "visibilitychange", "pagehide"]) {
      addEventListener(type, () => {
        this.#nextDraftAt = 0;
        this.#flush();
      });
    }
    for (const type of ["focus", "keydown", "pointerdown"]) {
      addEventListener(type, (event) => this.#stopIfLocked(event), { capture: true });
    }
    addEventListener("beforeunload", (event) => {
      if (!this.durable && this.messages.size) event.preventDefault();
    });
  }

  /** Whether somebody other than this page's user may be signed in. */
  get isLocked() {
    return this.error?.code === "other_user" || hasNewSignIn();
  }

  get waiting() {
    return [...this.messages.values()].filter((message) => !this.#refusals.has(message));
  }

  /** Return whether a message is a draft that waits for its turn. @param {Message} message */
  isHeldBack({ action }) {
    return action === "draft" && this.durable && Date.now() < this.#nextDraftAt;
  }

  /** @param {Assignment} assignment */
  refusalOf({ id }) {
    const message = this.messages.get(id);
    return message && this.#refusals.get(message);
  }

  /** @param {Assignment} assignment */
  isLeaving({ id }) {
    return this.waiting.some((message) => message.assignment.id === id && leaves(message));
  }

  /** @param {Message} message */
  post(message) {
    const refusal = this.refusalOf(message.assignment);
    // The seat is lost (409), so keep later drafts local and the notice visible.
    if (refusal?.status === 409 && !leaves(message)) this.#refusals.set(message, refusal);
    this.messages.set(message.assignment.id, message);
    this.#store(message.assignment);
    this.#flushIn(message.action === "draft" ? TYPING_PAUSE : 0);
    this.listener.onChange();
  }

  /** Store a message, but send it only after `confirm`. @param {Message} message */
  defer(message) {
    const replaced = this.messages.get(message.assignment.id);
    this.#deferred.add(message);
    this.post(message);
    return {
      confirm: () => {
        this.#deferred.delete(message);
        this.#flushIn(0);
      },
      cancel: () => (replaced ? this.post(replaced) : this.discard(message)),
    };
  }

  /** @param {Message | undefined} message */
  discard(message) {
    if (!message || this.messages.get(message.assignment.id) !== message) return;
    const { id } = message.assignment;
    this.messages.delete(id);
    removeLocal(`outbox/${id}`);
    this.listener.onChange();
  }

  requestWork() {
    this.#needsWork = true;
    this.#flush();
  }

  /** @param {Assignment} assignment */
  #store({ id }) {
    if (this.messages.has(id)) this.durable = saveLocal(`outbox/${id}`, this.messages.get(id));
  }

  /** Block input until the server confirms who is signed in. @param {Event} event */
  #stopIfLocked(event) {
    if (!this.isLocked) return;
    event.stopPropagation();
    this.requestWork();
    this.listener.onChange();
  }

  /** @param {number} delay */
  #flushIn(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#flush(), delay);
  }

  /** Send the pending messages one at a time, so that responses arrive in order. */
  async #flush() {
    if (this.#busy) return;
    this.#busy = true;
    try {
      for (;;) {
        const message = this.waiting.find(
          (one) => !this.#deferred.has(one) && !this.isHeldBack(one),
        );
        if (!message && !this.#needsWork) break;
        await (message ? this.#send(message) : this.#fetchWork());
        this.error = null;
      }
      if (this.waiting.some((one) => one.action === "draft" && !this.#deferred.has(one))) {
        this.#flushIn(this.#nextDraftAt - Date.now());
      }
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      this.error = error;
      if (error.isTemporary) this.#flushIn(RETRY_MS);
    } finally {
      this.#busy = false;
      this.listener.onChange();
    }
  }

  async #fetchWork() {
    const reply = await request("POST", `${projectPath}/next`, {
      stage: config.stage,
      ...this.fetchParams,
    });
    this.#needsWork = false;
    this.listener.onAssignments(reply);
  }

  /** @param {Message} message */
  async #send(message) {
    const { assignment, action } = message;
    try {
      const reply = await (action === "draft" ? this.#putDraft(assignment) : this.#post(message));
      // In this order, or the finished assignment would look open for a moment.
      if (leaves(message)) this.listener.onAssignments(reply, message);
      this.discard(message);
      if (action !== "unskip") return;
      // The skip may have replaced an unsent draft.
      if (assignment.draft) this.post({ assignment, action: "draft" });
      this.listener.onUnskipped(assignment);
    } catch (error) {
      if (!(error instanceof RequestError) || error.isTemporary) throw error;
      if (error.code === "stale_draft") return this.#resolveStaleDraft(message, error.reply);
      this.#refusals.set(message, error);
      this.#needsWork ||= leaves(message);
      this.listener.onRefused(message, error);
    }
  }

  /** @param {Message} message */
  #post({ assignment: { id, answer, draft_version }, action, body }) {
    const version = action === "submit" && !answer ? { draft_version } : {};
    return request("POST", `assignments/${id}/${action}`, {
      ...body,
      ...version,
      ...this.submitParams,
    });
  }

  /** @param {Assignment} assignment */
  async #putDraft(assignment) {
    const { id, draft, draft_version, unconfirmed = [] } = assignment;
    // If the response is lost, the hash distinguishes this page's draft from another tab's.
    assignment.unconfirmed = [...new Set([...unconfirmed, hashOf(draft)])];
    this.#store(assignment);
    this.#nextDraftAt = Date.now() + DRAFT_INTERVAL_MS;
    const sending = request("PUT", `assignments/${id}/draft`, { answer: draft, draft_version });
    const reply = await sending.catch((error) => {
      this.#nextDraftAt = 0;
      throw error;
    });
    Object.assign(assignment, { draft_version: reply.draft_version, unconfirmed: [] });
    this.#store(assignment);
    return reply;
  }

  /**
   * Handle a draft conflict: accept another tab's draft, or resend if the draft is ours.
   * @param {Message} message @param {Json} stored
   */
  #resolveStaleDraft(message, { draft, draft_version }) {
    const { assignment } = message;
    const own = [hashOf(assignment.draft), ...(assignment.unconfirmed ?? [])];
    Object.assign(assignment, { draft_version, unconfirmed: [] });
    if (own.includes(hashOf(draft))) return;
    this.listener.onNewerDraft?.(message, draft);
    this.discard(this.messages.get(assignment.id));
  }
}
