/** Counts active time on the open assignment, and renews its lease while the user is active. */

import { loadLocal, saveLocal } from "./storage.js";

/** @import { Queue } from "./queue.js" */
/** @import { Assignment } from "../types.js" */

/** A longer gap between two inputs counts as this many seconds. */
const MAX_GAP_SECONDS = 30;
const RENEW_MS = 5 * 60_000;
/** A renewal also detects whether the answers or the gold on screen have been revised. */
const CHECK_MS = 15_000;

/**
 * Call `onInput` with the active seconds before each input. Return a function that restarts the
 * clock.
 * @param {(seconds: number) => void} onInput
 */
export function timeInputs(onInput) {
  let last = 0;
  function tick() {
    const now = Date.now();
    onInput(Math.min(Math.max(now - last, 0) / 1000, MAX_GAP_SECONDS));
    last = now;
  }
  for (const type of ["keydown", "input", "pointerdown", "pointermove", "wheel"]) {
    addEventListener(type, tick, { capture: true, passive: true });
  }
  return () => {
    last = Date.now();
  };
}

/**
 * Start tracking. Return a function to call whenever an assignment is shown.
 * @param {Queue} queue
 */
export function watchActivity(queue) {
  let renewed = 0;

  const restartClock = timeInputs((seconds) => {
    const { current } = queue;
    const now = Date.now();
    if (!current) return;
    current.seconds = (current.seconds ?? 0) + seconds;
    const canChange = current.comparison || current.question || current.gold;
    if (now - renewed < (canChange ? CHECK_MS : RENEW_MS)) return;
    renewed = now;
    queue.renew(current);
  });

  addEventListener("pagehide", () =>
    saveLocal("clock", [queue.current?.id, queue.current?.seconds]),
  );

  return (/** @type {Assignment} */ assignment) => {
    const [id, seconds] = loadLocal("clock") ?? [];
    if (id === assignment.id && !assignment.answer) assignment.seconds ??= seconds ?? 0;
    restartClock();
    renewed = Date.now();
  };
}
