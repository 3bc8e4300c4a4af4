/**
 * The shapes that the workspace's modules share. Browsers never load this file.
 *
 * A stage is `stages/NAME.js`, whose default export takes the `Shell` and returns a `Stage`.
 * A kind is `editors/NAME.js`, whose default export takes a `Bench` and returns an `Editor`.
 */

/** @import { Shell } from "./shell.js" */

/**
 * What a seat's holder sees and answers. The shell does the rest: the queue, the image, drafts,
 * undo, skip, flag and recent answers. A stage puts its elements in `shell.panel`, its keys in
 * `shell.keys` and its boxes on `shell.overlay`. It reads `shell.work`, and never alters it: it
 * hands the next one to `shell.change`.
 *
 * @template Work
 * @typedef {object} Stage
 * @property {(assignment: Assignment, saved: Json | null) => Work} open
 *   The work to start from. `saved` is a draft, or an earlier answer that is being revised.
 * @property {() => void} render Show `shell.work`. Called after `open` and after each change.
 * @property {() => Json} draft The work as `open` will get it back.
 * @property {() => {answer: Json, note?: string} | undefined} finish
 *   What to submit, or nothing once a toast has told what is missing.
 * @property {(answer: Json) => string} summarise An answer in a few words.
 * @property {(feedback: Json, about: Assignment) => void} [told] The server judged an answer.
 */

/**
 * What a stage lends to an editor.
 *
 * @template Part
 * @typedef {object} Bench
 * @property {Shell<any>} shell
 * @property {boolean} deciding Whether the answer will be gold.
 * @property {() => Entry<Part>[]} entries
 * @property {(entries: Entry<Part>[], gesture?: string) => void} change
 * @property {(id: string) => void} [selected] The person has selected an entry, or none.
 */

/**
 * @template Part
 * @typedef {object} Editor
 * @property {HTMLElement} element
 * @property {() => void} reset Forget the last image.
 * @property {() => void} render
 * @property {(id: string) => void} edit Put the keyboard on one entry.
 * @property {(id: string) => void} [select]
 * @property {(answer: Json) => unknown[]} [read] An answer's parts, if they are not all in its field.
 * @property {(parts: Part[]) => Json} [write] The reverse of `read`.
 * @property {(raw: any) => Part | undefined} revive A part of a draft, which may lack anything.
 * @property {(part: Part) => string} summarise
 * @property {(part: Part, rival: Part | null) => (Node | string)[]} describe
 *   A part, with what sets it apart from its rival marked.
 * @property {(part: Part) => (Outline & {ignored?: boolean}) | undefined} [shapeOf]
 * @property {(part: Part, other: Part) => boolean} [isVersionOf] Whether both mark the same thing.
 * @property {boolean} [single] Whether an answer has one part at most, and choosing it submits.
 * @property {(part: Part) => string} [identify] Of parts with one id, an answer holds only one.
 * @property {(part: Part) => boolean} [isBlank] Blank parts are left out of the answer.
 * @property {(part: Part) => Fault | undefined} [check]
 * @property {() => boolean} [begin] Enter on an empty answer. Whether it started a part.
 */

/**
 * @typedef {object} Fault
 * @property {string} text
 * @property {boolean} [passable] Whether submitting again accepts it.
 * @property {boolean} [outsideField] Whether it is fixed with shortcuts, and not by typing.
 */

/**
 * @template Part
 * @typedef {{id: string, part: Part, settled?: boolean, origin?: string}} Entry
 *   One pair, region or label. On the desk, `origin` is the id of its difference, or "agreed".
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
 * As the API gives it, with whatever its stage adds. One with an `answer` is being revised.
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
 * @property {string} scope Names this person's work on this project in the browser's storage.
 * @property {string} api
 * @property {string} field The key under which an answer lists its parts.
 * @property {Record<string, string>} causes
 * @property {Taxonomy | null} taxonomy
 * @property {number} today
 */

export {};
