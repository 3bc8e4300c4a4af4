/** The stage in which a lead gives a practice image its known answer. */

export { default } from "./annotate.js";
