/** The stage for a spot check, or for gold that a lead has sent back. */

export { default } from "./recheck.js";
