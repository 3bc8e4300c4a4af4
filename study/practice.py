"""Images with known answers: the entry test, which gives feedback, and hidden practice."""

from collections.abc import Sequence
from random import SystemRandom
from typing import Any

from django.db import transaction
from django.db.models import Exists, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from adjudication.models import Gold
from annotation.access import Access, get_project_access
from annotation.images.visibility import Audience, visible_to
from annotation.models import Answer, Assignment, Item, Project, Role, Seat, Subject
from annotation.queue.eligibility import holds_seat_filter
from annotation.queue.leases import lease_end
from annotation.queue.seats import LockedSubject, lock_all, lock_with_item, open_subjects
from annotation.stages.annotate import BLIND_ANSWERS, Annotate
from annotation.stages.base import Stage
from annotation.stages.on_demand import lock_active_items
from study.entry_test import (
    admit_if_passed,
    admit_those_who_passed,
    describe_result,
    knows_image_filter,
    record_of,
)
from study.models import Attempt, Practice
from study.sampling import draw_items
from study.signals import hidden_practice_added
from twinread import kinds
from twinread.errors import InputError, Message

MAX_ADDED = 500


class Known(Stage):
    """A lead answers a practice image that has no gold."""

    name = "known"
    title = _("Give known answers")
    role = Role.LEAD
    occasional = True
    blind = False

    def restriction_filter(self, access: Access) -> Q:
        return holds_seat_filter(access)

    def answered(self, locked: LockedSubject, answer: Answer) -> None:
        """Store the known answer, and mark any earlier attempts against it."""
        project = answer.assignment.project
        if (practice := Practice.objects.filter(pk=locked.subject.pk).first()) is None:
            return  # It has been retired.
        if practice.known is None:
            locked.add_seat(practice.use)
        practice.known = project.kind.as_gold(answer.body, project.rules)
        practice.save(update_fields=["known"])
        _mark_again(project, practice)


class _Attempted(Stage):
    role = Role.ANNOTATOR
    occasional = True

    def restriction_filter(self, access: Access) -> Q:
        return holds_seat_filter(access) | knows_image_filter(access)

    def answered(self, locked: LockedSubject, answer: Answer) -> None:
        assignment = answer.assignment
        if practice := Practice.objects.filter(pk=locked.subject.pk).first():  # Unless retired.
            right = _is_right(assignment.project, answer.body, known_answer(practice))
            practice.attempts.update_or_create(user=assignment.holder, defaults={"right": right})


class EntryTest(_Attempted):
    name = Practice.Use.ENTRY.value
    title = _("Entry test")
    counts_towards_cap = False

    def restriction_filter(self, access: Access) -> Q:
        """Rule out known images. Somebody who passes early may still finish the test."""
        begun = Attempt.objects.filter(
            user=access.user, practice__use=self.name, practice__item__project=access.project
        )
        return super().restriction_filter(access) | (~Q(Exists(begun)) if access.admitted else Q())

    def has_seen_results(self, locked: LockedSubject, assignment: Assignment) -> bool:
        return True  # They have been told the answer.

    def explain_empty(self, access: Access, asked: Stage) -> dict[str, Any]:
        """Add the person's result, and say what they can do next."""
        has_test = access.project.pass_mark and not access.project.is_archived
        if not has_test or (asked is not self and access.is_admitted_to(asked)):
            return {}
        admit_if_passed(access)
        return describe_result(record_of(get_project_access(access.user, access.project.slug)))

    def answered(self, locked: LockedSubject, answer: Answer) -> None:
        super().answered(locked, answer)
        assignment = answer.assignment
        # Later, since a membership's lock comes before a subject's.
        transaction.on_commit(
            lambda: admit_if_passed(get_project_access(assignment.holder, assignment.project.slug))
        )

    def feedback(self, assignment: Assignment) -> dict[str, Any]:
        given = Answer.objects.filter(assignment=assignment, seat__isnull=False).first()
        practice = Practice.objects.filter(pk=assignment.subject_id).first()
        if not (given and practice):
            return {}
        project, known = assignment.project, known_answer(practice)
        differences = project.kind.compare(given.body, known, project.rules).differences
        told = [
            {"causes": d.causes, "yours": d.a, "known": d.b}
            | {"more_yours": d.more_a, "more_known": d.more_b}
            for d in differences
        ]
        return {"feedback": {"right": not told, "known": known, "differences": told}}


class HiddenPractice(_Attempted):
    name = Practice.Use.HIDDEN.value
    title = _("Practice")
    displayed_as = Annotate.name

    def is_due(self, access: Access) -> bool:
        every = access.project.practice_every
        return every > 0 and SystemRandom().randrange(every) == 0


def known_answer(practice: Practice) -> kinds.Answer:
    """Return the image's current gold, or else the answer that a lead gave."""
    gold = Gold.objects.current().filter(item=practice.item_id).first()
    known: kinds.Answer = gold.body if gold else practice.known or {}
    return known


def add(
    project: Project, item_ids: Sequence[int], use: Practice.Use, *, size: int | None = None
) -> int:
    """Use these images for practice, or `size` of them at random, and return how many were added.

    An image with gold stays in the benchmark. One without answers leaves it, and waits for a
    lead's answer. Other images are skipped.
    """
    if (len(item_ids) if size is None else size) > MAX_ADDED:
        raise InputError(Message("Choose at most %(most)s images.", most=MAX_ADDED))
    usable = project.items.filter(
        visible_to(Audience.TEAM),
        state__in=[Item.State.GOLD, Item.State.NEW, Item.State.PRACTICE],
        practice=None,
    )
    return _add(project, usable.filter(pk__in=draw_items(usable, item_ids, size)), use)


@transaction.atomic
def _add(project: Project, chosen: QuerySet[Item], use: Practice.Use) -> int:
    project.lock()
    items = project.items.filter(pk__in=list(chosen.values_list("pk", flat=True))).order_by("pk")
    items = items.filter(pk__in=lock_active_items(items))
    golds = dict(Gold.objects.current().filter(item__in=items).values_list("item", "body"))
    unanswered = list(items.filter(state__in=[Item.State.NEW, Item.State.PRACTICE]))
    for locked in lock_all(Subject.objects.filter(item__in=unanswered, round=1)):
        locked.close()
    Item.objects.filter(pk__in=[item.pk for item in unanswered]).update(state=Item.State.PRACTICE)
    subjects = open_subjects(list(items.filter(pk__in=golds)), use)
    subjects += open_subjects(unanswered, Known.name)
    if not subjects:
        raise InputError(
            Message("Practice takes images that have gold or no answer, and is not using them yet.")
        )
    Practice.objects.bulk_create(
        Practice(subject=s, item=s.item, use=use, known=golds.get(s.item_id)) for s in subjects
    )
    if use == Practice.Use.HIDDEN:
        hidden_practice_added.send(Practice, project=project)
    return len(subjects)


@transaction.atomic
def correct(practice: Practice, lead: User) -> None:
    """Give a lead the task of answering a practice image again, starting from the known answer."""
    locked = lock_with_item(practice.subject)
    if not locked.seats or locked.seats[0].stage != Known.name:
        raise InputError(Message("Its known answer is its gold. To correct that, send it back."))
    if locked.subject.paused:
        raise InputError(Message("This image is flagged or excluded. Return it first."))
    seat, own = locked.seats[0], locked.seat_of(lead.pk)
    if own not in (None, seat):
        raise InputError(Message("You have attempted this image, so another lead must correct it."))
    if own and not own.answer_id:
        return  # The request was repeated.
    locked.outdate(Known.name, answered=True)
    locked.subject.ineligibilities.filter(user=lead).delete()
    locked.set_holder(seat, lead.pk)
    Assignment.objects.update_or_create(
        subject=locked.subject,
        stage=Known.name,
        holder=lead,
        outdated_id=0,
        defaults={
            "project_id": seat.project_id,
            "state": Assignment.State.HELD,
            "draft": Practice.objects.get(pk=practice.pk).known,
            "expires_at": lease_end(),
        },
    )


def retire(practice: Practice) -> None:
    """Stop using an image for practice. Attempts at it no longer count."""
    project = practice.item.project
    with transaction.atomic():
        lock_with_item(practice.subject).close()
        practice.delete()
    admit_those_who_passed(project)


def remove(project: Project, item_ids: Sequence[int], use: str) -> int:
    """Retire those of these images that have this use, in the caller's transaction.

    One that left the benchmark for it, and that nobody has been given, returns to the annotators.
    """
    locked_subjects = lock_all(Subject.objects.filter(item__in=item_ids))
    rows = Practice.objects.filter(item__in=item_ids, use=use)
    retired = dict(rows.values_list("pk", "item"))
    given = Assignment.objects.filter(subject__item__in=item_ids, subject__round=None).filter(
        stage__in=[Known.name, *Practice.Use.values]
    )
    unseen = project.items.filter(pk__in=list(retired.values()), state=Item.State.PRACTICE)
    returning = set(
        unseen.exclude(pk__in=given.values("subject__item")).values_list("pk", flat=True)
    )
    for locked in locked_subjects:
        if locked.subject.pk in retired:
            locked.close()
        elif locked.subject.round == 1 and locked.subject.item_id in returning:
            for _seat in range(BLIND_ANSWERS):
                locked.add_seat(Annotate.name)
    Item.objects.filter(pk__in=returning).update(state=Item.State.NEW)
    rows.delete()
    _admit_later(project)
    return len(retired)


def follow_gold(project: Project, item_ids: Sequence[int], **_: object) -> None:
    """Mark the attempts at these images again, where their gold is the known answer."""
    practised = Practice.objects.filter(item__in=item_ids)
    for locked in lock_all(Subject.objects.filter(pk__in=practised.values("pk"))):
        practice = practised.get(pk=locked.subject.pk)
        practice.known = known_answer(practice)
        practice.save(update_fields=["known"])
        _mark_again(project, practice)


def follow_item(item: Item, **_: object) -> None:
    """Admit those who pass once an entry test's image is flagged, excluded or erased."""
    if Practice.objects.filter(item=item, use=Practice.Use.ENTRY).exists():
        _admit_later(item.project)


def _mark_again(project: Project, practice: Practice) -> None:
    seats = Seat.objects.filter(subject=practice.pk, stage=practice.use, answer__isnull=False)
    if attempts := list(seats.values_list("holder", "answer__body")):
        known = known_answer(practice)
        right = [user for user, body in attempts if _is_right(project, body, known)]
        practice.attempts.filter(user__in=right).update(right=True)
        practice.attempts.exclude(user__in=right).update(right=False)
        _admit_later(project)


def _is_right(project: Project, body: kinds.Answer, known: kinds.Answer) -> bool:
    return project.kind.compare(body, known, project.rules).agreed


def _admit_later(project: Project) -> None:
    """Admit after the commit, since a membership's lock comes before a subject's."""
    transaction.on_commit(lambda: admit_those_who_passed(Project.objects.get(pk=project.pk)))
