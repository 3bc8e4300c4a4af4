/** The seats that this person holds: one on screen, and the next with its picture ready. */

import { Outbox } from "./outbox.js";

/** @import { Letter } from "./outbox.js" */
/** @import { Assignment, Json } from "./types.js" */

/**
 * @typedef {object} Listener
 * @property {() => void} changed
 * @property {(feedback: Json, about: Assignment) => void} told
 * @property {(assignment: Assignment) => void} restored A skip has been undone.
 * @property {(letter: Letter) => void} outdated What the assignment showed has been revised.
 * @property {(letter: Letter, draft: Json | null) => void} superseded Another tab has saved this draft.
 */

export class Queue {
  /** @type {Assignment[]} */
  #held = [];
  /** @type {Json | null} The server's reply, with its `code` and `reason`, when it has no seat. */
  empty = null;
  /** How many answers the server has taken since the page opened. */
  answered = 0;
  guidelineVersion = 0;
  /** @type {Assignment | null} */
  current = null;

  /** @param {Listener} listener */
  constructor({ changed, told, restored, outdated, superseded }) {
    this.changed = changed;
    /** @type {Outbox} */
    this.outbox = new Outbox({
      changed,
      superseded,
      seats: (reply, letter) => {
        this.#hold(reply, letter);
        if (letter && reply.feedback) told(reply.feedback, letter.assignment);
      },
      restored: (assignment) => {
        this.#held = [assignment, ...this.#held.filter(({ id }) => id !== assignment.id)];
        restored(assignment);
      },
      refused: (letter, { code }) => {
        const { assignment } = letter;
        this.#held = this.#held.filter(({ id }) => id !== assignment.id);
        if (code !== "changed") return changed();
        this.outbox.discard(this.outbox.letters.get(assignment.id));
        outdated(letter);
        this.outbox.askForSeats();
      },
    });
  }

  /** The seats still to be answered, in order. */
  get open() {
    return this.#held.filter((assignment) => !this.outbox.isLeaving(assignment));
  }

  /** @param {Assignment} assignment */
  renew(assignment) {
    if (assignment.answer || this.outbox.letters.has(assignment.id)) return;
    this.outbox.post({ assignment, action: "renew" });
  }

  /** @param {Json} reply @param {Letter} [letter] */
  #hold(reply, letter) {
    /** @type {Assignment[]} */
    const given = [reply.assignment, reply.ahead].filter(Boolean);
    // The page's own copies have the newer drafts.
    const own = [...this.outbox.letters.values()].map(({ assignment }) => assignment);
    own.push(...this.#held, ...(this.current && !this.current.answer ? [this.current] : []));
    const shown = this.open.find((assignment) => assignment === this.current);
    this.#held = given.map((fresh) => own.find(({ id }) => id === fresh.id) ?? fresh);
    this.empty = given.length ? null : reply;
    this.guidelineVersion = given[0]?.guideline_version ?? this.guidelineVersion;
    if (letter?.action === "submit" && !letter.assignment.answer) this.answered++;
    if (shown && !given.some(({ id }) => id === shown.id)) {
      // Its lease lapsed while it waited. Take it up again, or learn now that it has gone.
      this.#held.unshift(shown);
      this.renew(shown);
    }
    this.changed();
  }
}
