/** The user's assignments: the one on screen, and the next, whose picture is preloaded. */

import { Outbox } from "./outbox.js";

/** @import { Message } from "./outbox.js" */
/** @import { Assignment, Json } from "../types.js" */

/**
 * @typedef {object} Listener
 * @property {() => void} onChange
 * @property {(feedback: Json, about: Assignment) => void} onFeedback
 * @property {(assignment: Assignment) => void} onUnskipped
 * @property {(message: Message) => void} onOutdated What the assignment showed has been revised.
 * @property {(message: Message, draft: Json | null) => void} onNewerDraft Another tab saved this draft.
 */

export class Queue {
  /** @type {Assignment[]} */
  #held = [];
  /** @type {Json | null} The server's `code` and `reason`, when it has no work to give. */
  empty = null;
  /** How many answers the server has accepted since the page opened. */
  answered = 0;
  guidelineVersion = 0;
  /** @type {Assignment | null} */
  current = null;

  /** @param {Listener} listener */
  constructor({ onChange, onFeedback, onUnskipped, onOutdated, onNewerDraft }) {
    this.onChange = onChange;
    /** @type {Outbox} */
    this.outbox = new Outbox({
      onChange,
      onNewerDraft,
      onAssignments: (reply, message) => {
        this.#hold(reply, message);
        if (message && reply.feedback) onFeedback(reply.feedback, message.assignment);
      },
      onUnskipped: (assignment) => {
        this.#held = [assignment, ...this.#held.filter(({ id }) => id !== assignment.id)];
        onUnskipped(assignment);
      },
      onRefused: (message, { code }) => {
        const { assignment } = message;
        this.#held = this.#held.filter(({ id }) => id !== assignment.id);
        if (code !== "changed") return onChange();
        this.outbox.discard(this.outbox.messages.get(assignment.id));
        onOutdated(message);
        this.outbox.requestWork();
      },
    });
  }

  /** The assignments still to be answered, in order. */
  get open() {
    return this.#held.filter((assignment) => !this.outbox.isLeaving(assignment));
  }

  /** @param {Assignment} assignment */
  renew(assignment) {
    if (assignment.answer || this.outbox.messages.has(assignment.id)) return;
    this.outbox.post({ assignment, action: "renew" });
  }

  /**
   * Replace the held assignments with those in a response.
   * @param {Json} reply @param {Message} [message]
   */
  #hold(reply, message) {
    /** @type {Assignment[]} */
    const received = [reply.assignment, reply.ahead].filter(Boolean);
    // The page's own copies have the newer drafts.
    const own = [...this.outbox.messages.values()].map(({ assignment }) => assignment);
    own.push(...this.#held, ...(this.current && !this.current.answer ? [this.current] : []));
    const shown = this.open.find((assignment) => assignment === this.current);
    this.#held = received.map((fresh) => own.find(({ id }) => id === fresh.id) ?? fresh);
    this.empty = received.length ? null : reply;
    this.guidelineVersion = received[0]?.guideline_version ?? this.guidelineVersion;
    if (message?.action === "submit" && !message.assignment.answer) this.answered++;
    if (shown && !received.some(({ id }) => id === shown.id)) {
      // Its lease expired while it was open. Renew it, or learn now that it is lost.
      this.#held.unshift(shown);
      this.renew(shown);
    }
    this.onChange();
  }
}
