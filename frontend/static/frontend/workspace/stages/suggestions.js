/**
 * Checking a model's suggestion. Its parts are entries that are `pending` until they are confirmed.
 *
 * No letter confirms or removes one. A draft lists the pending parts by position, so it never holds
 * suggested text.
 */

import { blurField, byId, config, h, keyButton } from "../dom.js";
import { withEntry, without } from "../editors/load-editor.js";
import { mostlyOverlap } from "../geometry/boxes.js";
import { cornersOf, meanOf, signedDistance, withOutline } from "../geometry/polygons.js";
import { keyName } from "../keyboard/shortcuts.js";
import { showToast } from "../widgets/toast.js";

/** @import { Assignment, Editor, EditorHost, Entry, Json, Outline } from "../types.js" */

const PREFIX = "suggested-";
/** Milliseconds. Some people type ### for one unreadable region. */
const REPEATED_MARK = 400;
const BREAK_IN_CJK =
  /(?<=[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}])\n(?=[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}])/gu;

/** Join the pieces of one word or line. @param {string[]} texts */
const joinTexts = (texts) =>
  config.project.unit === "word"
    ? texts.join("")
    : texts.join("\n").replace(BREAK_IN_CJK, "").replaceAll("\n", " ");

/** Return an entry's positions in the suggestion: several, if it joins them. @param {Entry<any>} entry */
const positionsOf = ({ id }) => id.slice(PREFIX.length).split("-").map(Number);

/**
 * Return whether a new shape is around a suggestion, or a closer outline of it.
 * @param {Outline} drawn @param {Outline} suggested
 */
function covers(drawn, suggested) {
  // The boxes of neighbouring slanted lines overlap, although their polygons do not.
  /** @param {Outline} a @param {Outline} b */
  const isCentredIn = (a, b) => signedDistance(meanOf(cornersOf(a)), cornersOf(b)) > 0;
  const isOnIt = !drawn.polygon || isCentredIn(suggested, drawn) || isCentredIn(drawn, suggested);
  return isOnIt && mostlyOverlap(drawn.box, suggested.box);
}

export class Suggestions {
  #title = h("strong", { id: "suggested" });
  #confirm = keyButton("Tab", gettext("Confirm"));
  #remove = keyButton("Delete", gettext("Remove"), "quiet");
  #edit = keyButton("Enter", gettext("Edit"), "quiet");
  element = h("div", { className: "suggesting", hidden: true });
  /** @type {Entry<unknown>[] | undefined} */
  #warnedAbout;
  #markedAt = -Infinity;

  /** @param {EditorHost<any>} host @param {Editor<any>} editor */
  constructor(host, editor) {
    this.host = host;
    this.editor = editor;
    this.element.append(this.#title, h("p", {}, this.#confirm, this.#edit, this.#remove));
    /** @param {(entry: Entry<any>) => unknown} run */
    const ifCurrent = (run) => () => {
      const current = this.#current;
      return Boolean(current) && (host.shell.keys.isDouble || (current && run(current)));
    };
    host.shell.keys.add(gettext("Suggestions"), [
      {
        keys: ["Tab"],
        title: gettext("Confirm, and go to the next"),
        typing: true,
        guarded: () => Boolean(this.#current),
        run: ifCurrent((entry) => !this.#isFocusElsewhere && this.#accept(entry)),
      },
      { keys: ["Tab"], run: () => this.#resume() },
      {
        keys: ["Delete", "Backspace"],
        title: gettext("Remove, and go to the next"),
        guarded: () => Boolean(this.#current),
        run: ifCurrent(({ id }) => this.#advance(without(host.entries(), id), id)),
      },
      {
        keys: ["Enter"],
        title: editor.select && gettext("Retype the text"),
        guarded: () => Boolean(editor.select && this.#current),
        run: ifCurrent((entry) => Boolean(editor.select) && this.#retype(entry)),
      },
      // The rest of a word that starts with D would go into the suggestion's text.
      {
        keys: ["D"],
        run: ifCurrent(
          () => Boolean(editor.select) && showToast(gettext("Press Enter to edit a suggestion.")),
        ),
      },
    ]);
    if (editor.select) {
      host.shell.keys.add(gettext("Suggestions"), [
        {
          keys: ["#"],
          title: gettext("Confirm as unreadable, and go to the next"),
          guarded: () => Boolean(this.#current),
          run: () => this.#isMarkRepeated() || this.#acceptUnreadable(),
        },
        { keys: ["Ctrl+U"], typing: true, run: () => this.#acceptUnreadable() },
      ]);
    }
    this.#edit.hidden = !editor.select;
    editor.element.addEventListener(
      "keydown",
      (event) => {
        const current = this.#current;
        const isEnter = keyName(event) === "Enter" && event.target instanceof HTMLInputElement;
        if (!(isEnter && current && editor.select)) return;
        event.preventDefault();
        this.#accept(current);
      },
      { capture: true },
    );
  }

  get #pending() {
    return this.host.entries().filter(({ pending }) => pending);
  }

  /** The suggestion that the keys act on: the selected one or, among labels, the first. */
  get #current() {
    const id = this.editor.selectedId?.();
    return this.#pending.find((entry) => id === undefined || entry.id === id);
  }

  /** Whether Tab should move the focus as usual. */
  get #isFocusElsewhere() {
    const focused = document.activeElement;
    return focused !== document.body && !focused?.closest(".rows");
  }

  /**
   * Return the parts of a suggestion that still wait, without those that `own` has already.
   * @param {Assignment} assignment @param {Json | null} draft @param {Entry<any>[]} own
   */
  open(assignment, draft, own) {
    const { editor } = this;
    const waiting = Array.isArray(draft?.unconfirmed) ? draft.unconfirmed : undefined;
    /** @type {unknown[]} */
    const parts = assignment.answer ? [] : (assignment.suggestion?.[config.field] ?? []);
    return parts.flatMap((raw, index) => {
      const part = editor.parse(raw);
      const isTaken = () =>
        own.some((entry) => editor.isVersionOf?.(entry.part, part) ?? entry.part === part);
      const waits = part && (waiting ? waiting.includes(index) : !isTaken());
      return waits ? [{ id: PREFIX + index, part, pending: true }] : [];
    });
  }

  /** Return the positions of the pending parts, for the draft. */
  get unconfirmed() {
    return this.#pending.flatMap(positionsOf);
  }

  selectFirst() {
    const [first] = this.#pending;
    if (first) this.editor.select?.(first.id);
  }

  render() {
    const [count, current] = [this.#pending.length, this.#current];
    this.element.hidden = !count;
    const label = current && !this.editor.select && this.editor.summarise(current.part);
    this.#title.textContent = label
      ? interpolate(gettext("Suggested: %(label)s"), { label }, true)
      : interpolate(gettext("Suggestions to check: %(count)s"), { count }, true);
    this.#confirm.firstChild?.replaceWith(current ? gettext("Confirm") : gettext("Next"));
    this.#remove.disabled = this.#edit.disabled = !current;
    const submit = byId("submit");
    submit.dataset.key = current && this.editor.select ? "Ctrl+Enter" : "Enter";
  }

  /** Return whether to submit. The first attempt only warns of the parts that it leaves out. */
  mayLeaveOut() {
    const count = this.#pending.length;
    if (!count || this.#warnedAbout === this.host.entries()) return true;
    this.#warnedAbout = this.host.entries();
    const warning = gettext(
      "Suggestions not confirmed: %(count)s. Submit again to leave them out.",
    );
    showToast(interpolate(warning, { count }, true));
    return false;
  }

  /**
   * Join the suggestions that a new shape covers into one with that shape, which still waits for
   * confirmation. Return whether there were any.
   * @param {Outline} outline
   */
  redraw(outline) {
    const covered = this.#pending.filter(({ part }) => covers(outline, part));
    const [first, ...others] = covered;
    if (!first) return false;
    const text = joinTexts(covered.map(({ part }) => part.text));
    const id = PREFIX + covered.flatMap(positionsOf).join("-");
    const joined = { ...first, id, part: withOutline({ ...first.part, text }, outline) };
    const entries = this.host.entries().filter((entry) => !others.includes(entry));
    this.host.change(entries.map((entry) => (entry === first ? joined : entry)));
    this.#retype(joined);
    return true;
  }

  /** Go back to the suggestions, as after drawing a box. */
  #resume() {
    if (!this.#pending.length || this.#isFocusElsewhere) return false;
    this.selectFirst();
  }

  /** @param {Entry<any>} entry */
  #retype({ id }) {
    this.editor.edit(id);
    if (document.activeElement instanceof HTMLInputElement) document.activeElement.select();
  }

  /** @param {Entry<any>} entry */
  #accept({ id, part }) {
    const { editor, host } = this;
    if (!host.shell.viewer.picture.length) return;
    const ownId = editor.identify?.(part) ?? id;
    const others = ownId === id ? host.entries() : without(host.entries(), id);
    this.#advance(withEntry(others, { id: ownId, part }), id);
    if (editor.single) host.shell.submit();
  }

  /** Return whether the key # has just confirmed a suggestion. */
  #isMarkRepeated() {
    const isRepeated = performance.now() - this.#markedAt < REPEATED_MARK;
    if (isRepeated) this.#markedAt = performance.now();
    return isRepeated;
  }

  #acceptUnreadable() {
    const current = this.#current;
    if (!current || current.part.ignored) return false;
    this.#accept({ ...current, part: { ...current.part, ignored: true } });
    this.#markedAt = performance.now();
  }

  /** Save the entries, and select the next suggestion. @param {Entry<any>[]} entries @param {string} id */
  #advance(entries, id) {
    const pending = this.#pending;
    const index = pending.findIndex((entry) => entry.id === id);
    const next = pending[index + 1] ?? (index ? pending[0] : undefined);
    this.#markedAt = -Infinity;
    blurField();
    this.host.change(entries);
    if (next) this.editor.select?.(next.id);
  }
}
