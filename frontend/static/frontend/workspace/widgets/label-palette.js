/** The label palette: a button, shortcut and definition for each label, and a search field. */

import { config, h } from "../dom.js";
import { keyName } from "../keyboard/shortcuts.js";

/** @import { Binding, Keys } from "../keyboard/shortcuts.js" */
/** @import { Label } from "../types.js" */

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
  /** @type {Label[]} The search results. Enter picks the first. */
  #matches = [];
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
    // Fix the height, or the field would move as the results shrink.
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

  /**
   * @param {Keys} keys
   * @param {(id: string) => void} pick
   * @param {Pick<Binding, "leaves" | "chains">} [options]
   */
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
      // Most of these letters are vowels, so they never chain: a quick run with one is a word.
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
      button.hidden = searching ? !this.#matches.includes(label) : label.retired && !on;
      button.classList.toggle("found", label === this.#matches[0]);
    }
  }

  /** Add a hint under the heading. @param {string} text */
  addHint(text) {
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
    const query = this.#search.value.trim().toLowerCase();
    /** @type {((label: Label) => boolean)[]} From the best kind of match to the worst. */
    const tests = [
      ({ name }) => name.toLowerCase().startsWith(query),
      ({ name, id }) => `${name} ${id}`.toLowerCase().includes(query),
      ({ definition }) => definition.toLowerCase().includes(query),
    ];
    const offered = query ? labels.filter((label) => !label.retired) : [];
    this.#matches = [...new Set(tests.flatMap((test) => offered.filter(test)))];
    if (this.#matches[0]) this.#define(this.#matches[0]);
    else if (query) this.#definition.textContent = gettext("No label matches.");
    this.show(this.#chosen);
  }

  /** @param {KeyboardEvent} event */
  #searchKey(event) {
    const key = keyName(event);
    const matches = this.#matches;
    if (key === "Enter") this.#pick(matches[0]);
    else if (key === "ArrowDown") matches.push(...matches.splice(0, 1));
    else if (key === "ArrowUp") matches.unshift(...matches.splice(-1));
    else return;
    event.preventDefault();
    if (this.#matches[0]) this.#define(this.#matches[0]);
    this.show(this.#chosen);
  }
}
