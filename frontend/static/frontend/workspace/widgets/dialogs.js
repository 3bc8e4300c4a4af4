/** The workspace's dialogs: recent answers, flagging, and discarding a revision. */

import { blurField, byId, config, dialogById, h, shortId } from "../dom.js";
import { closest, keyName } from "../keyboard/shortcuts.js";
import { projectPath, request } from "../server/api.js";

/** @import { Outbox } from "../server/outbox.js" */
/** @import { Assignment, Json } from "../types.js" */

for (const dialog of document.querySelectorAll("dialog")) {
  // A closed dialog's field keeps the focus until the next frame, and a quick Enter would reach it.
  dialog.oncancel = blurField;
  const close = () => {
    blurField();
    dialog.close();
  };
  dialog.addEventListener("click", (event) => {
    if (closest(event, ".close")) close();
  });
  // A digit picks the choice with that number.
  dialog.addEventListener("keydown", (event) => {
    const key = keyName(event);
    if (closest(event, "input[type=text]")) return;
    const choices = dialog.querySelectorAll(".choices :is(button, input)");
    const choice = /^[1-9]$/.test(key) && choices[Number(key) - 1];
    if (choice instanceof HTMLElement) {
      choice.focus();
      choice.click();
    } else if (key === dialog.dataset.opens) close();
    else return;
    event.preventDefault();
  });
}

/** @param {(body: Json) => void} flag */
export function askForFlag(flag) {
  const form = /** @type {HTMLFormElement} */ (byId("flag-form"));
  form.reset();
  form.onsubmit = () => flag(Object.fromEntries(new FormData(form)));
  dialogById("flag").showModal();
}

/** Ask before an unsent revision is lost. @param {() => void} discard */
export function askToDiscard(discard) {
  byId("discard-revision").onclick = () => {
    dialogById("discard").close();
    discard();
  };
  dialogById("discard").showModal();
}

/**
 * Open the dialog that lists recent answers and skips.
 * @param {Outbox} outbox
 * @param {Assignment[]} skipped The latest first.
 * @param {(answer: Json) => string} summarise
 * @param {(assignment: Assignment) => void} reopen
 */
export async function showRecent(outbox, skipped, summarise, reopen) {
  const dialog = dialogById("recent");
  const list = h("div", { className: "choices" });
  /** @param {Assignment} assignment */
  function offer(assignment) {
    const { item, answer } = assignment;
    const number = list.children.length + 1;
    const src = `${config.api}${projectPath}/items/${item.id}/thumbnail`;
    const row = h(
      "button",
      {},
      h("kbd", { className: number < 10 ? "" : "unseen" }, String(number)),
      h("img", { src, alt: "", loading: "lazy" }),
      h(
        "span",
        {},
        h("strong", {}, answer ? summarise(answer) : gettext("Skipped")),
        h("small", {}, shortId(item)),
      ),
    );
    row.onclick = () => {
      blurField();
      dialog.close();
      reopen(assignment);
    };
    list.append(row);
    if (number === 1) row.focus();
  }

  byId("recent-answers").replaceChildren(list);
  byId("recent-none").hidden = byId("recent-failed").hidden = true;
  dialog.showModal();
  // Unsent answers are the most recent, so they come first.
  const unsent = outbox.waiting.filter(({ action }) => action === "submit").reverse();
  for (const { assignment, body } of unsent) offer({ ...assignment, ...body, draft: null });
  const path = `${projectPath}/recent?stage=${config.stage}`;
  const reply = await request("GET", path).catch(() => null);
  for (const sent of reply?.assignments ?? []) {
    if (!unsent.some(({ assignment }) => assignment.id === sent.id)) offer(sent);
  }
  skipped.forEach(offer);
  byId("recent-none").hidden = list.children.length > 0 || !reply;
  byId("recent-failed").hidden = Boolean(reply);
}
