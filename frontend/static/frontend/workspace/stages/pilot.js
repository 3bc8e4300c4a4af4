/** The pilot stage. It works like annotation. */

export { default } from "./annotate.js";
