"""The stage before annotation, in a project that screens: one person keeps or rejects an image."""

from collections.abc import Sequence
from typing import Annotated, Any

from django.db import transaction
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel, Field, StrictBool

from accounts.models import User
from annotation.db.chunks import chunks_of
from annotation.images.flags import update_pauses
from annotation.images.languages import apply_language
from annotation.images.near_duplicates import earlier_lookalike, shown_lookalike
from annotation.models import Answer, Assignment, Item, ItemEvent, Role, Subject
from annotation.queue.seats import LockedSubject, lock_all, open_subjects
from annotation.stages.annotate import open_for_annotation
from annotation.stages.base import Stage, validated
from twinread import kinds
from twinread.errors import InputError, Message
from twinread.kinds.base import Text, resolve_labels
from twinread.languages import language_tag

NOT_KEPT = (Item.State.CANDIDATE, Item.State.REJECTED)


class _Verdict(BaseModel, extra="forbid"):
    keep: StrictBool
    language: Annotated[str, Field(max_length=30)] | None = None
    label: Text | None = None
    reason: Text | None = None


class Screen(Stage):
    name = "screen"
    title = _("Screen")
    role = Role.ANNOTATOR
    occasional = True
    blind = False
    max_held = 48

    def present(self, assignment: Assignment) -> dict[str, Any]:
        item = assignment.item
        url = reverse("api-item-lookalike", args=[assignment.project.slug, item.key])
        duplicate = shown_lookalike(item)
        lookalike = duplicate and {
            "thumbnail_url": url,
            "rejected": duplicate.state == Item.State.REJECTED,
        }
        return {"thumbnail_url": item.thumbnail_url, "lookalike": lookalike}

    def clean(self, assignment: Assignment, raw: object) -> kinds.Answer:
        verdict = validated(_Verdict, raw)
        if verdict.reason if verdict.keep else verdict.label:
            raise InputError(Message("A label goes with keeping, and a reason with rejecting."))
        if verdict.language:
            verdict.language = language_tag(verdict.language)
        if verdict.label:
            [verdict.label] = resolve_labels([verdict.label], assignment.project.taxonomy)
        return {name: value for name, value in verdict if value not in (None, "")}

    def answered(self, locked: LockedSubject, answer: Answer) -> None:
        item = Item.objects.get(pk=locked.subject.item_id)
        is_in_pilot = item.subjects.exclude(pk=locked.subject.pk).exists()
        if language := answer.body.get("language"):
            if is_in_pilot:  # Only then does it have other seats, which repeat the language.
                apply_language(item.project, [item.pk], language, by=answer.assignment.holder)
            item.language = language
        item.state = Item.State.NEW if answer.body["keep"] else Item.State.REJECTED
        _save_verdict(item, answer.body)
        if answer.body["keep"]:
            open_for_annotation([item])
        if is_in_pilot:
            update_pauses(item)

    def revised(self, locked: LockedSubject, answer: Answer, earlier: Answer) -> None:
        """Apply a changed verdict. Work that was done on the image meanwhile is never deleted.

        Rejecting an image that has been compared, or is used for practice, excludes it.
        """
        item, verdict = Item.objects.get(pk=locked.subject.item_id), answer.body
        if verdict.get("language") not in (None, earlier.body.get("language")):
            item.language = verdict["language"]
            apply_language(item.project, [item.pk], item.language, by=answer.assignment.holder)
        if item.state not in (*NOT_KEPT, Item.State.NEW, Item.State.STARTED):
            _set_excluded(item, not verdict["keep"], answer.assignment.holder)
        elif not verdict["keep"]:
            item.state = Item.State.REJECTED
        _save_verdict(item, verdict)
        if verdict["keep"] and item.state in NOT_KEPT:
            _start_annotation([item])
        update_pauses(item)


def open_for_screening(items: Sequence[Item]) -> None:
    for item in items:
        if duplicate := earlier_lookalike(item):
            Item.objects.filter(pk=item.pk).update(lookalike=duplicate)
    open_subjects(items, Screen.name)


@transaction.atomic
def keep(item_ids: Sequence[int], *, by: User | None = None) -> int:
    """Keep those images that wait to be screened or were rejected, and return their number."""
    kept = 0
    for chunk in chunks_of(item_ids):
        not_kept = Item.objects.filter(pk__in=chunk, state__in=NOT_KEPT, excluded=False)
        locked_subjects = lock_all(Subject.objects.filter(item__in=not_kept))
        items = not_kept.select_related("batch").order_by("pk").in_bulk()
        locked_subjects = [locked for locked in locked_subjects if locked.subject.item_id in items]
        for locked in locked_subjects:
            if all(seat.stage == Screen.name for seat in locked.seats):
                locked.close()
        _start_annotation(list(items.values()))
        for item_id in {
            locked.subject.item_id for locked in locked_subjects if locked.subject.paused
        }:
            update_pauses(items[item_id])
        ItemEvent.objects.bulk_create(
            ItemEvent(item=item, kind=ItemEvent.Kind.KEPT, author=by) for item in items.values()
        )
        kept += len(items)
    if not kept:
        raise InputError(Message("None of these is waiting to be screened, or was rejected."))
    return kept


def _save_verdict(item: Item, verdict: kinds.Answer) -> None:
    item.likely_label, item.rejected_for = verdict.get("label", ""), verdict.get("reason", "")
    item.save(update_fields=["state", "language", "likely_label", "rejected_for", "excluded"])


def _start_annotation(items: Sequence[Item]) -> None:
    """Open these images for annotation. One that was kept before goes on where it stopped."""
    rows = Item.objects.filter(pk__in=[item.pk for item in items])
    opened = Subject.objects.filter(item__in=rows, round=1)
    rows.update(state=Item.State.NEW, rejected_for="")
    answered = opened.filter(seats__answer__isnull=False)
    rows.filter(pk__in=answered.values("item")).update(state=Item.State.STARTED)
    opened_ids = set(opened.values_list("item", flat=True))
    open_for_annotation([item for item in items if item.pk not in opened_ids])


def _set_excluded(item: Item, excluded: bool, screener: User) -> None:
    """Exclude an unsaved item, or undo the screener's own exclusion of it. Flags stay open."""
    decisions = [ItemEvent.Kind.EXCLUDED, ItemEvent.Kind.RETURNED]
    latest = item.events.filter(kind__in=decisions).order_by("pk").last()
    if item.excluded != excluded and (excluded or (latest and latest.author_id == screener.pk)):
        item.excluded = excluded
        item.events.create(kind=decisions[not excluded], author=screener)
