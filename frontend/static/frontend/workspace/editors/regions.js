/** The editor for regions: boxes and polygons with text and labels, or marked as unreadable. */

import { blurField, config, h, keyButton } from "../dom.js";
import { mostlyOverlap, nearlyEqual } from "../geometry/boxes.js";
import { outlineOf, withOutline } from "../geometry/polygons.js";
import { canonicalJson } from "../json.js";
import { keyName } from "../keyboard/shortcuts.js";
import { chip, Palette } from "../widgets/label-palette.js";
import { highlightDiff } from "../widgets/text-diff.js";
import { showToast } from "../widgets/toast.js";
import { newId, withEntry } from "./load-editor.js";
import { RowList } from "./row-list.js";

/** @import { EditorHost, Editor, Outline } from "../types.js" */

/**
 * An ignored region keeps its text and labels in the editor, so that marking it can be reversed.
 * @typedef {Outline & {text: string, labels: string[], ignored?: true}} Region
 */

/** ICDAR's mark for text that cannot be read. One # is enough, and "#1" is text again. */
const UNREADABLE = /^#{1,3}$/;

/** @param {Region} region @param {boolean} unreadable @returns {Region} */
const withIgnored = ({ ignored, ...region }, unreadable) =>
  unreadable ? { ...region, ignored: true } : region;

const unreadableChip = () => h("span", { className: "chip unreadable" }, gettext("Unreadable"));

/** @param {EditorHost<Region>} host @returns {Editor<Region>} */
export default function regions(host) {
  const { shell } = host;
  const palette = config.taxonomy && new Palette(shell.keys, toggle);
  const hint = h("p", { className: "hint" });
  const [unit, instruction] = {
    word: [gettext("One box per word"), gettext("Drag a box around each word.")],
    line: [gettext("One box per line"), gettext("Drag a box around each line of text.")],
    any: ["", gettext("Drag a box around each piece of text.")],
  }[config.project.unit];
  const polygonButton = keyButton("P", gettext("Polygon"), "quiet");
  const unreadableButton = keyButton("#", gettext("Unreadable"), "quiet");
  Object.assign(polygonButton, { id: "polygon", ariaPressed: "false" });
  const unitName = h("strong", { id: "unit" }, unit ?? "");
  shell.dock.append(h("div", { className: "tools" }, unitName, polygonButton, unreadableButton));

  /** @type {RowList<Region>} */
  const rows = new RowList(host, {
    polygons: true,
    build(id) {
      const text = rows.field(id, "text", gettext("Text in the box"));
      text.oninput = () =>
        rows.update(
          id,
          (region) => withIgnored({ ...region, text: text.value }, UNREADABLE.test(text.value)),
          `${id}text`,
        );
      text.onkeydown = (event) => {
        if (keyName(event) !== "Enter") return;
        event.preventDefault();
        blurField();
      };
      const chips = h("div", { className: "detail labels" });
      return {
        nodes: [text, chips],
        show({ labels, ignored }) {
          text.placeholder = ignored ? "###" : gettext("Text in the box");
          chips.replaceChildren(
            ...(ignored ? [unreadableChip()] : labels.map((label) => chip(label))),
          );
        },
      };
    },
    draw(outline) {
      if (host.redraw?.(outline)) return;
      const entries = host.entries();
      // In adjudication, drawing over a disputed region replaces its outline.
      const redrawn = entries.find(
        ({ origin, part }) => origin && origin !== "agreed" && nearlyEqual(part.box, outline.box),
      );
      const { id = newId(), origin, part = { ...outline, text: "", labels: [] } } = redrawn ?? {};
      host.change(withEntry(entries, { id, origin, part: withOutline(part, outline) }));
      rows.edit(id);
    },
    rendered() {
      const { selected } = rows;
      unreadableButton.ariaPressed = String(Boolean(selected?.part.ignored));
      palette?.show(selected?.part.labels ?? []);
      if (palette) palette.element.hidden = host.deciding && !selected;
      hint.hidden = host.deciding || host.entries().length > 0;
    },
  });
  hint.append(
    h("strong", {}, instruction ?? ""),
    palette
      ? gettext("Type what it says, press Enter, then press its label’s key.")
      : gettext("Type what it says and press Enter."),
    h("br"),
    gettext("If it cannot be read, type #."),
  );
  if (palette) shell.dock.append(palette.element);
  shell.keys.add(gettext("Editing"), [
    {
      keys: ["#"],
      shown: ["#", "Ctrl+U"],
      title: gettext("Mark as unreadable"),
      run: toggleIgnored,
    },
    { keys: ["Ctrl+U"], typing: true, run: toggleIgnored },
  ]);

  function toggleIgnored() {
    const { selected } = rows;
    if (!selected) return showToast(gettext("Draw or select a box first."));
    const { ignored, text } = selected.part;
    rows.update(selected.id, (region) => withIgnored(region, !ignored));
    if (!ignored || (text && !UNREADABLE.test(text))) return blurField();
    rows.edit(selected.id);
    if (document.activeElement instanceof HTMLInputElement) document.activeElement.select();
  }

  /** @param {string} label */
  function toggle(label) {
    if (!rows.selected) return showToast(gettext("Draw or select a box first."));
    if (rows.selected.part.ignored) return showToast(gettext("An unreadable region has no label."));
    rows.update(rows.selectedId, (region) => {
      const others = config.taxonomy?.multiple ? region.labels.filter((id) => id !== label) : [];
      return {
        ...region,
        labels: region.labels.includes(label) ? others : [...others, label].sort(),
      };
    });
  }

  return {
    element: h("div", {}, rows.element, hint),
    reset: () => rows.reset(),
    render: () => rows.render(),
    edit: (id) => rows.edit(id),
    select: (id) => rows.select(id),
    selectedId: () => rows.selectedId,
    read: ({ regions = [], ignored = [] }) => [
      ...regions,
      ...ignored.map((/** @type {Outline} */ outline) => ({ ...outline, ignored: true })),
    ],
    write(parts) {
      const outlines = parts.filter(({ ignored }) => ignored).map(outlineOf);
      const ignored = [
        ...new Map(outlines.map((outline) => [canonicalJson(outline), outline])).values(),
      ];
      return {
        regions: parts.filter(({ ignored }) => !ignored),
        ignored: ignored.length ? ignored : undefined,
      };
    },
    parse: (raw) =>
      raw?.box?.length === 4
        ? withIgnored(
            { ...outlineOf(raw), text: raw.text ?? "", labels: raw.labels ?? [] },
            raw.ignored,
          )
        : undefined,
    shapeOf: (region) => ({ ...outlineOf(region), ignored: region.ignored }),
    isVersionOf: (region, other) => mostlyOverlap(region.box, other.box),
    summarise: ({ text, ignored }) => (ignored ? gettext("Unreadable") : text || "□"),
    describe({ text, labels, ignored }, counterpart) {
      if (ignored) return [unreadableChip()];
      const other = counterpart?.ignored ? null : counterpart;
      return [
        highlightDiff(text, other?.text ?? text),
        ...labels.map((label) => chip(label, other?.labels.includes(label) === false)),
      ];
    },
    check({ text, labels, ignored }) {
      if (ignored) return;
      if (!text.trim()) {
        const question = gettext(
          "This box has no text. Type # if it cannot be read, or submit again to leave it so.",
        );
        return { text: question, isWarning: true };
      }
      if (!palette || labels.length) return;
      const question = gettext(
        "This box has no label. Choose one, or submit again to leave it so.",
      );
      return { text: question, isWarning: true, outsideField: true };
    },
  };
}
