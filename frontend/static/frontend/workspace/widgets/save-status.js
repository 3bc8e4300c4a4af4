/** The save indicator, and the notices about requests that the server refused. */

import { blurField, byId, config, h, shortId } from "../dom.js";

/** @import { RequestError } from "../server/api.js" */
/** @import { Message, Outbox } from "../server/outbox.js" */
/** @import { Queue } from "../server/queue.js" */
/** @import { Assignment, Item } from "../types.js" */

/** @type {Map<RequestError, HTMLElement>} */
let notices = new Map();
/** @type {Map<string, HTMLElement>} By the image's id. */
const alerts = new Map();

/**
 * Show a message about an image until it is dismissed or cleared.
 * @param {Item} item @param {string} title With `%(name)s`. @param {string} text
 */
export function showAlert(item, title, text) {
  clearAlert(item);
  const dismiss = { className: "quiet", onclick: () => clearAlert(item) };
  const notice = h(
    "div",
    { className: "notice message", role: "alert" },
    sentenceOf(item, title, text),
    h("button", dismiss, gettext("Dismiss")),
  );
  alerts.set(item.id, byId("notices").appendChild(notice));
}

/** @param {Item} item */
export function clearAlert({ id }) {
  alerts.get(id)?.remove();
  alerts.delete(id);
}

/** @param {Item} item @param {string} title @param {string} text */
const sentenceOf = (item, title, text) =>
  h("p", {}, h("strong", {}, interpolate(title, { name: shortId(item) }, true)), ` ${text}`);

/**
 * Update the save indicator, the notices and the day's count.
 * @param {Pick<Queue, "outbox" | "current" | "answered">} queue
 * @param {(assignment: Assignment) => void} reopen
 */
export function showStatus({ outbox, current, answered }, reopen) {
  const earlier = notices;
  notices = new Map();
  for (const message of outbox.messages.values()) {
    const error = outbox.refusalOf(message.assignment);
    if (!error) continue;
    const notice =
      earlier.get(error) ?? byId("notices").appendChild(noticeOf(message, error, outbox, reopen));
    notice.classList.toggle("open", message.assignment === current);
    notices.set(error, notice);
  }
  for (const [error, notice] of earlier) if (!notices.has(error)) notice.remove();

  const unsent = outbox.waiting.some(({ action }) => action !== "renew");
  const sending = outbox.waiting.some((one) => one.action !== "renew" && !outbox.isHeldBack(one));
  let [state, text] = ["saved", gettext("Saved")];
  if (notices.size) [state, text] = ["refused", gettext("Not accepted")];
  else if (sending && !outbox.error) [state, text] = ["saving", gettext("Saving…")];
  else if (unsent && !outbox.durable) [state, text] = ["refused", gettext("Not saved")];
  else if (unsent) [state, text] = ["kept", gettext("Kept in this browser")];
  else if (current?.answer && current.draft) [state, text] = ["kept", gettext("Not submitted")];
  const saved = byId("saved");
  if (saved.textContent !== text) saved.textContent = text;
  saved.dataset.state = state;
  const signedOut = outbox.error?.status === 401;
  byId("signed-out").hidden = !signedOut;
  const otherUser = outbox.error?.code === "other_user";
  byId("other-user").hidden = !otherUser;
  const { isLocked } = outbox;
  document.body.classList.toggle("locked", isLocked);
  if (isLocked) {
    blurField();
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  }
  byId("offline").hidden = signedOut || otherUser || !outbox.error?.isTemporary;
  const count = config.today + answered;
  const progress = config.cap && { cap: config.cap, finished: config.finished + answered };
  byId("today").textContent = progress
    ? interpolate(gettext("%(finished)s of %(cap)s tasks"), progress, true)
    : interpolate(gettext("%(count)s today"), { count }, true);
}

/**
 * @param {Message} message @param {RequestError} error @param {Outbox} outbox
 * @param {(assignment: Assignment) => void} reopen
 */
function noticeOf({ assignment, action }, error, outbox, reopen) {
  let title = gettext("Your work on %(name)s cannot go on.");
  if (action === "submit") title = gettext("Your answer for %(name)s was not accepted.");
  if (action === "unskip") title = gettext("The skip of %(name)s cannot be undone.");
  const discard = () => outbox.discard(outbox.messages.get(assignment.id));
  const again = {
    className: "reopen",
    hidden: !assignment.draft || action === "unskip" || error.code === "seen_results",
    onclick: () => reopen(assignment),
  };
  return h(
    "div",
    { className: "notice refusal", role: "alert" },
    sentenceOf(assignment.item, title, error.message),
    h("button", again, gettext("Reopen")),
    h(
      "button",
      { className: "quiet", onclick: discard },
      // With a 409, the server has kept what was sent.
      error.status === 409 ? gettext("Dismiss") : gettext("Discard"),
    ),
  );
}
