/** The stage in which a second person confirms or fixes a transcript. */

export { default } from "./transcribe.js";
