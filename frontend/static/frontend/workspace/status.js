/** Whether the work is saved, and what to do about whatever the server refused. */

import { byId, config, h, leaveField, shortId } from "./dom.js";

/** @import { Failure } from "./api.js" */
/** @import { Letter, Outbox } from "./outbox.js" */
/** @import { Queue } from "./queue.js" */
/** @import { Assignment, Item } from "./types.js" */

/** @type {Map<Failure, HTMLElement>} */
let notices = new Map();
/** @type {Map<string, HTMLElement>} By the image's id. */
const messages = new Map();

/** Show a message about an image until it is dismissed or cleared. @param {Item} item @param {string} title With `%(name)s`. @param {string} text */
export function inform(item, title, text) {
  clearMessage(item);
  const dismiss = { className: "quiet", onclick: () => clearMessage(item) };
  const message = h(
    "div",
    { className: "notice message", role: "alert" },
    sentenceOf(item, title, text),
    h("button", dismiss, gettext("Dismiss")),
  );
  messages.set(item.id, byId("notices").appendChild(message));
}

/** @param {Item} item */
export function clearMessage({ id }) {
  messages.get(id)?.remove();
  messages.delete(id);
}

/** @param {Item} item @param {string} title @param {string} text */
const sentenceOf = (item, title, text) =>
  h("p", {}, h("strong", {}, interpolate(title, { name: shortId(item) }, true)), ` ${text}`);

/**
 * @param {Pick<Queue, "outbox" | "current" | "answered">} queue
 * @param {(assignment: Assignment) => void} reopen
 */
export function showStatus({ outbox, current, answered }, reopen) {
  const earlier = notices;
  notices = new Map();
  for (const letter of outbox.letters.values()) {
    const failure = outbox.refusalOf(letter.assignment);
    if (!failure) continue;
    const notice =
      earlier.get(failure) ??
      byId("notices").appendChild(noticeOf(letter, failure, outbox, reopen));
    notice.classList.toggle("open", letter.assignment === current);
    notices.set(failure, notice);
  }
  for (const [failure, notice] of earlier) if (!notices.has(failure)) notice.remove();

  const unsent = outbox.waiting.some(({ action }) => action !== "renew");
  let [state, text] = ["saved", gettext("Saved")];
  if (notices.size) [state, text] = ["refused", gettext("Not accepted")];
  else if (unsent && !outbox.trouble) [state, text] = ["saving", gettext("Saving…")];
  else if (unsent && !outbox.durable) [state, text] = ["refused", gettext("Not saved")];
  else if (unsent) [state, text] = ["kept", gettext("Kept in this browser")];
  else if (current?.answer && current.draft) [state, text] = ["kept", gettext("Not submitted")];
  const saved = byId("saved");
  if (saved.textContent !== text) saved.textContent = text;
  saved.dataset.state = state;
  const signedOut = outbox.trouble?.status === 401;
  byId("signed-out").hidden = !signedOut;
  const otherUser = outbox.trouble?.code === "other_user";
  byId("other-user").hidden = !otherUser;
  const { isLocked } = outbox;
  document.body.classList.toggle("locked", isLocked);
  if (isLocked) {
    leaveField();
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  }
  byId("offline").hidden = signedOut || otherUser || !outbox.trouble?.passing;
  const count = config.today + answered;
  byId("today").textContent = interpolate(gettext("%(count)s today"), { count }, true);
}

/**
 * @param {Letter} letter @param {Failure} failure @param {Outbox} outbox
 * @param {(assignment: Assignment) => void} reopen
 */
function noticeOf({ assignment, action }, failure, outbox, reopen) {
  let title = gettext("Your work on %(name)s cannot go on.");
  if (action === "submit") title = gettext("Your answer for %(name)s was not accepted.");
  if (action === "unskip") title = gettext("The skip of %(name)s cannot be undone.");
  const discard = () => outbox.discard(outbox.letters.get(assignment.id));
  const again = {
    className: "reopen",
    hidden: !assignment.draft || action === "unskip" || failure.code === "seen_results",
    onclick: () => reopen(assignment),
  };
  return h(
    "div",
    { className: "notice refusal", role: "alert" },
    sentenceOf(assignment.item, title, failure.message),
    h("button", again, gettext("Reopen")),
    h(
      "button",
      { className: "quiet", onclick: discard },
      // With a 409, the server has kept what was sent.
      failure.status === 409 ? gettext("Dismiss") : gettext("Discard"),
    ),
  );
}
