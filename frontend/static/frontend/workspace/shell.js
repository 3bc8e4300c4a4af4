/** The workspace's controller for every stage: the open assignment, undo, submit, skip and flag. */

import { blurField, byId, dialogById, shortId } from "./dom.js";
import { Keys } from "./keyboard/shortcuts.js";
import { watchActivity } from "./server/activity.js";
import { Queue } from "./server/queue.js";
import { loadLocal, removeLocal, saveLocal } from "./server/storage.js";
import { History } from "./undo-history.js";
import { Crops } from "./viewer/crops.js";
import { Overlay } from "./viewer/overlay.js";
import { getPicture, preloadPictures } from "./viewer/picture-cache.js";
import { Viewer } from "./viewer/viewer.js";
import { askForFlag, askToDiscard, showRecent } from "./widgets/dialogs.js";
import { showEmptyScreen } from "./widgets/empty-screen.js";
import { showGuidelines, toggleGuidelines } from "./widgets/guidelines.js";
import { clearAlert, showAlert, showStatus } from "./widgets/save-status.js";
import { showToast } from "./widgets/toast.js";

/** @import { Message } from "./server/outbox.js" */
/** @import { Assignment, Json, Stage } from "./types.js" */

const RETRY_MS = 3000;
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
  /** The fixed part below it. */
  dock = byId("dock");
  #queue = new Queue({
    onChange: () => this.#refresh(),
    onFeedback: (feedback, about) => this.#stage.onFeedback?.(feedback, about),
    onUnskipped: (assignment) => this.#switchTo(assignment),
    onOutdated: (message) => this.#dropOutdated(message),
    onNewerDraft: (message, draft) => this.#loadNewerDraft(message, draft),
  });
  /** @type {Assignment[]} Skips that can be undone, the latest first. */
  #skipped = [];
  /** Whether the last action was a skip, which Undo then reverses. */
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
    const revision = loadLocal("revision");
    if (revision) this.#open(revision);
    this.#queue.outbox.requestWork();
  }

  /**
   * Replace the work and save it as a draft.
   * @param {Work} work
   * @param {string} [gesture] Changes with the same name, such as typing, are undone together.
   */
  change(work, gesture) {
    this.#justSkipped = false;
    this.#history.push(work, gesture);
    this.#save();
  }

  /** Submit an answer, by default the stage's, and open the next image. @param {Json} [explicit] */
  submit(explicit) {
    const { current } = this.#queue;
    if (!current || !this.viewer.picture.length) return;
    if (!this.viewer.hasBeenSeen) return showToast(gettext("Enlarge the window to see the image."));
    if (this.overlay.hasUnfinishedPolygon) {
      return showToast(gettext("Close the polygon with Enter, or cancel it with Esc."));
    }
    const outcome = explicit ?? this.#stage.finish();
    if (!outcome || this.keys.isDouble) return;
    const seconds = Math.min(Math.round((current.seconds ?? 0) * 10) / 10, DAY);
    this.#leave("submit", { ...outcome, seconds });
    const answer = this.#stage.summarise(outcome.answer);
    showToast(interpolate(gettext("Submitted: %(answer)s"), { answer }, true), "quiet");
  }

  #save() {
    const { current: assignment, outbox } = this.#queue;
    if (!assignment) return;
    assignment.draft = this.#stage.draft();
    this.#stage.render();
    // The server keeps no draft of a revision.
    if (assignment.answer) saveLocal("revision", assignment);
    else outbox.post({ assignment, action: "draft" });
    this.#refresh();
  }

  /** @param {"submit" | "skip" | "flag"} action @param {Json} body */
  #leave(action, body) {
    const { current: assignment, outbox } = this.#queue;
    if (!assignment) return;
    const history = this.#history;
    const { confirm, cancel } = outbox.defer({ assignment, action, body });
    clearAlert(assignment.item);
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
    if (this.#queue.current?.answer) return this.#confirmDiscard(() => this.#close());
    this.#leave("skip", {});
    showToast(gettext("Skipped. Undo brings it back."), "quiet");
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

  /**
   * Run an action that closes the image. Ask first if it would lose an unsent revision.
   * @param {() => void} run
   */
  #confirmDiscard(run) {
    if (this.#hasUnsentRevision) askToDiscard(run);
    else run();
  }

  /** @param {Assignment} assignment */
  #switchTo(assignment) {
    this.#confirmDiscard(() => this.#open(assignment));
  }

  /**
   * Close an image whose answers or gold were revised while it was open.
   * @param {Message} message
   */
  #dropOutdated({ assignment, action }) {
    const title =
      action === "submit"
        ? gettext("Your answer for %(name)s does not count.")
        : gettext("Your work on %(name)s cannot go on.");
    const cause = gettext(
      "Somebody revised an answer that you were shown. If the image still needs you, you get it again with the change.",
    );
    showAlert(assignment.item, title, cause);
    if (this.#queue.current?.id === assignment.id) this.#close();
  }

  /**
   * Show another tab's draft, and keep this tab's as an undo step.
   * @param {Message} message @param {Json | null} draft
   */
  #loadNewerDraft({ assignment }, draft) {
    const own = assignment.draft;
    assignment.draft = draft;
    const title = gettext("Another tab has saved newer work on %(name)s.");
    showAlert(
      assignment.item,
      title,
      gettext("This tab now shows it. Undo brings back what was here."),
    );
    this.#confirmDiscard(() => {
      const history = new History(this.#stage.open(assignment, own));
      history.push(this.#stage.open(assignment, draft));
      this.#open(assignment, history);
    });
  }

  #close() {
    const queue = this.#queue;
    if (queue.current?.answer) removeLocal("revision");
    blurField();
    queue.current = null;
    this.viewer.show(this.viewer.item, []);
    this.overlay.clear();
    this.#refresh();
  }

  /**
   * @param {Assignment} assignment @param {History<Work>} [history] The undo history to restore.
   */
  #open(assignment, history) {
    if (this.#queue.current?.answer) removeLocal("revision");
    this.#queue.current = assignment;
    if (this.#hasUnsentRevision) saveLocal("revision", assignment);
    const { item, draft, answer } = assignment;
    blurField();
    this.overlay.clear();
    this.viewer.show(item, []);
    const work = this.#stage.open(assignment, draft ?? answer ?? null);
    this.#history = history ?? new History(work);
    this.panel.scrollTop = 0;
    this.#stage.render();
    byId("name").textContent = shortId(item);
    byId("size").textContent = `${item.width} × ${item.height}`;
    byId("unloaded").hidden = true;
    this.#showPicture(assignment);
    this.#refresh();
  }

  /** @param {Assignment} assignment */
  async #showPicture(assignment) {
    const stillOpen = () => this.#queue.current === assignment;
    const picture = stillOpen() && (await getPicture(assignment.item));
    if (!stillOpen()) return;
    byId("unloaded").hidden = Boolean(picture);
    if (picture) {
      this.viewer.show(assignment.item, picture);
      this.#startClock(assignment);
      this.#refresh();
    } else setTimeout(() => this.#showPicture(assignment), RETRY_MS);
  }

  #refresh() {
    const queue = this.#queue;
    const { current, open, empty, outbox } = queue;
    if (!current && open[0]) return this.#open(open[0]);
    const blocked = outbox.error?.isTemporary === false && outbox.error.message;
    const reason = blocked || (!outbox.waiting.length && empty?.reason);
    let state = reason ? "empty" : "waiting";
    if (current) state = this.viewer.picture.length ? "ready" : "loading";
    Object.assign(document.body.dataset, { state, code: blocked ? "" : (empty?.code ?? "") });
    document.body.classList.toggle("revising", Boolean(current?.answer));
    byId("reason").textContent = reason || "";
    byId("work").inert = !current;
    showEmptyScreen(blocked ? null : empty);
    const { past, future } = this.#history;
    byId("undo").toggleAttribute("disabled", !(this.#justSkipped || (current && past.length)));
    byId("redo").toggleAttribute("disabled", !(current && future.length));
    showStatus(queue, (assignment) => this.#switchTo(assignment));
    const wanted = [...(current ? [current] : []), ...open].map(({ item }) => item);
    // Preload only after the current picture has loaded, so that it gets all the bandwidth.
    if (!outbox.error && state !== "loading") preloadPictures(wanted);
    if (!outbox.error) showGuidelines(queue.guidelineVersion);
  }

  #bindKeys() {
    const queue = this.#queue;
    const { outbox } = queue;
    const revising = () => Boolean(queue.current?.answer);
    /** @param {"past" | "future"} toward */
    const step = (toward) => () => {
      if (this.#history.step(toward)) this.#save();
    };
    const submit = () => (queue.current ? this.submit() : outbox.requestWork());
    this.keys.hasImage = () => Boolean(queue.current);
    this.keys.typingGuard.checkpoint = () => {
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
          showRecent(outbox, this.#skipped, this.#stage.summarise, (recent) =>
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
        run: step("past"),
      },
      {
        keys: ["Ctrl+Shift+Z", "Ctrl+Y"],
        title: gettext("Redo"),
        ...anywhere,
        run: step("future"),
      },
      { keys: ["Escape"], title: gettext("Leave the field"), typing: true, run: blurField },
    ]);
  }
}
