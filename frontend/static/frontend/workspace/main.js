/** The workspace's entry point: loads the stage's module and starts the shell. */

import { config } from "./dom.js";
import { Shell } from "./shell.js";

const stage = await import(`./stages/${config.stage}.js`);
await new Shell().start(stage.default);
