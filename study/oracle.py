"""Oracle text: all of a gold image's text, errors included, typed by one and checked by another."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any

from django.db.models import Count, Exists, OuterRef, Q
from django.utils.translation import gettext_lazy as _
from pydantic import AfterValidator, BaseModel, Field

from adjudication.models import Gold
from annotation.db.chunks import chunks_of
from annotation.images.blackouts import blackouts_of
from annotation.models import Answer, Assignment, Item, Project, Role, Subject
from annotation.queue.seats import LockedSubject, lock_all, open_subjects
from annotation.stages.base import Stage, validated
from study.models import Transcript
from twinread import kinds
from twinread.errors import InputError, Message, Problem
from twinread.text import storable


class _Text(BaseModel, extra="forbid"):
    text: Annotated[str, Field(max_length=20_000), AfterValidator(storable)]


class Transcribe(Stage):
    """Typing an image's whole text. It shows the gold, so reviewers do it and annotators do not."""

    name = "transcribe"
    title = _("Transcribe")
    role = Role.REVIEWER
    occasional = True
    blind = False
    shows_gold = True
    keeps_drafts = True

    def present(self, assignment: Assignment) -> dict[str, Any]:
        text = Transcript.objects.get(pk=assignment.subject_id).text
        gold = _visible_gold(assignment.project, assignment.item)
        return {"gold": gold, "transcript": {"text": text}}

    def clean(self, assignment: Assignment, raw: object) -> kinds.Answer:
        if not (text := validated(_Text, raw).text.strip()):
            raise InputError(Problem("text", Message("Type the image’s text, or flag the image.")))
        gold = _visible_gold(assignment.project, assignment.item)
        if missing := assignment.project.kind.missing_from(text, gold):
            lack = Message(
                "The text lacks “%(words)s”. Type errors as they appear in the image.",
                words="”, “".join(missing),
            )
            raise InputError(Problem("text", lack))
        return {"text": text}

    def answered(self, locked: LockedSubject, answer: Answer) -> None:
        Transcript.objects.filter(pk=locked.subject.pk).update(
            text=answer.body["text"], checked=self.name == Proofread.name
        )
        follow_gold(answer.assignment.project, [locked.subject.item_id])

    def revised(self, locked: LockedSubject, answer: Answer, earlier: Answer) -> None:
        """Store the changed text. A changed transcription is proofread again."""
        if self.name != Proofread.name:
            locked.outdate(Proofread.name, answered=True)
        self.answered(locked, answer)


class Proofread(Transcribe):
    name = "proofread"
    title = _("Proofread")


_STAGES = (Transcribe.name, Proofread.name)


def follow_gold(project: Project, item_ids: Sequence[int], **_: object) -> None:
    """Give each gold image a transcript that holds its errors, or a seat for the next step."""
    if not project.has_oracle:
        return
    # Not a screening or a pilot, whose locks come before that of the round which the caller holds.
    subjects = Subject.objects.filter(item__in=item_ids).filter(
        Q(round__isnull=False) | Exists(Transcript.objects.filter(pk=OuterRef("pk")))
    )
    locked_subjects = {locked.subject.pk: locked for locked in lock_all(subjects)}
    golds = dict(Gold.objects.current().filter(item__in=item_ids).values_list("item", "body"))
    lacking = dict.fromkeys(golds, "")
    for transcript in Transcript.objects.filter(item__in=golds, current=True):
        locked, gold = locked_subjects[transcript.pk], golds[transcript.item_id]
        answers = sum(seat.answer_id is not None for seat in locked.seats)
        # The second check costs queries, and differs only if a part of the image is blacked out.
        if (
            answers
            and project.kind.missing_from(transcript.text, gold)
            and project.kind.missing_from(transcript.text, _visible_gold(project, transcript.item))
        ):
            locked.outdate(answered=True)
            locked.close()
            lacking[transcript.item_id] = transcript.text
            Transcript.objects.filter(pk=transcript.pk).update(current=False)
            continue
        del lacking[transcript.item_id]
        if answers == len(locked.seats) < len(_STAGES):
            locked.add_seat(_STAGES[answers])

    paused = {
        locked.subject.item_id for locked in locked_subjects.values() if locked.subject.paused
    }
    items = list(Item.objects.filter(pk__in=lacking).order_by("pk"))
    Transcript.objects.bulk_create(
        Transcript(subject=subject, item=subject.item, text=lacking[subject.item_id])
        for subject in open_subjects(items, Transcribe.name, paused)
    )


def switch(project: Project) -> None:
    """Open or withdraw the work, as `has_oracle` now says. Typed text is kept."""
    items = project.items.filter(state__in=Item.COMPARED).order_by("pk")
    for chunk in chunks_of(list(items.values_list("pk", flat=True))):
        follow_gold(project, chunk)
        if not project.has_oracle:
            unchecked = Transcript.objects.filter(item__in=chunk, checked=False)
            for locked in lock_all(Subject.objects.filter(pk__in=unchecked)):
                locked.close()


def checked_texts(item_ids: Sequence[int]) -> dict[int, str]:
    checked = Transcript.objects.filter(item__in=item_ids, current=True, checked=True)
    return dict(checked.values_list("item", "text"))


def count_checked(project: Project) -> Counter[bool]:
    """Count the gold images by whether their text has been checked."""
    gold = project.items.filter(state=Item.State.GOLD, excluded=False)
    transcripts = Transcript.objects.filter(item__in=gold, current=True)
    return Counter(dict(transcripts.values_list("checked").annotate(Count("pk"))))


def _visible_gold(project: Project, item: Item) -> kinds.Answer:
    """Return the gold without what is blacked out, which nobody must be asked to type."""
    gold = Gold.objects.current().filter(item=item).first()
    body: kinds.Answer = gold.body if gold else {project.kind.field: []}
    blackout = blackouts_of(project, item.key).get(item.key)
    return blackout.redact(project.kind, body) if blackout else body
