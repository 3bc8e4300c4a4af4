/** The guidelines drawer. It shows the version that is recorded with each answer. */

import { byId } from "../dom.js";
import { projectPath, request } from "../server/api.js";
import { loadLocal, saveLocal } from "../server/storage.js";

const drawer = /** @type {HTMLDetailsElement} */ (byId("guidelines"));
let wanted = 0;
let shown = 0;

function markRead() {
  if (drawer.open && shown) saveLocal("guidelines", shown);
  byId("unread").hidden = shown <= (loadLocal("guidelines") ?? 0);
}
drawer.ontoggle = markRead;

export function toggleGuidelines() {
  drawer.open = !drawer.open;
}

/** @param {number} version */
export async function showGuidelines(version) {
  if (version <= wanted) return;
  wanted = version;
  const latest = await request("GET", `${projectPath}/guidelines`).catch(() => null);
  if (!latest) {
    wanted = shown;
    return;
  }
  shown = latest.version;
  byId("guidelines-text").innerHTML = latest.html; // The server has sanitised it.
  byId("version").textContent = interpolate(gettext("version %(version)s"), latest, true);
  markRead();
}
