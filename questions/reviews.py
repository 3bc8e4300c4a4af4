"""The review stage, in which two different people must accept each wording."""

from enum import StrEnum, auto
from typing import Any

from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel, StrictBool

from adjudication.models import Gold
from annotation.images import flags
from annotation.messages import translated
from annotation.models import Answer, Assignment, Flag, Item, Role
from annotation.queue.conflicts import ChangedError
from annotation.queue.seats import LockedSubject
from annotation.signals import flags_changed
from annotation.stages.base import Stage, validated
from questions import wordings
from questions.models import Question, Wording
from twinread import kinds
from twinread.errors import InputError, Message, Problem


class Verdict(StrEnum):
    ACCEPT = auto()
    REJECT = auto()
    EDIT = auto()
    WRONG_GOLD = auto()


class _Review(BaseModel, extra="forbid"):
    verdict: Verdict
    question: str | None = None
    insist: StrictBool = False


class Review(Stage):
    name = wordings.STAGE
    title = _("Review")
    role = Role.REVIEWER
    shows_gold = True

    def present(self, assignment: Assignment) -> dict[str, Any]:
        wording = _wording(assignment)
        question, region = wording.question, wording.question.region
        gold = Gold.objects.current().filter(item=question.item_id).first()
        regions = gold.body[assignment.project.kind.field] if gold else []
        return {
            "question": {
                "question": wording.text,
                "answer": question.answer,
                "box": region["box"],
                "polygon": region.get("polygon"),
                "labels": region["labels"],
                "warnings": [translated(message) for message in wording.warning_messages],
                "other_regions": [other for other in regions if other != region],
                "ignored": gold.body.get("ignored", []) if gold else [],
            }
        }

    def clean(self, assignment: Assignment, raw: object) -> kinds.Answer:
        review = validated(_Review, raw)
        wording = _wording(assignment)
        typed = wording.text if review.question is None else review.question
        unchanged = typed.split() == wording.text.split()
        if review.verdict != Verdict.EDIT:
            if unchanged:
                return {"verdict": review.verdict.value}
            raise InputError(Problem("question", Message("Only an edit changes the question.")))
        if review.question is None:
            raise InputError(Problem("question", Message("An edit needs the new question.")))
        if unchanged:
            return {"verdict": Verdict.ACCEPT.value}
        try:
            text = wordings.checked(wording.question, typed, insist=review.insist)
        except InputError as error:
            raise error.at("question") from None
        return {"verdict": Verdict.EDIT.value, "question": text}

    def answered(self, locked: LockedSubject, answer: Answer) -> None:
        _decide(locked, _wording(answer.assignment))
        if answer.body["verdict"] == Verdict.WRONG_GOLD:
            _update_report(answer.assignment)

    def revised(self, locked: LockedSubject, answer: Answer, earlier: Answer) -> None:
        """Decide on the wording again. An edit that came from the earlier verdict is discarded."""
        wording = _wording(answer.assignment)
        edits = _edits_since(wording)
        # Another reviewer's edit has replaced the wording, whatever this one now thinks of it.
        if not edits or Verdict.EDIT in (answer.body["verdict"], earlier.body["verdict"]):
            wordings.retire(Wording.objects.filter(pk__in=edits))
            _decide(locked, wording)
        if Verdict.WRONG_GOLD in (answer.body["verdict"], earlier.body["verdict"]):
            _update_report(answer.assignment)

    def note_revised(self, locked: LockedSubject, answer: Answer) -> None:
        if answer.body["verdict"] == Verdict.WRONG_GOLD:
            _update_report(answer.assignment)


def follow_reports(item: Item, **_: object) -> None:
    """Have a question reviewed again once the report that its gold is wrong has been answered."""
    if not (item.excluded or flags.gold_reports(item).exists()):
        for question in item.questions.filter(state=Question.State.WRONG_GOLD):
            wordings.review_again(question)


_STATES: dict[str, Question.State] = {
    Wording.Outcome.OPEN: Question.State.IN_REVIEW,
    Wording.Outcome.ACCEPTED: Question.State.ACCEPTED,
    Wording.Outcome.REJECTED: Question.State.REJECTED,
    Wording.Outcome.WRONG_GOLD: Question.State.WRONG_GOLD,
}
_NEGATIVE_OUTCOMES = {
    Verdict.EDIT: Wording.Outcome.EDITED,
    Verdict.WRONG_GOLD: Wording.Outcome.WRONG_GOLD,
    Verdict.REJECT: Wording.Outcome.REJECTED,
}


def _wording(assignment: Assignment) -> Wording:
    return Wording.objects.select_related("question").get(pk=assignment.subject_id)


def _edits_since(wording: Wording) -> list[int]:
    """Return the ids of the edits that lead from a wording to the question's current one."""
    question, edits = wording.question, []
    current = question.wording
    if current is None or question.state != _STATES.get(current.outcome):
        raise ChangedError  # An earlier version of Twinread withdrew it or made it stale.
    while current != wording:
        if current.edit_of is None:
            raise ChangedError
        edits.append(current.pk)
        current = current.edit_of
    return edits


def _decide(locked: LockedSubject, wording: Wording) -> None:
    """Work out a wording's outcome from the reviews that count, and act on it."""
    question = wording.question
    reviews = Answer.objects.filter(seat__subject=wording.pk).order_by("pk")
    verdicts = list(reviews.values_list("body", "seat__holder"))
    wording.outcome = _outcome(wording, [body["verdict"] for body, _ in verdicts])
    wording.save(update_fields=["outcome"])
    if wording.outcome == Wording.Outcome.OPEN:
        wordings.open_seats(locked)
    elif wording.outcome != Wording.Outcome.ACCEPTED:
        locked.outdate()
        locked.close()

    if wording.outcome == Wording.Outcome.EDITED:
        text, author_id = [(body["question"], by) for body, by in verdicts if "question" in body][
            -1
        ]
        edit = Wording(
            question=question,
            text=text,
            warnings=wordings.warnings_about(question, text),
            author_id=author_id,
            draft_id=wording.draft_id,
            edit_of=wording,
        )
        wordings.propose(edit, paused=locked.subject.paused)
    else:
        question.wording, question.state = wording, _STATES[wording.outcome]
        question.save(update_fields=["wording", "state"])


def _outcome(wording: Wording, verdicts: list[str]) -> Wording.Outcome:
    for verdict, outcome in _NEGATIVE_OUTCOMES.items():
        if verdict in verdicts:
            return outcome
    acceptances = len(verdicts) + (wording.author_id is not None)
    return Wording.Outcome.ACCEPTED if acceptances == wordings.ACCEPTANCES else Wording.Outcome.OPEN


def _update_report(assignment: Assignment) -> None:
    """Keep one flag on the image for all of a reviewer's reports that its gold is wrong."""
    item, reviewer = assignment.item, assignment.holder
    reports = Answer.objects.filter(
        seat__subject__item=item, seat__holder=reviewer, body__verdict=Verdict.WRONG_GOLD.value
    )
    about = reports.order_by("pk").values_list("seat__subject__wording__question__region", "note")
    flag = flags.gold_reports(item).filter(author=reviewer)
    if not (notes := "\n".join(f"“{region['text']}” {note}".strip() for region, note in about)):
        flag.delete()
    elif not flag.update(note=notes):
        item.flags.create(author=reviewer, reason=Flag.Reason.GOLD, note=notes)
    flags_changed.send(Flag, item=item)
