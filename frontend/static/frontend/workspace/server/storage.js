/** JSON values in localStorage, kept apart for each user, project and stage. */

import { config } from "../dom.js";

const prefix = `twinread/${config.scope}/${config.stage}/`;

/**
 * Store a value, and return false if there is no room.
 * @param {string} name @param {unknown} value
 */
export function saveLocal(name, value) {
  try {
    localStorage.setItem(prefix + name, JSON.stringify(value));
    return true;
  } catch {
    removeLocal(name); // Or a reload would bring back the older value.
    return false;
  }
}

/** @param {string} name */
export const removeLocal = (name) => localStorage.removeItem(prefix + name);

/** @param {string} name */
export const loadLocal = (name) => JSON.parse(localStorage.getItem(prefix + name) ?? "null");

/** @param {string} folder */
export const loadAllLocal = (folder) =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(prefix + folder))
    .map((key) => loadLocal(key.slice(prefix.length)));
