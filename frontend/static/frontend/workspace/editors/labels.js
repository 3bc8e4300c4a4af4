/** Labels for the whole image. */

import { config, h } from "../dom.js";
import { withEntry, without } from "../entries.js";
import { labelOf, Palette } from "../palette.js";

/** @import { Bench, Editor } from "../types.js" */

/** @param {Bench<string>} bench @returns {Editor<string>} */
export default function labels(bench) {
  const multiple = config.taxonomy?.multiple;
  const identify = (/** @type {string} */ label) => (multiple ? label : "only");
  const chosen = () => bench.entries().map(({ part }) => part);

  const single = !multiple && !bench.deciding;
  /** The entry that the next label replaces. */
  let editedId = "";

  /** @param {string} label */
  function pick(label) {
    const id = identify(label);
    const edited = bench.entries().find((entry) => entry.id === editedId);
    const others = without(bench.entries(), editedId);
    const off = chosen().includes(label) && !single && !edited;
    const { origin = edited?.origin } = others.find((entry) => entry.id === id) ?? {};
    editedId = "";
    bench.change(off ? without(others, id) : withEntry(others, { id, origin, part: label }));
    if (single) bench.shell.submit();
  }

  const palette = new Palette(bench.shell.keys, pick, { leaves: single, chains: !single });
  palette.element.classList.add("roomy");
  if (!bench.deciding) {
    palette.advise(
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
    revive: (raw) => (typeof raw === "string" ? raw : undefined),
    identify,
    summarise: (label) => labelOf(label).name,
    describe: (label) => [labelOf(label).name, h("small", {}, labelOf(label).definition)],
  };
}
