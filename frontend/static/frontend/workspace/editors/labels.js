/** The editor for labels that apply to the whole image. */

import { config, h } from "../dom.js";
import { labelOf, Palette } from "../widgets/label-palette.js";
import { withEntry, without } from "./load-editor.js";

/** @import { EditorHost, Editor } from "../types.js" */

/** @param {EditorHost<string>} host @returns {Editor<string>} */
export default function labels(host) {
  const multiple = config.taxonomy?.multiple;
  const identify = (/** @type {string} */ label) => (multiple ? label : "only");
  const chosen = () => host.entries().flatMap(({ part, pending }) => (pending ? [] : [part]));

  const single = !multiple && !host.deciding;
  /** The entry that the next label replaces. */
  let editedId = "";

  /** @param {string} label */
  function pick(label) {
    const id = identify(label);
    const edited = host.entries().find((entry) => entry.id === editedId);
    // Choosing a suggested label confirms it.
    const others = without(host.entries(), editedId).filter(
      ({ part, pending }) => !pending || part !== label,
    );
    const off = chosen().includes(label) && !single && !edited;
    const { origin = edited?.origin } = others.find((entry) => entry.id === id) ?? {};
    editedId = "";
    host.change(off ? without(others, id) : withEntry(others, { id, origin, part: label }));
    if (single) host.shell.submit();
  }

  const palette = new Palette(host.shell.keys, pick, { leaves: single, chains: !single });
  palette.element.classList.add("roomy");
  if (!host.deciding) {
    palette.addHint(
      multiple
        ? gettext("Choose every label that applies, then submit.")
        : gettext("Choose one label. That submits it."),
    );
  }

  return {
    element: palette.element,
    single,
    reset() {
      editedId = "";
    },
    render: () => palette.show(chosen()),
    edit(id) {
      editedId = id;
      palette.search();
    },
    parse: (raw) => (typeof raw === "string" ? raw : undefined),
    identify,
    summarise: (label) => labelOf(label).name,
    describe: (label) => [labelOf(label).name, h("small", {}, labelOf(label).definition)],
  };
}
