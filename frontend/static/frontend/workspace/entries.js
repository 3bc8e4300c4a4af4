/** An answer as a list of entries, which is how stages and editors share it. */

import { config } from "./dom.js";
import { say } from "./toast.js";

/** @import { Bench, Editor, Entry, Json } from "./types.js" */

export const newId = () => Math.random().toString(36).slice(2);

/**
 * With `entry` in place of the one with its id, or else at the end.
 * @template Part @param {Entry<Part>[]} entries @param {Entry<Part>} entry
 */
export function withEntry(entries, entry) {
  const index = entries.findIndex(({ id }) => id === entry.id);
  return index < 0 ? [...entries, entry] : entries.with(index, entry);
}

/** @template Part @param {Entry<Part>[]} entries @param {string} id */
export const without = (entries, id) => entries.filter((entry) => entry.id !== id);

/** The editor of the project's kind, and what both stages that use it ask of it. @param {Bench<any>} bench */
export async function loadEditor(bench) {
  /** @type {Editor<any>} */
  const editor = (await import(`./editors/${config.project.kind}.js`)).default(bench);
  const filled = () => bench.entries().filter(({ part }) => !editor.isBlank?.(part));
  /** @type {Entry<any>[] | undefined} */
  let warnedOf;
  /** @type {Set<string>} What has been asked about those entries. */
  const warnings = new Set();
  const parts = () => filled().map(({ part }) => part);

  /** @param {Json | null} answer @returns {Entry<any>[]} */
  function entriesOf(answer) {
    const raw = answer && (editor.read?.(answer) ?? answer[config.field]);
    const parts = (Array.isArray(raw) ? raw : []).map(editor.revive).filter(Boolean);
    return parts.map((part) => ({ id: editor.identify?.(part) ?? newId(), part }));
  }

  return {
    editor,
    entriesOf,
    parts,

    /** Return `base` with the entries in place of its own parts. @param {Json} base */
    answerFrom: (base) => ({
      ...base,
      ...(editor.write?.(parts()) ?? { [config.field]: parts() }),
    }),

    /**
     * Return whether the entries can be submitted. If not, the keyboard goes to the fault.
     * @param {(entry: Entry<any>) => boolean} [isAccepted] Whether its passable faults need no question.
     */
    check(isAccepted = () => false) {
      if (warnedOf !== bench.entries()) warnings.clear();
      warnedOf = bench.entries();
      for (const entry of filled()) {
        const fault = entry.settled ? undefined : editor.check?.(entry.part);
        if (!fault || (fault.passable && (warnings.has(fault.text) || isAccepted(entry)))) continue;
        warnings.add(fault.text);
        say(fault.text);
        if (fault.outsideField) editor.select?.(entry.id);
        else editor.edit(entry.id);
        return false;
      }
      return true;
    },

    /** @param {Json} answer */
    summarise: (answer) =>
      entriesOf(answer)
        .map(({ part }) => editor.summarise(part))
        .join(" · ") || gettext("Nothing here"),
  };
}
