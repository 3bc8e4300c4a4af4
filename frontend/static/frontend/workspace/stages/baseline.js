/** The stage for a human baseline on whole images. It works like annotation. */

export { default } from "./annotate.js";
