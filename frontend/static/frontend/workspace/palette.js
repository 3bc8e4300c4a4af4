/** The taxonomy's labels, each with its key and definition, and a search over them. */

import { config, h } from "./dom.js";
import { nameOf } from "./keys.js";

/** @import { Binding, Keys } from "./keys.js" */
/** @import { Label } from "./types.js" */

const KEYS = [..."1234567890QWEYUO"];
const DIGITS = 10;
const categories = config.taxonomy?.categories ?? [];
const labels = categories.flatMap((category) => category.labels);
const keyed = labels.filter((label) => !label.retired).slice(0, KEYS.length);

/** @param {string} id */
export const labelOf = (id) =>
  labels.find((label) => label.id === id) ?? { name: id, definition: "" };

/** @param {string} id @param {boolean} disputed */
export const chip = (id, disputed = false) =>
  h(disputed ? "mark" : "span", { className: "chip" }, labelOf(id).name);

export class Palette {
  /** @type {string[]} */
  #chosen = [];
  /** @type {Label[]} What the search has found. Enter picks the first. */
  #found = [];
  #definition = h(
    "p",
    { className: "definition" },
    gettext("Point at a label to see what it means."),
  );
  #list = h("div", { className: "categories" });
  #search = h("input", {
    type: "search",
    placeholder: gettext("Find a label"),
    ariaLabel: gettext("Find a label"),
    oninput: () => this.#find(),
    onkeydown: (event) => this.#searchKey(event),
    // The field would otherwise move as its results become fewer.
    onfocus: () => {
      this.#list.style.minHeight = `${this.#list.offsetHeight}px`;
    },
    onblur: () => {
      this.#list.style.minHeight = "";
      this.#search.value = "";
      this.#find();
    },
  });
  #buttons = new Map(labels.map((label) => [label, this.#button(label)]));

  /** @param {Keys} keys @param {(id: string) => void} pick @param {Pick<Binding, "leaves" | "chains">} [behaviour] Of the labels' keys. */
  constructor(keys, pick, { leaves = false, chains = true } = {}) {
    this.pick = pick;
    const groups = categories.map(({ name, labels }) =>
      h(
        "div",
        { className: "category", role: "group", ariaLabel: name },
        h("h3", {}, name),
        h("div", {}, ...labels.map((label) => this.#buttons.get(label) ?? "")),
      ),
    );
    this.#list.append(...groups);
    this.element = h(
      "section",
      { className: "palette" },
      h("header", {}, h("h2", {}, gettext("Labels")), this.#search, h("kbd", {}, "/")),
      this.#list,
      this.#definition,
    );
    const used = KEYS.slice(0, keyed.length);
    const run = (/** @type {string} */ key) => this.#pick(keyed[KEYS.indexOf(key)]);
    keys.add(gettext("Editing"), [
      {
        keys: used.slice(0, DIGITS),
        shown: ["1", "2", "3", "…"],
        title: gettext("Choose a label"),
        leaves,
        chains,
        run,
      },
      // Most of these letters are vowels, so a quick run that has one is a word.
      { keys: used.slice(DIGITS), leaves, run },
      { keys: ["/"], title: gettext("Find a label"), run: () => this.search() },
    ]);
  }

  /** @param {string[]} chosen */
  show(chosen) {
    this.#chosen = chosen;
    const searching = Boolean(this.#search.value.trim());
    for (const [label, button] of this.#buttons) {
      const on = chosen.includes(label.id);
      button.ariaPressed = String(on);
      button.hidden = searching ? !this.#found.includes(label) : label.retired && !on;
      button.classList.toggle("found", label === this.#found[0]);
    }
  }

  /** Put a line under the heading. @param {string} text */
  advise(text) {
    this.element.firstElementChild?.after(h("p", { className: "muted" }, text));
  }

  search() {
    this.#search.focus();
  }

  /** @param {Label} label */
  #button(label) {
    const key = KEYS[keyed.indexOf(label)];
    const define = () => this.#define(label);
    return h(
      "button",
      { onclick: () => this.#pick(label), onpointerenter: define, onfocus: define },
      key ? h("kbd", { ariaHidden: "true" }, key) : "",
      h("span", {}, label.name),
    );
  }

  /** @param {Label | undefined} label */
  #pick(label) {
    if (!label) return;
    this.#search.blur();
    this.#define(label);
    this.pick(label.id);
  }

  /** @param {Label} label */
  #define({ name, definition }) {
    this.#definition.replaceChildren(h("strong", {}, name), " ", definition);
  }

  #find() {
    const sought = this.#search.value.trim().toLowerCase();
    /** @type {((label: Label) => boolean)[]} From the best kind of match to the worst. */
    const tests = [
      ({ name }) => name.toLowerCase().startsWith(sought),
      ({ name, id }) => `${name} ${id}`.toLowerCase().includes(sought),
      ({ definition }) => definition.toLowerCase().includes(sought),
    ];
    const offered = sought ? labels.filter((label) => !label.retired) : [];
    this.#found = [...new Set(tests.flatMap((test) => offered.filter(test)))];
    if (this.#found[0]) this.#define(this.#found[0]);
    else if (sought) this.#definition.textContent = gettext("No label matches.");
    this.show(this.#chosen);
  }

  /** @param {KeyboardEvent} event */
  #searchKey(event) {
    const key = nameOf(event);
    const found = this.#found;
    if (key === "Enter") this.#pick(found[0]);
    else if (key === "ArrowDown") found.push(...found.splice(0, 1));
    else if (key === "ArrowUp") found.unshift(...found.splice(-1));
    else return;
    event.preventDefault();
    if (this.#found[0]) this.#define(this.#found[0]);
    this.show(this.#chosen);
  }
}
