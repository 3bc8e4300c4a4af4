/** The screening grid: one key keeps or rejects the marked image, and marks the next. */

import "./dialogs.js";
import { byId, config, dialogById, h, leaveField, shortId } from "./dom.js";
import { showGuidelines, toggleGuidelines } from "./guidelines.js";
import { ARROWS, directionOf, Keys } from "./keys.js";
import { Outbox } from "./outbox.js";
import { labelOf, Palette } from "./palette.js";
import { showStatus } from "./status.js";
import { say } from "./toast.js";

/** @import { Letter } from "./outbox.js" */
/** @import { Assignment, Json } from "./types.js" */

/**
 * @typedef {object} Tile
 * @property {Assignment} assignment
 * @property {HTMLElement} element
 * @property {"open" | "kept" | "rejected" | "skipped" | "refused"} state
 * @property {string} words What the tile says about its state.
 * @property {Json} [verdict] As it was last sent, with its language.
 * @property {string} [language] The menu's choice for it, once it has a verdict.
 */

const COLUMNS = 5;
const PAGE = 20;
/** Shorter than elsewhere, since the grid is made for one key after another. */
const WORD_PAUSE = 400;

/** @type {Tile[]} Every candidate since the page opened, so that a verdict can be changed. */
const tiles = [];
let cursor = 0;
let answered = 0;
let isDry = false;
/** @type {Json | null} Why the server has no more. */
let empty = null;
/** The language for images that have no verdict yet. */
let nextLanguage = "";
/** @type {Tile[]} */
const skipped = [];

const keys = new Keys(WORD_PAUSE);
const language = /** @type {HTMLSelectElement} */ (byId("language"));
const preview = /** @type {HTMLAnchorElement} */ (byId("preview"));
const reasons = [...byId("reasons").querySelectorAll("button")];
const outbox = new Outbox({ changed: render, seats: hold, refused, restored }, 2 * PAGE);
const isOpen = (/** @type {Tile} */ { state }) => state === "open";

/** @param {Json} reply @param {Letter} [letter] */
function hold(reply, letter) {
  if (letter) return;
  /** @type {Assignment[]} */
  const given = reply.assignments ?? [];
  isDry = given.length < 2 * PAGE;
  empty = given.length ? null : reply;
  for (const assignment of given) {
    if (!tiles.some((tile) => tile.assignment.id === assignment.id)) addTile(assignment);
  }
  showGuidelines(given[0]?.guideline_version ?? 0);
}

/** @param {Assignment} assignment */
function addTile(assignment) {
  const place = tiles.length;
  const element = h(
    "li",
    { onclick: () => moveTo(place) },
    h("img", { src: assignment.thumbnail_url, alt: shortId(assignment.item) }),
    assignment.lookalike ? h("span", { className: "chip warn" }, gettext("Near-duplicate")) : "",
    h("strong"),
  );
  tiles.push({ assignment, element, state: "open", words: "" });
}

/** @param {number} place */
function moveTo(place) {
  if (tiles[place]) cursor = place;
  render();
}

/** @param {Assignment} assignment */
const tileOf = ({ id }) => tiles.find(({ assignment }) => assignment.id === id);

/** @param {Tile} tile @param {Pick<Tile, "state" | "words" | "verdict">} outcome */
function mark(tile, { state, words, verdict }) {
  answered += Number(Boolean(verdict)) - Number(Boolean(tile.verdict));
  Object.assign(tile, { state, words, verdict });
  tile.element.dataset.state = state;
  tile.element.lastChild?.replaceWith(h("strong", {}, words));
}

/** A tile must not show a verdict that the server does not have. @param {Letter} letter */
function refused({ assignment, action }) {
  const tile = action === "unskip" ? undefined : tileOf(assignment);
  if (tile) mark(tile, { ...tile, state: "refused", words: `! ${gettext("Not accepted")}` });
  render();
}

/** @param {Assignment} assignment */
function restored(assignment) {
  const tile = tileOf(assignment);
  if (!tile) return;
  mark(tile, { state: "open", words: "" });
  moveTo(tiles.indexOf(tile));
}

function undoSkip() {
  const tile = skipped.pop();
  if (tile) outbox.post({ assignment: tile.assignment, action: "unskip" });
}

/** Return the letter for a tile's verdict or skip. One that follows a verdict is a revision. @param {Tile} tile @param {Json} [earlier] @returns {Letter} */
const letterOf = ({ assignment, verdict }, earlier) =>
  verdict
    ? {
        assignment: { ...assignment, answer: earlier },
        action: "submit",
        body: { answer: verdict },
      }
    : { assignment, action: "skip" };

/** @param {Tile["state"]} state @param {string} words @param {Json} [verdict] */
function decide(state, words, verdict) {
  const [place, tile] = [cursor, tiles[cursor]];
  if (!tile || tile.state === "skipped" || (!verdict && !isOpen(tile))) return;
  const before = { ...tile };
  tile.language = languageOf(tile);
  const tag = tile.verdict?.language ?? nextLanguage;
  mark(tile, { state, words, verdict: verdict && { ...verdict, language: tag } });
  const later = tiles.findIndex((other, place) => place > cursor && isOpen(other));
  cursor = [later, tiles.findIndex(isOpen), tiles.length].find((place) => place >= 0) ?? 0;
  if (!verdict) {
    skipped.push(tile);
    say(gettext("Skipped. Undo brings it back."), "quiet");
  }

  const { confirm, cancel } = outbox.defer(letterOf(tile, before.verdict));
  keys.leave({
    confirm() {
      confirm();
      const left = tiles.filter(isOpen).length;
      if (!left || (left <= PAGE && !isDry)) outbox.askForSeats();
    },
    cancel() {
      if (!verdict) skipped.pop();
      mark(tile, before);
      cursor = place;
      cancel();
    },
  });
}

/** @param {Tile | undefined} tile @returns {string} */
const languageOf = (tile) => (tile?.verdict ? (tile.language ?? "") : nextLanguage);

/** Apply the menu's language to the marked image if it has a verdict, or else from here on. */
function changeLanguage() {
  const tile = tiles[cursor];
  leaveField();
  if (tile?.verdict) {
    const earlier = tile.verdict;
    tile.language = language.value;
    // The first verdict may have replaced the imported language, so "as imported" must name it.
    tile.verdict = { ...earlier, language: language.value || tile.assignment.item.language };
    outbox.post(letterOf(tile, earlier));
  } else nextLanguage = language.value;
}

/** @param {string} [label] */
const keep = (label) =>
  decide("kept", `✓ ${label ? labelOf(label).name : gettext("Kept")}`, { keep: true, label });

/** @param {HTMLButtonElement} [reason] */
function reject(reason) {
  const words = reason?.lastChild?.textContent ?? gettext("Rejected");
  decide("rejected", `✕ ${words}`, { keep: false, reason: reason?.value });
}

function render() {
  const current = tiles[cursor];
  const barred = outbox.trouble?.passing === false && outbox.trouble.message;
  const reason = !current && (barred || (!outbox.waiting.length && empty?.reason));
  const state = current ? "ready" : reason ? "empty" : "waiting";
  Object.assign(document.body.dataset, { state, code: empty?.code ?? "" });
  byId("reason").textContent = reason || "";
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

/** The thumbnail is there at once, and the full picture takes its place. @param {Tile} tile */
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
  const words = lookalike.rejected
    ? gettext("Much like this one, which was rejected.")
    : gettext("Much like this one, which came earlier.");
  const picture = h("img", { src: lookalike.thumbnail_url, alt: "" });
  byId("twin").replaceChildren(picture, h("strong", { className: "warn" }, words));
}

const quickVerdict = { leaves: true, chains: true };
keys.awake = () => Boolean(tiles[cursor]);
keys.add(gettext("Answering"), [
  { keys: ["Enter"], always: true, run: () => (tiles[cursor] ? keep() : outbox.askForSeats()) },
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
  palette.advise(gettext("A label keeps the image, as likely to have it."));
  palette.show([]);
  byId("dock").append(palette.element);
}
outbox.askForSeats();
