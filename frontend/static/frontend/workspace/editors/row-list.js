/** A numbered list of rows with text fields, each of which may have a shape on the picture. */

import { blurField, h } from "../dom.js";
import { snapBox, transformBox } from "../geometry/boxes.js";
import {
  moveOutline,
  outlineError,
  outlineOf,
  resizeOutline,
  rotateOutline,
  withOutline,
} from "../geometry/polygons.js";
import { ARROWS, directionOf } from "../keyboard/shortcuts.js";
import { showToast } from "../widgets/toast.js";
import { newId, withEntry, without } from "./load-editor.js";

/** @import { EditorHost, Box, Entry, Outline } from "../types.js" */

/**
 * @template Part
 * @typedef {object} RowOptions
 * @property {(id: string) => {nodes: Node[], show: (part: Part) => void}} build One row's fields.
 * @property {(outline: Outline) => void} draw
 * @property {boolean} [polygons] Whether a part may have a polygon.
 * @property {Part} [spare] If set, the list always ends with this empty row.
 * @property {() => void} [rendered]
 */

/** @template {Partial<Outline> & {ignored?: boolean}} Part */
export class RowList {
  element = h("ol", { className: "rows" });
  selectedId = "";
  spareId = newId();
  /** @type {Map<string, {row: HTMLElement, show: (part: Part) => void, part?: Part}>} */
  #rows = new Map();
  /** @type {HTMLDivElement | undefined} */
  #crop;
  /** @type {Partial<Outline> & {ignored?: boolean} | undefined} */
  #cropped;
  /**
   * Each step rotates the original outline, so that rounding errors do not add up.
   * @type {{from: Outline, degrees: number, box: Box} | undefined}
   */
  #rotation;

  /** @param {EditorHost<Part>} host @param {RowOptions<Part>} options */
  constructor(host, options) {
    this.host = host;
    this.options = options;
    const { overlay, keys } = host.shell;
    overlay.use({
      draw: options.draw,
      polygons: options.polygons,
      reshape: (outline) => this.#reshape(outline),
      deselect: () => this.select(""),
    });
    /** @param {(key: string) => void} run */
    const ifSelected = (run) => (/** @type {string} */ key) => Boolean(this.selected) && run(key);
    keys.add(gettext("Editing"), [
      {
        keys: ["J", "K"],
        shown: ["J", "K"],
        title: host.deciding ? undefined : gettext("Next or previous row"),
        repeats: true,
        chains: true,
        run: (key) => this.#step(key === "J" ? 1 : -1),
      },
      {
        keys: ["D", "F2"],
        title: host.deciding ? undefined : gettext("Edit the text"),
        run: ifSelected(() => this.edit(this.selectedId)),
      },
      {
        keys: ["Delete", "Backspace"],
        title: gettext("Delete the row"),
        run: ifSelected(() => this.#remove(this.selectedId)),
      },
      {
        keys: ARROWS.flatMap((key) => [key, `Shift+${key}`]),
        shown: ["←↑→↓"],
        title: gettext("Move the box (Shift: by 10)"),
        repeats: true,
        run: (key) => this.#nudge(key),
      },
      {
        keys: ARROWS.flatMap((key) => [`Alt+${key}`, `Alt+Shift+${key}`]),
        shown: ["Alt+←↑→↓"],
        title: gettext("Resize the box"),
        repeats: true,
        run: (key) => this.#nudge(key),
      },
      { keys: [], shown: [gettext("Shift+drag")], title: gettext("Draw inside a box"), run() {} },
      { keys: ["Escape"], run: ifSelected(() => this.select("")) },
    ]);
    if (!options.polygons) return;
    keys.add(gettext("Polygons"), [
      {
        keys: ["[", "]", "{", "}"],
        shown: ["[", "]"],
        title: gettext("Rotate the box (Shift: by 15°)"),
        repeats: true,
        run: (key) => this.#rotate({ "[": -1, "]": 1, "{": -15, "}": 15 }[key] ?? 0),
      },
    ]);
  }

  get selected() {
    return this.host.entries().find(({ id }) => id === this.selectedId);
  }

  get #selectedOutline() {
    const { box, polygon } = this.selected?.part ?? {};
    return box && outlineOf({ box, polygon });
  }

  reset() {
    this.selectedId = "";
  }

  /**
   * Change a row's part, or add the row.
   * @param {string} id @param {(part: Part) => Part} revise @param {string} [gesture]
   */
  update(id, revise, gesture) {
    const entries = this.host.entries();
    const { part = this.options.spare, origin, pending } = entries.find((e) => e.id === id) ?? {};
    if (!part) return;
    this.host.change(withEntry(entries, { id, origin, pending, part: revise(part) }), gesture);
  }

  /** @param {string} id */
  select(id) {
    if (id === this.selectedId) return;
    this.selectedId = id;
    this.render();
    this.host.selected?.(id);
    this.#rows.get(id)?.row.scrollIntoView({ block: "nearest" });
    const box = this.selected?.part.box;
    if (box) this.host.shell.viewer.reveal(box);
  }

  /** Focus a row's first empty field, or else its last. @param {string} id */
  edit(id) {
    this.select(id);
    const fields = [...(this.#rows.get(id)?.row.querySelectorAll("input") ?? [])];
    (fields.find(({ value }) => !value) ?? fields.at(-1))?.focus();
  }

  /**
   * Create the input for one text property of a row.
   * @param {string} id @param {keyof Part & string} name @param {string} title
   */
  field(id, name, title) {
    const field = h("input", {
      name,
      ariaLabel: title,
      placeholder: title,
      maxLength: 1000,
      dir: "auto",
      // Misspellings are the data.
      spellcheck: false,
      autocomplete: "off",
      autocapitalize: "off",
      oninput: () => this.update(id, (part) => ({ ...part, [name]: field.value }), id + name),
    });
    field.setAttribute("autocorrect", "off");
    return field;
  }

  render() {
    const entries = this.host.entries();
    const { spare } = this.options;
    if (entries.some(({ id }) => id === this.spareId)) this.spareId = newId();
    // Undoing a row's first word makes it the spare row, so that it keeps the focus.
    const typedIn = this.#rows.get(this.selectedId)?.row.contains(document.activeElement);
    if (spare && typedIn && !this.selected) this.spareId = this.selectedId;
    /** @type {Entry<Part>[]} */
    const listed = spare ? [...entries, { id: this.spareId, part: spare }] : entries;
    const ids = new Set(listed.map(({ id }) => id));
    for (const [id, { row }] of this.#rows) {
      if (ids.has(id)) continue;
      this.#rows.delete(id);
      row.remove();
    }
    // Rows are reused and never moved: moving one would end its focus and IME composition.
    let next = this.element.firstElementChild;
    for (const { id, part, settled, pending } of listed) {
      const shown = this.#rows.get(id) ?? this.#build(id);
      const { row } = shown;
      if (row === next) next = row.nextElementSibling;
      else this.element.insertBefore(row, next);
      if (shown.part !== part) {
        shown.part = part;
        for (const field of row.querySelectorAll("input")) {
          const text = String(part[/** @type {keyof Part} */ (field.name)]);
          if (field.value !== text) field.value = text;
        }
        shown.show(part);
      }
      row.classList.toggle("selected", id === this.selectedId);
      row.classList.toggle("settled", Boolean(settled));
      row.classList.toggle("suggested", Boolean(pending));
      row.classList.toggle("ignored", Boolean(part.ignored));
      row.classList.toggle("spare", id === this.spareId);
    }
    this.#showBoxes(entries);
    this.options.rendered?.();
  }

  /** @param {Entry<Part>[]} entries */
  #showBoxes(entries) {
    const { overlay, crops } = this.host.shell;
    overlay.show(
      "rows",
      entries.flatMap(({ id, part: { box, polygon, ignored }, settled, pending }, index) => {
        const variant = id === this.selectedId ? "selected" : settled ? "settled" : "";
        // The numbers of many suggestions would hide the text that is to be checked.
        const isNumbered = variant === "selected" || !(settled || pending);
        const tag = isNumbered ? `${index + 1}${pending ? "?" : ""}` : "";
        return box
          ? [{ id, box, polygon, ignored, pending, tag, variant, pick: () => this.select(id) }]
          : [];
      }),
    );
    const { box, polygon, ignored } = this.selected?.part ?? {};
    const row = this.#rows.get(this.selectedId)?.row;
    const same = box === this.#cropped?.box && ignored === this.#cropped?.ignored;
    if (!box) this.#crop?.remove();
    else if (!same || this.#crop?.parentNode !== row) {
      this.#crop = crops.show([{ box, polygon, ignored, variant: "selected" }], this.#crop);
      row?.prepend(this.#crop);
    }
    this.#cropped = { box, ignored };
  }

  /** @param {string} id */
  #build(id) {
    const { nodes, show } = this.options.build(id);
    const remove = h("button", {
      className: "quiet remove",
      tabIndex: -1,
      ariaLabel: gettext("Delete the row"),
      title: gettext("Delete the row"),
      onclick: (event) => {
        event.stopPropagation();
        this.#remove(id);
      },
    });
    const row = h("li", { onclick: () => this.select(id) }, ...nodes, remove);
    row.addEventListener("focusin", () => this.select(id));
    this.#rows.set(id, { row, show });
    return /** @type {{row: HTMLElement, show: typeof show, part?: Part}} */ (this.#rows.get(id));
  }

  /** @param {string} id */
  #remove(id) {
    blurField();
    this.host.change(without(this.host.entries(), id));
  }

  /** @param {number} by */
  #step(by) {
    const entries = this.host.entries();
    const index = entries.findIndex(({ id }) => id === this.selectedId);
    this.select(entries.at((index < 0 ? Math.min(by, 0) : index + by) % entries.length)?.id ?? "");
  }

  /** @param {Outline} outline @param {string} [gesture] */
  #reshape(outline, gesture) {
    const problem = outlineError(outline);
    if (problem) showToast(problem);
    else this.update(this.selectedId, (part) => withOutline(part, outline), gesture);
  }

  /** Rotate the selected region clockwise on the screen. @param {number} by Degrees. */
  #rotate(by) {
    const outline = this.#selectedOutline;
    if (!outline) return false;
    const { aids, item } = this.host.shell.viewer;
    const last = this.#rotation?.box === outline.box ? this.#rotation : undefined;
    const [from, degrees] = [
      last?.from ?? outline,
      (last?.degrees ?? 0) + (aids.mirror ? -by : by),
    ];
    const next = rotateOutline(from, degrees, item);
    this.#rotation = { from, degrees, box: next.box };
    this.#reshape(next, `${this.selectedId} box`);
  }

  /**
   * Move or resize the selected shape in an arrow's direction on the screen.
   * @param {string} key
   */
  #nudge(key) {
    const outline = this.#selectedOutline;
    if (!outline) return false;
    const { aids, item } = this.host.shell.viewer;
    const turned = aids.matrix([0, 0], [0, 0], 1);
    const [dx = 0, dy = 0] = directionOf(key).map((d) => (key.includes("Shift") ? 10 * d : d));
    const [left, top, right, bottom] = transformBox(outline.box, turned);
    const corner = [Math.max(right + dx, left + 1), Math.max(bottom + dy, top + 1)];
    const { x, y } = new DOMPoint(dx, dy).matrixTransform(turned.inverse());
    const box = snapBox(
      transformBox(/** @type {Box} */ ([left, top, ...corner]), turned.inverse()),
      item,
    );
    const next = key.includes("Alt")
      ? box && resizeOutline(outline, box, item)
      : moveOutline(outline, [x, y], item);
    if (next) this.#reshape(next, `${this.selectedId} box`);
  }
}
