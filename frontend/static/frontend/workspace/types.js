/**
 * The types that the workspace's modules share. Browsers never load this file.
 *
 * A stage is `stages/NAME.js`, whose default export takes the `Shell` and returns a `Stage`.
 * An editor is `editors/KIND.js`, whose default export takes a `EditorHost` and returns an `Editor`.
 */

/** @import { Shell } from "./shell.js" */

/**
 * The user interface of one stage. The shell does the rest: the queue, the image, drafts, undo,
 * skip, flag and recent answers. A stage puts its elements in `shell.panel`, its shortcuts in
 * `shell.keys` and its shapes on `shell.overlay`. It never mutates `shell.work`: it passes a new
 * value to `shell.change`.
 *
 * @template Work
 * @typedef {object} Stage
 * @property {(assignment: Assignment, saved: Json | null) => Work} open
 *   Return the initial work. `saved` is a draft, or an earlier answer that is being revised.
 * @property {() => void} render Show `shell.work`. Called after `open` and after each change.
 * @property {() => Json} draft Return the draft to save, which `open` later gets as `saved`.
 * @property {() => {answer: Json, note?: string} | undefined} finish
 *   Return what to submit, or show a toast about what is missing and return nothing.
 * @property {(answer: Json) => string} summarise Describe an answer in a few words.
 * @property {(feedback: Json, about: Assignment) => void} [onFeedback] The server graded an answer.
 */

/**
 * What a stage provides to its editor.
 *
 * @template Part
 * @typedef {object} EditorHost
 * @property {Shell<any>} shell
 * @property {boolean} deciding Whether the answer will be gold.
 * @property {() => Entry<Part>[]} entries
 * @property {(entries: Entry<Part>[], gesture?: string) => void} change
 * @property {(id: string) => void} [selected] Called when the selection changes. "" is none.
 * @property {(outline: Outline) => boolean | undefined} [redraw] Return whether it took a new shape.
 */

/**
 * @template Part
 * @typedef {object} Editor
 * @property {HTMLElement} element
 * @property {() => void} reset Clear the state of the previous image.
 * @property {() => void} render
 * @property {(id: string) => void} edit Focus an entry.
 * @property {(id: string) => void} [select]
 * @property {() => string} [selectedId]
 * @property {(answer: Json) => unknown[]} [read] Return the parts, if some are outside `config.field`.
 * @property {(parts: Part[]) => Json} [write] The reverse of `read`.
 * @property {(raw: any) => Part | undefined} parse Read a part of a draft, which may lack any key.
 * @property {(part: Part) => string} summarise
 * @property {(part: Part, counterpart: Part | null) => (Node | string)[]} describe
 *   Render a part, highlighting how it differs from the other side's.
 * @property {(part: Part) => (Outline & {ignored?: boolean}) | undefined} [shapeOf]
 * @property {(part: Part, other: Part) => boolean} [isVersionOf] Whether both mark the same thing.
 * @property {boolean} [single] Whether an answer has one part at most, and choosing it submits.
 * @property {(part: Part) => string} [identify] Return a part's id, which is unique in an answer.
 * @property {(part: Part) => boolean} [isBlank] Blank parts are left out of the answer.
 * @property {(part: Part) => Problem | undefined} [check]
 * @property {() => boolean} [begin] Handle Enter on an empty answer. Return whether it started a part.
 */

/**
 * @typedef {object} Problem
 * @property {string} text
 * @property {boolean} [isWarning] Whether submitting again accepts it.
 * @property {boolean} [outsideField] Whether it is fixed with shortcuts, and not by typing.
 */

/**
 * @template Part
 * @typedef {{id: string, part: Part, settled?: boolean, origin?: string, pending?: boolean}} Entry
 *   One pair, region or label. In adjudication, `origin` is its difference's id, or "agreed".
 *   A `pending` one is a suggestion that has not been confirmed, and is no part of the answer.
 */

/** @typedef {Record<string, any>} Json */
/** @typedef {[left: number, top: number, right: number, bottom: number]} Box */
/** @typedef {[x: number, y: number]} Point */
/** @typedef {{box: Box, polygon?: Point[]}} Outline With a polygon, `box` is its bounding box. */

/**
 * @typedef {object} Item
 * @property {string} id
 * @property {string} image_url
 * @property {number} width
 * @property {number} height
 * @property {string} language
 */

/**
 * An assignment from the API, with its stage's extra keys. One with an `answer` is being revised.
 * `seconds` is the active time that this page has counted, and `unconfirmed` has the hashes of
 * drafts that it sent without getting a reply.
 *
 * @typedef {Json & {
 *   id: number, item: Item, draft: Json | null, draft_version: number, guideline_version: number,
 *   answer?: Json, note?: string, revisable_until?: string, seconds?: number, unconfirmed?: number[],
 * }} Assignment
 */

/** @typedef {{id: string, name: string, definition: string, retired: boolean}} Label */
/** @typedef {{multiple: boolean, categories: {name: string, labels: Label[]}[]}} Taxonomy */

/**
 * @typedef {object} Config
 * @property {{slug: string, kind: string, unit: "word" | "line" | "any"}} project
 * @property {number} user
 * @property {string} stage
 * @property {string} scope The localStorage prefix for this user and project.
 * @property {string} api
 * @property {string} field The key under which an answer lists its parts.
 * @property {Record<string, string>} causes
 * @property {Taxonomy | null} taxonomy
 * @property {number} today
 * @property {number | null} cap The most tasks that the user may finish.
 * @property {number} finished How many of those they had finished when the page opened.
 */

export {};
