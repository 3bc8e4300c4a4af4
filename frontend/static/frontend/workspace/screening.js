/** The screening page: a grid in which one key keeps or rejects the current image. */

import "./widgets/dialogs.js";
import { blurField, byId, config, dialogById, h, shortId } from "./dom.js";
import { ARROWS, directionOf, Keys } from "./keyboard/shortcuts.js";
import { timeInputs } from "./server/activity.js";
import { Outbox } from "./server/outbox.js";
import { showEmptyScreen } from "./widgets/empty-screen.js";
import { showGuidelines, toggleGuidelines } from "./widgets/guidelines.js";
import { labelOf, Palette } from "./widgets/label-palette.js";
import { showStatus } from "./widgets/save-status.js";
import { showToast } from "./widgets/toast.js";

/** @import { Message } from "./server/outbox.js" */
/** @import { Assignment, Json } from "./types.js" */

/**
 * @typedef {object} Tile
 * @property {Assignment} assignment
 * @property {HTMLElement} element
 * @property {"open" | "kept" | "rejected" | "skipped" | "refused"} state
 * @property {string} caption Its state, as text.
 * @property {Json} [verdict] As it was last sent, with its language.
 * @property {string} [language] The language menu's value for it, once it has a verdict.
 * @property {number} [seconds] The active time on it since its last verdict was sent.
 */

const COLUMNS = 5;
const PAGE = 20;
/** Shorter than elsewhere, since users press keys in quick sequence here. */
const WORD_PAUSE = 400;

/** @type {Tile[]} Every candidate since the page opened, so that a verdict can be changed. */
const tiles = [];
let cursor = 0;
let answered = 0;
let isExhausted = false;
/** @type {Json | null} Why the server has no more images. */
let empty = null;
/** The language for images that have no verdict yet. */
let nextLanguage = "";
/** @type {Tile[]} */
const skipped = [];

const keys = new Keys(WORD_PAUSE);
const language = /** @type {HTMLSelectElement} */ (byId("language"));
const preview = /** @type {HTMLAnchorElement} */ (byId("preview"));
const reasons = [...byId("reasons").querySelectorAll("button")];
const outbox = new Outbox({ onChange: render, onAssignments, onRefused, onUnskipped }, 2 * PAGE);
const isOpen = (/** @type {Tile} */ { state }) => state === "open";

timeInputs((seconds) => {
  const tile = tiles[cursor];
  if (tile) tile.seconds = (tile.seconds ?? 0) + seconds;
})();

/** @param {Json} reply @param {Message} [message] */
function onAssignments(reply, message) {
  if (message) return;
  /** @type {Assignment[]} */
  const assignments = reply.assignments ?? [];
  isExhausted = assignments.length < 2 * PAGE;
  empty = assignments.length ? null : reply;
  for (const assignment of assignments) {
    if (!tiles.some((tile) => tile.assignment.id === assignment.id)) addTile(assignment);
  }
  showGuidelines(assignments[0]?.guideline_version ?? 0);
}

/** @param {Assignment} assignment */
function addTile(assignment) {
  const index = tiles.length;
  const element = h(
    "li",
    { onclick: () => moveTo(index) },
    h("img", { src: assignment.thumbnail_url, alt: shortId(assignment.item) }),
    assignment.lookalike ? h("span", { className: "chip warn" }, gettext("Near-duplicate")) : "",
    h("strong"),
  );
  tiles.push({ assignment, element, state: "open", caption: "" });
}

/** @param {number} index */
function moveTo(index) {
  if (tiles[index]) cursor = index;
  render();
}

/** @param {Assignment} assignment */
const tileOf = ({ id }) => tiles.find(({ assignment }) => assignment.id === id);

/** @param {Tile} tile @param {Pick<Tile, "state" | "caption" | "verdict">} outcome */
function mark(tile, { state, caption, verdict }) {
  answered += Number(Boolean(verdict)) - Number(Boolean(tile.verdict));
  Object.assign(tile, { state, caption, verdict });
  tile.element.dataset.state = state;
  tile.element.lastChild?.replaceWith(h("strong", {}, caption));
}

/** Mark the tile, which must not show a verdict that the server lacks. @param {Message} message */
function onRefused({ assignment, action }) {
  const tile = action === "unskip" ? undefined : tileOf(assignment);
  if (tile) mark(tile, { ...tile, state: "refused", caption: `! ${gettext("Not accepted")}` });
  render();
}

/** @param {Assignment} assignment */
function onUnskipped(assignment) {
  const tile = tileOf(assignment);
  if (!tile) return;
  mark(tile, { state: "open", caption: "" });
  moveTo(tiles.indexOf(tile));
}

function undoSkip() {
  const tile = skipped.pop();
  if (tile) outbox.post({ assignment: tile.assignment, action: "unskip" });
}

/**
 * Return the message for a tile's verdict or skip. After an `earlier` verdict, it is a revision.
 * @param {Tile} tile @param {Json} [earlier] @returns {Message}
 */
const messageFor = ({ assignment, verdict, seconds = 0 }, earlier) =>
  verdict
    ? {
        assignment: { ...assignment, answer: earlier },
        action: "submit",
        body: { answer: verdict, seconds: Math.round(seconds * 10) / 10 },
      }
    : { assignment, action: "skip" };

/** @param {Tile["state"]} state @param {string} caption @param {Json} [verdict] */
function decide(state, caption, verdict) {
  const [index, tile] = [cursor, tiles[cursor]];
  if (!tile || tile.state === "skipped" || (!verdict && !isOpen(tile))) return;
  const before = { ...tile };
  tile.language = languageOf(tile);
  const tag = tile.verdict?.language ?? nextLanguage;
  mark(tile, { state, caption, verdict: verdict && { ...verdict, language: tag } });
  const later = tiles.findIndex((other, index) => index > cursor && isOpen(other));
  cursor = [later, tiles.findIndex(isOpen), tiles.length].find((index) => index >= 0) ?? 0;
  if (!verdict) {
    skipped.push(tile);
    showToast(gettext("Skipped. Undo brings it back."), "quiet");
  }

  const { confirm, cancel } = outbox.defer(messageFor(tile, before.verdict));
  keys.leave({
    confirm() {
      confirm();
      if (verdict) tile.seconds = 0;
      const left = tiles.filter(isOpen).length;
      if (!left || (left <= PAGE && !isExhausted)) outbox.requestWork();
    },
    cancel() {
      if (!verdict) skipped.pop();
      mark(tile, before);
      cursor = index;
      cancel();
    },
  });
}

/** @param {Tile | undefined} tile @returns {string} */
const languageOf = (tile) => (tile?.verdict ? (tile.language ?? "") : nextLanguage);

/** Apply the menu's language to the current image if it has a verdict, or else to later ones. */
function changeLanguage() {
  const tile = tiles[cursor];
  blurField();
  if (tile?.verdict) {
    const earlier = tile.verdict;
    tile.language = language.value;
    // The first verdict may have replaced the imported language, so "as imported" must name it.
    tile.verdict = { ...earlier, language: language.value || tile.assignment.item.language };
    outbox.post(messageFor(tile, earlier));
    tile.seconds = 0;
  } else nextLanguage = language.value;
}

/** @param {string} [label] */
const keep = (label) =>
  decide("kept", `✓ ${label ? labelOf(label).name : gettext("Kept")}`, { keep: true, label });

/** @param {HTMLButtonElement} [reason] */
function reject(reason) {
  const caption = reason?.lastChild?.textContent ?? gettext("Rejected");
  decide("rejected", `✕ ${caption}`, { keep: false, reason: reason?.value });
}

function render() {
  const current = tiles[cursor];
  const blocked = outbox.error?.isTemporary === false && outbox.error.message;
  const reason = !current && (blocked || (!outbox.waiting.length && empty?.reason));
  const state = current ? "ready" : reason ? "empty" : "waiting";
  Object.assign(document.body.dataset, { state, code: empty?.code ?? "" });
  byId("reason").textContent = reason || "";
  showEmptyScreen(blocked ? null : empty);
  byId("work").inert = !current;
  showStatus({ outbox, current: null, answered }, () => {});
  byId("undo").toggleAttribute("disabled", !skipped.length);
  if (!current) return;

  language.value = languageOf(current);
  const first = cursor - (cursor % PAGE);
  byId("tiles").replaceChildren(...tiles.slice(first, first + PAGE).map(({ element }) => element));
  for (const { element } of tiles.slice(first, first + PAGE)) {
    element.ariaCurrent = String(element === current.element);
  }
  if (preview.getAttribute("href") !== current.assignment.item.image_url) showLarge(current);
}

/**
 * Preview an image: its thumbnail at once, and the full picture when it has loaded.
 * @param {Tile} tile
 */
function showLarge({ assignment: { item, thumbnail_url, lookalike } }) {
  byId("name").textContent = shortId(item);
  const tag = item.language === "und" ? "" : ` · ${item.language}`;
  byId("size").textContent = `${item.width} × ${item.height}${tag}`;
  const small = h("img", { src: thumbnail_url, alt: shortId(item) });
  const full = h("img", { src: item.image_url, alt: shortId(item) });
  full.onload = () => small.replaceWith(full);
  preview.href = item.image_url;
  preview.replaceChildren(small);
  byId("twin").hidden = !lookalike;
  if (!lookalike) return;
  const caption = lookalike.rejected
    ? gettext("Much like this one, which was rejected.")
    : gettext("Much like this one, which came earlier.");
  const picture = h("img", { src: lookalike.thumbnail_url, alt: "" });
  byId("twin").replaceChildren(picture, h("strong", { className: "warn" }, caption));
}

const quickVerdict = { leaves: true, chains: true };
keys.hasImage = () => Boolean(tiles[cursor]);
keys.add(gettext("Answering"), [
  { keys: ["Enter"], always: true, run: () => (tiles[cursor] ? keep() : outbox.requestWork()) },
  {
    keys: ["K"],
    shown: ["K", "Enter"],
    title: gettext("Keep"),
    ...quickVerdict,
    run: () => keep(),
  },
  { keys: ["X"], title: gettext("Reject"), ...quickVerdict, run: () => reject() },
  ...reasons.map((reason) => ({
    keys: [reason.dataset.key ?? ""],
    title: `${gettext("Reject")}: ${reason.lastChild?.textContent}`,
    ...quickVerdict,
    run: () => reject(reason),
  })),
  {
    keys: ["Shift+S"],
    title: gettext("Skip"),
    ...quickVerdict,
    run: () => decide("skipped", gettext("Skipped")),
  },
  { keys: ["Ctrl+Z"], title: gettext("Undo a skip"), always: true, run: undoSkip },
  {
    keys: ["L"],
    title: gettext("Change the language, for this image and those after it"),
    chains: true,
    run() {
      language.selectedIndex = (language.selectedIndex + 1) % language.length;
      changeLanguage();
    },
  },
  {
    keys: ARROWS,
    shown: ["←", "↑", "→", "↓"],
    title: gettext("Go to another image, to change its verdict"),
    always: true,
    repeats: true,
    run(key) {
      const [across, down] = directionOf(key);
      moveTo(cursor + across + down * COLUMNS);
    },
  },
  { keys: ["G"], title: gettext("Guidelines"), chains: true, run: toggleGuidelines },
  { keys: ["?"], always: true, run: () => dialogById("help").showModal() },
]);
language.onchange = changeLanguage;
if (config.taxonomy) {
  const palette = new Palette(keys, keep, quickVerdict);
  palette.addHint(gettext("A label keeps the image, as likely to have it."));
  palette.show([]);
  byId("dock").append(palette.element);
}
outbox.requestWork();
