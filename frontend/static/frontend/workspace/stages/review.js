/** The review stage: check that a question points at its region and at no other. */

import { addStyles, byId, config, h, keyButton } from "../dom.js";
import { keyName } from "../keyboard/shortcuts.js";
import { RequestError, request } from "../server/api.js";
import { addNote } from "../widgets/note.js";
import { showToast } from "../widgets/toast.js";

/** @import { Shell } from "../shell.js" */
/** @import { Assignment, Json, Outline, Stage } from "../types.js" */

/** @typedef {{question: string, note: string}} Work */
/** @typedef {Outline & {text: string}} Region */

/** @param {string} text */
const oneLine = (text) => text.trim().replace(/\s+/g, " ");

/** @param {Shell<Work>} shell @returns {Stage<Work>} */
export default function review(shell) {
  let assignment = /** @type {Assignment} */ ({});
  /** @type {{question: string, reasons: string[]} | undefined} The last edit that was refused. */
  let refused;
  let sending = false;

  const field = h("textarea", {
    id: "question",
    dir: "auto",
    maxLength: 500,
    oninput: () => shell.change({ ...shell.work, question: field.value }, "question"),
    onkeydown(event) {
      if (keyName(event) !== "Enter") return;
      event.preventDefault();
      if (!event.repeat) shell.submit();
    },
  });
  const drafted = h("del", { className: "muted", dir: "auto" });
  const warnings = h("div", { id: "warnings", role: "status" });
  const crop = h("div", { className: "crop" }, h("canvas"));
  const target = h("section");
  const others = h("section");
  const action = document.createTextNode("");
  const heading = h("h2", {}, h("label", { htmlFor: field.id }, gettext("Question")));
  const asked = h("header", {}, heading, keyButton("E", gettext("Edit"), "quiet"));
  const objections = h(
    "div",
    { className: "objections" },
    keyButton("A", gettext("Accept"), "if-objected"),
    keyButton("X", gettext("Reject")),
    keyButton("W", gettext("The gold is wrong")),
  );
  addStyles("review");
  shell.panel.append(h("section", {}, asked, field, drafted, warnings), target, others);
  const renderNote = addNote(shell, gettext("Reviewing"));
  shell.dock.append(objections);
  byId("submit").firstChild?.replaceWith(action);

  /** @param {string} verdict */
  const outcome = (verdict, more = {}) => ({ answer: { verdict, ...more }, note: shell.work.note });
  shell.keys.add(gettext("Reviewing"), [
    { keys: ["A"], shown: ["Enter", "A"], title: gettext("Accept"), leaves: true, run: accept },
    // `leaves`: otherwise a word with an E would type its rest into the question.
    { keys: ["E"], title: gettext("Edit the question"), leaves: true, run: startEditing },
    {
      keys: ["X"],
      title: gettext("Reject"),
      leaves: true,
      run: () => shell.submit(outcome("reject")),
    },
    {
      keys: ["W"],
      title: gettext("The gold is wrong"),
      leaves: true,
      run: () => shell.submit(outcome("wrong_gold")),
    },
  ]);

  function accept() {
    if (isEdited())
      showToast(gettext("The question has been edited. Press Enter to send the edit."));
    else shell.submit(outcome("accept"));
  }

  /**
   * Return the objection that is being revised. Enter keeps it, so that only its note can change.
   */
  const objection = () =>
    ["reject", "wrong_gold"].find((verdict) => verdict === assignment.answer?.verdict);

  function startEditing() {
    field.focus();
    field.setSelectionRange(field.value.length, field.value.length);
  }

  const typed = () => oneLine(shell.work.question);
  const isEdited = () => typed() !== assignment.question.question;
  const refusal = () => (refused?.question === typed() ? refused : undefined);

  /**
   * Send an edited question directly, so that it stays on screen if the server refuses it. Then
   * submit it through the outbox like any answer; the server counts it once.
   */
  async function sendEdit() {
    const [sent, question] = [assignment, typed()];
    const edit = outcome("edit", { question, insist: Boolean(refusal()) });
    sending = field.readOnly = true;
    const body = { ...edit, seconds: sent.seconds };
    const error = await request("POST", `assignments/${sent.id}/submit`, body).catch((e) => e);
    sending = field.readOnly = false;
    if (sent !== assignment) return;
    if (!(error instanceof RequestError) || error.status !== 400) return shell.submit(edit);
    refused = { question, reasons: error.message.replace(/^question: /gm, "").split("\n") };
    render();
  }

  function render() {
    if (field.value !== shell.work.question) field.value = shell.work.question;
    renderNote();
    drafted.hidden = !isEdited();
    /** @type {string[]} */
    const reasons = isEdited() ? (refusal()?.reasons ?? []) : assignment.question.warnings;
    warnings.replaceChildren(...reasons.map((reason) => h("p", {}, reason)));
    const send = refusal() ? gettext("Send anyway") : gettext("Send the edit");
    action.data = isEdited() ? send : objection() ? gettext("Save the note") : gettext("Accept");
    objections.classList.toggle("objected", Boolean(objection()));
  }

  /**
   * @param {Region & {labels: string[]}} region @param {Region[]} rest @param {Outline[]} ignored
   */
  function showRegions({ box, polygon, text, labels }, rest, ignored) {
    const known = config.taxonomy?.categories.flatMap((category) => category.labels) ?? [];
    const names = labels.map((id) => known.find((label) => label.id === id)?.name ?? id);
    const chips = names.map((name) => h("span", { className: "chip" }, name));
    target.replaceChildren(
      h("h2", {}, gettext("It must point at this region")),
      shell.crops.show([{ box, polygon, variant: "selected" }], crop),
      h("p", { id: "answer" }, h("bdi", { className: "letters" }, text), ...chips),
    );
    const rows = rest.map((region) => h("li", {}, h("bdi", {}, region.text || "—")));
    others.replaceChildren(h("h2", {}, gettext("And at none of these")), h("ol", {}, ...rows));
    others.hidden = !rest.length;
    shell.overlay.show("regions", [
      ...ignored.map((outline, index) => ({ ...outline, id: `ignored ${index}`, ignored: true })),
      ...rest.map(({ box, polygon }, index) => ({
        id: `${index}`,
        box,
        polygon,
        tag: `${index + 1}`,
      })),
      { id: "target", box, polygon, tag: "?", variant: "a current" },
    ]);
  }

  return {
    open(opened, saved) {
      const {
        question,
        answer,
        box,
        polygon,
        labels,
        other_regions,
        ignored = [],
      } = opened.question;
      [assignment, refused] = [opened, undefined];
      drafted.textContent = question;
      field.lang = opened.item.language;
      showRegions({ box, polygon, labels, text: answer }, other_regions, ignored);
      return {
        question: String(saved?.question ?? question),
        note: String(saved?.note ?? opened.note ?? ""),
      };
    },
    render,
    draft: () => shell.work,
    finish() {
      if (sending) return;
      if (!isEdited()) return outcome(objection() ?? "accept");
      if (typed()) sendEdit();
      else showToast(gettext("The question is empty. Press X to reject it."));
    },
    summarise: (/** @type {Json} */ { verdict, question }) =>
      ({
        accept: gettext("Accepted"),
        reject: gettext("Rejected"),
        wrong_gold: gettext("The gold is wrong"),
      })[String(verdict)] ?? question,
  };
}
