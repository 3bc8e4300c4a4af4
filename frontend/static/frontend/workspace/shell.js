/** What every stage shares: which assignment is on screen, its history, and the ways to leave it. */

import { watchActivity } from "./activity.js";
import { Crops } from "./crops.js";
import { askForFlag, askToDiscard, offerRecent } from "./dialogs.js";
import { byId, dialogById, leaveField, shortId } from "./dom.js";
import { showEntryResult } from "./entry-result.js";
import { showGuidelines, toggleGuidelines } from "./guidelines.js";
import { History } from "./history.js";
import { Keys } from "./keys.js";
import { Overlay } from "./overlay.js";
import { keepPictures, pictureOf } from "./pictures.js";
import { Queue } from "./queue.js";
import { clearMessage, inform, showStatus } from "./status.js";
import { forget, recall, remember } from "./storage.js";
import { say } from "./toast.js";
import { Viewer } from "./viewer.js";

/** @import { Letter } from "./outbox.js" */
/** @import { Assignment, Json, Stage } from "./types.js" */

const RETRY = 3000;
const MAX_SKIPPED = 9;
const DAY = 24 * 60 * 60;

/** @template Work */
export class Shell {
  keys = new Keys();
  viewer = new Viewer(this.keys);
  overlay = new Overlay(this.viewer, this.keys);
  crops = new Crops(this.viewer);
  /** The side panel's scrolling part. */
  panel = byId("panel");
  /** Under it, and always in view. */
  dock = byId("dock");
  #queue = new Queue({
    changed: () => this.#refresh(),
    told: (feedback, about) => this.#stage.told?.(feedback, about),
    restored: (assignment) => this.#switchTo(assignment),
    outdated: (letter) => this.#dropOutdated(letter),
    superseded: (letter, draft) => this.#loadNewerDraft(letter, draft),
  });
  /** @type {Assignment[]} Skips that can be undone, the latest first. */
  #skipped = [];
  /** Whether the last thing done was a skip, so that Undo brings that image back. */
  #justSkipped = false;
  #startClock = watchActivity(this.#queue);
  #history = new History(/** @type {Work} */ (null));
  #stage = /** @type {Stage<Work>} */ ({});

  get work() {
    return this.#history.present;
  }

  get #hasUnsentRevision() {
    return Boolean(this.#queue.current?.answer && this.#queue.current.draft);
  }

  /** @param {(shell: Shell<Work>) => Stage<Work> | Promise<Stage<Work>>} createStage */
  async start(createStage) {
    this.#bindKeys();
    addEventListener("beforeunload", (event) => {
      if (this.#hasUnsentRevision) event.preventDefault();
    });
    this.#stage = await createStage(this);
    const revision = recall("revision");
    if (revision) this.#open(revision);
    this.#queue.outbox.askForSeats();
  }

  /**
   * Make this the work, and save it.
   * @param {Work} work
   * @param {string} [gesture] Names a run of changes, such as typing, that one undo takes back.
   */
  change(work, gesture) {
    this.#justSkipped = false;
    this.#history.push(work, gesture);
    this.#save();
  }

  /** Send an answer, by default the stage's finished one, and move on. @param {Json} [given] */
  submit(given) {
    const { current } = this.#queue;
    if (!current || !this.viewer.picture.length) return;
    if (!this.viewer.hasBeenSeen) return say(gettext("Enlarge the window to see the image."));
    if (this.overlay.hasUnfinishedPolygon) {
      return say(gettext("Close the polygon with Enter, or cancel it with Esc."));
    }
    const outcome = given ?? this.#stage.finish();
    if (!outcome || this.keys.isDouble) return;
    const seconds = Math.min(Math.round((current.seconds ?? 0) * 10) / 10, DAY);
    this.#leave("submit", { ...outcome, seconds });
    const answer = this.#stage.summarise(outcome.answer);
    say(interpolate(gettext("Submitted: %(answer)s"), { answer }, true), "quiet");
  }

  #save() {
    const { current: assignment, outbox } = this.#queue;
    if (!assignment) return;
    assignment.draft = this.#stage.draft();
    this.#stage.render();
    // The server keeps no draft of a revision.
    if (assignment.answer) remember("revision", assignment);
    else outbox.post({ assignment, action: "draft" });
    this.#refresh();
  }

  /** @param {"submit" | "skip" | "flag"} action @param {Json} body */
  #leave(action, body) {
    const { current: assignment, outbox } = this.#queue;
    if (!assignment) return;
    const history = this.#history;
    const { confirm, cancel } = outbox.defer({ assignment, action, body });
    clearMessage(assignment.item);
    this.#justSkipped = action === "skip";
    if (this.#justSkipped) this.#skipped = [assignment, ...this.#skipped].slice(0, MAX_SKIPPED);
    this.#close();
    this.keys.leave({
      confirm,
      cancel: () => {
        this.#forgetSkip(assignment);
        cancel();
        this.#open(assignment, history);
      },
    });
  }

  #skip() {
    if (this.#queue.current?.answer) return this.#afterAsking(() => this.#close());
    this.#leave("skip", {});
    say(gettext("Skipped. Undo brings it back."), "quiet");
  }

  /** @param {Assignment} assignment */
  #forgetSkip(assignment) {
    this.#skipped = this.#skipped.filter((other) => other !== assignment);
    this.#justSkipped = false;
  }

  /** @param {Assignment} assignment */
  #unskip(assignment) {
    this.#forgetSkip(assignment);
    this.#queue.outbox.post({ assignment, action: "unskip" });
  }

  /** Run something that closes the image, after asking if that loses an unsent revision. @param {() => void} run */
  #afterAsking(run) {
    if (this.#hasUnsentRevision) askToDiscard(run);
    else run();
  }

  /** @param {Assignment} assignment */
  #switchTo(assignment) {
    this.#afterAsking(() => this.#open(assignment));
  }

  /** Close an image whose answers or gold were revised while it was open. @param {Letter} letter */
  #dropOutdated({ assignment, action }) {
    const title =
      action === "submit"
        ? gettext("Your answer for %(name)s does not count.")
        : gettext("Your work on %(name)s cannot go on.");
    const cause = gettext(
      "Somebody revised an answer that you were shown. If the image still needs you, you get it again with the change.",
    );
    inform(assignment.item, title, cause);
    if (this.#queue.current?.id === assignment.id) this.#close();
  }

  /** Show another tab's draft, with this tab's own one step back in the history. @param {Letter} letter @param {Json | null} draft */
  #loadNewerDraft({ assignment }, draft) {
    const own = assignment.draft;
    assignment.draft = draft;
    const title = gettext("Another tab has saved newer work on %(name)s.");
    inform(
      assignment.item,
      title,
      gettext("This tab now shows it. Undo brings back what was here."),
    );
    this.#afterAsking(() => {
      const history = new History(this.#stage.open(assignment, own));
      history.push(this.#stage.open(assignment, draft));
      this.#open(assignment, history);
    });
  }

  #close() {
    const queue = this.#queue;
    if (queue.current?.answer) forget("revision");
    leaveField();
    queue.current = null;
    this.viewer.show(this.viewer.item, []);
    this.overlay.clear();
    this.#refresh();
  }

  /** @param {Assignment} assignment @param {History<Work>} [history] To go on with. */
  #open(assignment, history) {
    if (this.#queue.current?.answer) forget("revision");
    this.#queue.current = assignment;
    if (this.#hasUnsentRevision) remember("revision", assignment);
    const { item, draft, answer } = assignment;
    leaveField();
    this.overlay.clear();
    this.viewer.show(item, []);
    const work = this.#stage.open(assignment, draft ?? answer ?? null);
    this.#history = history ?? new History(work);
    this.#stage.render();
    this.panel.scrollTop = 0;
    byId("name").textContent = shortId(item);
    byId("size").textContent = `${item.width} × ${item.height}`;
    byId("unloaded").hidden = true;
    this.#showPicture(assignment);
    this.#refresh();
  }

  /** @param {Assignment} assignment */
  async #showPicture(assignment) {
    const stillOpen = () => this.#queue.current === assignment;
    const picture = stillOpen() && (await pictureOf(assignment.item));
    if (!stillOpen()) return;
    byId("unloaded").hidden = Boolean(picture);
    if (picture) {
      this.viewer.show(assignment.item, picture);
      this.#startClock(assignment);
      this.#refresh();
    } else setTimeout(() => this.#showPicture(assignment), RETRY);
  }

  #refresh() {
    const queue = this.#queue;
    const { current, open, empty, outbox } = queue;
    if (!current && open[0]) return this.#open(open[0]);
    const barred = outbox.trouble?.passing === false && outbox.trouble.message;
    const reason = barred || (!outbox.waiting.length && empty?.reason);
    let state = reason ? "empty" : "waiting";
    if (current) state = this.viewer.picture.length ? "ready" : "loading";
    Object.assign(document.body.dataset, { state, code: barred ? "" : (empty?.code ?? "") });
    document.body.classList.toggle("revising", Boolean(current?.answer));
    byId("reason").textContent = reason || "";
    byId("work").inert = !current;
    showEntryResult(barred ? undefined : empty?.result);
    const { past, future } = this.#history;
    byId("undo").toggleAttribute("disabled", !(this.#justSkipped || (current && past.length)));
    byId("redo").toggleAttribute("disabled", !(current && future.length));
    showStatus(queue, (assignment) => this.#switchTo(assignment));
    const wanted = [...(current ? [current] : []), ...open].map(({ item }) => item);
    // The picture that is awaited has the network to itself.
    if (!outbox.trouble && state !== "loading") keepPictures(wanted);
    if (!outbox.trouble) showGuidelines(queue.guidelineVersion);
  }

  #bindKeys() {
    const queue = this.#queue;
    const { outbox } = queue;
    const revising = () => Boolean(queue.current?.answer);
    /** @param {"past" | "future"} toward */
    const travel = (toward) => () => {
      if (this.#history.travel(toward)) this.#save();
    };
    const submit = () => (queue.current ? this.submit() : outbox.askForSeats());
    this.keys.awake = () => Boolean(queue.current);
    this.keys.words.checkpoint = () => {
      const [assignment, work] = [queue.current, this.work];
      return () => {
        if (assignment && queue.current === assignment && this.work !== work) this.change(work);
      };
    };
    this.keys.add(gettext("Answering"), [
      { keys: ["Enter"], title: gettext("Submit"), always: true, run: submit },
      { keys: ["Ctrl+Enter"], title: gettext("Submit while typing"), typing: true, run: submit },
      {
        keys: ["Shift+S"],
        title: gettext("Skip"),
        leaves: true,
        run: () => this.#skip(),
      },
      {
        keys: ["Shift+F"],
        title: gettext("Flag it for the lead"),
        run: () => !revising() && askForFlag((body) => this.#leave("flag", body)),
      },
      {
        keys: ["R"],
        title: gettext("Reopen a recent answer"),
        always: true,
        run: () =>
          offerRecent(outbox, this.#skipped, this.#stage.summarise, (recent) =>
            recent.answer ? this.#switchTo(recent) : this.#unskip(recent),
          ),
      },
      { keys: ["G"], title: gettext("Guidelines"), run: toggleGuidelines },
      { keys: ["?"], always: true, run: () => dialogById("help").showModal() },
    ]);
    const anywhere = { typing: true, repeats: true };
    this.keys.add(gettext("Editing"), [
      {
        keys: ["Ctrl+Z"],
        ...anywhere,
        always: true,
        run: () => this.#justSkipped && this.#skipped[0] && this.#unskip(this.#skipped[0]),
      },
      {
        keys: ["Ctrl+Z"],
        title: gettext("Undo a change or a skip"),
        ...anywhere,
        run: travel("past"),
      },
      {
        keys: ["Ctrl+Shift+Z", "Ctrl+Y"],
        title: gettext("Redo"),
        ...anywhere,
        run: travel("future"),
      },
      { keys: ["Escape"], title: gettext("Leave the field"), typing: true, run: leaveField },
    ]);
  }
}
