/** Loads the project's editor, and converts between an answer and the editor's list of entries. */

import { config } from "../dom.js";
import { showToast } from "../widgets/toast.js";

/** @import { EditorHost, Editor, Entry, Json } from "../types.js" */

export const newId = () => Math.random().toString(36).slice(2);

/**
 * Return the entries with `entry` replacing the one with its id, or else appended.
 * @template Part @param {Entry<Part>[]} entries @param {Entry<Part>} entry
 */
export function withEntry(entries, entry) {
  const index = entries.findIndex(({ id }) => id === entry.id);
  return index < 0 ? [...entries, entry] : entries.with(index, entry);
}

/** @template Part @param {Entry<Part>[]} entries @param {string} id */
export const without = (entries, id) => entries.filter((entry) => entry.id !== id);

/**
 * Load the editor for the project's kind, and return it with helpers for stages.
 * @param {EditorHost<any>} host
 */
export async function loadEditor(host) {
  /** @type {Editor<any>} */
  const editor = (await import(`./${config.project.kind}.js`)).default(host);
  const filled = () =>
    host.entries().filter(({ part, pending }) => !pending && !editor.isBlank?.(part));
  /** @type {Entry<any>[] | undefined} */
  let warnedAbout;
  /** @type {Set<string>} The warnings already shown for those entries. */
  const warnings = new Set();
  const parts = () => filled().map(({ part }) => part);

  /** @param {Json | null} answer @returns {Entry<any>[]} */
  function entriesOf(answer) {
    const raw = answer && (editor.read?.(answer) ?? answer[config.field]);
    const parts = (Array.isArray(raw) ? raw : []).map(editor.parse).filter(Boolean);
    return parts.map((part) => ({ id: editor.identify?.(part) ?? newId(), part }));
  }

  return {
    editor,
    entriesOf,
    parts,

    /** Return `base` with its parts replaced by the entries. @param {Json} base */
    answerFrom: (base) => ({
      ...base,
      ...(editor.write?.(parts()) ?? { [config.field]: parts() }),
    }),

    /**
     * Return whether the entries can be submitted. If not, focus the first problem.
     * @param {(entry: Entry<any>) => boolean} [isAccepted] Whether to skip an entry's warnings.
     */
    check(isAccepted = () => false) {
      if (warnedAbout !== host.entries()) warnings.clear();
      warnedAbout = host.entries();
      for (const entry of filled()) {
        const problem = entry.settled ? undefined : editor.check?.(entry.part);
        if (!problem || (problem.isWarning && (warnings.has(problem.text) || isAccepted(entry))))
          continue;
        warnings.add(problem.text);
        showToast(problem.text);
        if (problem.outsideField) editor.select?.(entry.id);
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
