"""Who has passed the entry test, and how everybody does on practice images."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Count, Exists, OuterRef, Q

from accounts.models import User
from annotation.access import Access, members_of
from annotation.annotate import Annotate
from annotation.models import Assignment, Membership, Project, Role
from annotation.screening import Screen
from study.models import Attempt, Practice
from study.pilots import PilotStage
from twinread.languages import UNDETERMINED, base_language


class Marks(NamedTuple):
    right: int
    answered: int


class Record(NamedTuple):
    member: Access
    entry: Marks
    entry_images: int
    hidden: Marks


def has_met(access: Access) -> Q:
    """A condition on `subject`: this person knows its image from other work than screening."""
    work = Assignment.objects.filter(holder=access.user, subject__item=OuterRef("subject__item"))
    other = work.exclude(subject=OuterRef("subject")).exclude(stage=Screen.name)
    return Q(Exists(other)) | Q(subject__item__found_by=access.user)


def admit(project: Project, *user_ids: int) -> None:
    Membership.objects.filter(project=project, user__in=user_ids).update(admitted=True)


def admit_those_at_work(project: Project) -> None:
    """A test that is switched on is for newcomers."""
    seats = project.seats.filter(stage__in=[Annotate.name, PilotStage.name], holder__isnull=False)
    admit(project, *seats.values_list("holder", flat=True).distinct())


def admit_if_passed(access: Access) -> None:
    """The mark is a share of all the test's images that are for them, so a skip counts as wrong."""
    if access.admitted:
        return
    attempts = Attempt.objects.filter(user=access.user, practice__item__project=access.project)
    right = attempts.filter(practice__use=Practice.Use.ENTRY, right=True).count()
    if not right:
        return
    images = _count_entry_images(access.project, [access])[access.user]
    if 100 * right >= access.project.pass_mark * images:
        admit(access.project, access.user.pk)


def admit_those_who_passed(project: Project) -> None:
    for member in members_of(project):
        admit_if_passed(member)


def records_of(project: Project) -> list[Record]:
    attempts = Attempt.objects.filter(practice__item__project=project)
    rows = attempts.values_list("user", "practice__use", "right").annotate(Count("pk"))
    counts = Counter({(user, use, right): n for user, use, right, n in rows})

    def marks(member: Access, use: str) -> Marks:
        right = counts[member.user.pk, use, True]
        return Marks(right, right + counts[member.user.pk, use, False])

    annotators = [member for member in members_of(project) if Role.ANNOTATOR in member.roles]
    images = _count_entry_images(project, annotators)
    return [
        Record(m, marks(m, Practice.Use.ENTRY), images[m.user], marks(m, Practice.Use.HIDDEN))
        for m in annotators
    ]


def _count_entry_images(project: Project, members: Sequence[Access]) -> dict[User, int]:
    """Those in their languages that each has tried, or can be offered and has not met."""
    test = Practice.objects.filter(item__project=project, use=Practice.Use.ENTRY)
    people = [member.user for member in members]
    attempts = Attempt.objects.filter(practice__in=test, user__in=people)
    tried = set(attempts.values_list("practice__item", "user"))
    work = Assignment.objects.filter(subject__item__practice__in=test, holder__in=people)
    other = work.exclude(subject__in=test.values("subject")).exclude(stage=Screen.name)
    met = {
        *other.values_list("subject__item", "holder"),
        *test.values_list("item", "item__found_by"),
    }
    images = [
        (item, base_language(tag), paused)
        for item, tag, paused in test.values_list("item", "item__language", "subject__paused")
    ]
    return {
        member.user: sum(
            (item, member.user.pk) in tried or not (paused or (item, member.user.pk) in met)
            for item, language, paused in images
            if not member.languages or language in (*member.languages, UNDETERMINED)
        )
        for member in members
    }
