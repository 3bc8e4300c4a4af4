"""Who has passed the entry test, and how everybody does on practice images."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db.models import Count, Exists, OuterRef, Q, TextChoices
from django.utils.translation import gettext_lazy as _

from annotation.access import Access, members_of
from annotation.models import Assignment, Ineligibility, Membership, Project, Role
from annotation.queue.eligibility import reads_language
from annotation.stages.annotate import Annotate
from annotation.stages.screening import Screen
from study.models import Attempt, Practice
from study.pilots import PilotStage


class Marks(NamedTuple):
    right: int
    answered: int


class Status(TextChoices):
    PASSED = "passed", _("May annotate")
    IN_PROGRESS = "in_progress", _("Has not finished the test")
    FAILED = "failed", _("Has not passed")
    NO_IMAGES = "no_images", _("No test image is in their languages")


class Record(NamedTuple):
    member: Access
    entry: Marks
    entry_images: int
    hidden: Marks
    entry_left: int
    """The test's images that they can still answer."""

    @property
    def status(self) -> Status:
        if self.member.admitted:
            return Status.PASSED
        if not self.entry_images:
            return Status.NO_IMAGES
        return Status.IN_PROGRESS if self.entry_left else Status.FAILED


_NEXT_STEPS = {
    Status.PASSED: _("You have passed the entry test, and can start to annotate."),
    Status.IN_PROGRESS: _("Finish the entry test first. Images left: %(left)s."),
    Status.FAILED: _(
        "You have not reached the pass mark of %(mark)s%%. Your lead sees your result on the "
        "dashboard, and can admit you or add images to the test."
    ),
    Status.NO_IMAGES: _(
        "The entry test has no image for you in your languages. Your lead sees this on the "
        "dashboard, and can admit you or add images to the test."
    ),
}


def knows_image_filter(access: Access) -> Q:
    """Return a condition on `subject`: the person knows its image from work after screening."""
    work = Assignment.objects.filter(holder=access.user, subject__item=OuterRef("subject__item"))
    other = work.exclude(subject=OuterRef("subject")).exclude(stage=Screen.name)
    return Q(Exists(other)) | Q(subject__item__found_by=access.user)


def admit(project: Project, *user_ids: int) -> None:
    Membership.objects.filter(project=project, user__in=user_ids).update(admitted=True)


def admit_those_at_work(project: Project) -> None:
    """Admit the members who have already started, since a new entry test is for newcomers."""
    seats = project.seats.filter(stage__in=[Annotate.name, PilotStage.name], holder__isnull=False)
    admit(project, *seats.values_list("holder", flat=True).distinct())


def admit_if_passed(access: Access) -> None:
    if not access.admitted:
        _admit_passed(access.project, [access])


def admit_those_who_passed(project: Project) -> None:
    _admit_passed(project, [member for member in members_of(project) if not member.admitted])


def records_of(project: Project) -> list[Record]:
    return _records(project, [m for m in members_of(project) if Role.ANNOTATOR in m.roles])


def record_of(access: Access) -> Record:
    return _records(access.project, [access])[0]


def waiting_for_lead(project: Project) -> list[Record]:
    """Return the annotators who cannot pass the entry test until a lead acts."""
    records = records_of(project) if project.pass_mark else []
    return [record for record in records if record.status in (Status.FAILED, Status.NO_IMAGES)]


def describe_result(record: Record) -> dict[str, Any]:
    """Return a person's result in the entry test, as the API gives it, with their next step."""
    mark, status = record.member.project.pass_mark, record.status
    result = {
        "status": status.value,
        "passed": status == Status.PASSED,
        "right": record.entry.right,
        "total": record.entry_images,
        "pass_mark": mark,
    }
    reason = str(_NEXT_STEPS[status]) % {"mark": mark, "left": record.entry_left}
    return {"result": result, "reason": reason}


def _admit_passed(project: Project, members: Sequence[Access]) -> None:
    """Admit those who reached the pass mark. A skipped image counts as wrong."""
    passed = [
        record.member.user.pk
        for record in _records(project, members)
        if record.entry.right
        and 100 * record.entry.right >= project.pass_mark * record.entry_images
    ]
    admit(project, *passed)


def _records(project: Project, members: Sequence[Access]) -> list[Record]:
    """Return each member's results, without attempts at excluded images."""
    if not members:
        return []
    attempts = Attempt.objects.filter(
        practice__item__project=project,
        practice__item__excluded=False,
        user__in=[member.user for member in members],
    )
    rows = attempts.values_list("user", "practice__use", "right").annotate(Count("pk"))
    counts = Counter({(user, use, right): n for user, use, right, n in rows})

    def marks(member: Access, use: str) -> Marks:
        right = counts[member.user.pk, use, True]
        return Marks(right, right + counts[member.user.pk, use, False])

    untried = _untried_entry_images(project, members)
    records = []
    for member in members:
        entry, (left, skipped) = marks(member, Practice.Use.ENTRY), untried[member.user.pk]
        hidden = marks(member, Practice.Use.HIDDEN)
        records.append(Record(member, entry, entry.answered + left + skipped, hidden, left))
    return records


def _untried_entry_images(
    project: Project, members: Sequence[Access]
) -> dict[int, tuple[int, int]]:
    """Count for each person the test's images that are still to answer, and those they gave up.

    Left out are images in other languages, paused ones, and ones that they know from other work.
    """
    test = Practice.objects.filter(item__project=project, use=Practice.Use.ENTRY)
    people = [member.user for member in members]
    attempts = Attempt.objects.filter(practice__in=test, user__in=people)
    work = Assignment.objects.filter(subject__item__practice__in=test, holder__in=people)
    other = work.exclude(subject__in=test.values("subject"), stage=Practice.Use.ENTRY)
    known = {
        *attempts.values_list("practice__item", "user"),
        *other.exclude(stage=Screen.name).values_list("subject__item", "holder"),
        *test.values_list("item", "item__found_by"),
    }
    ineligibilities = Ineligibility.objects.filter(
        subject__in=test.values("subject"), user__in=people
    )
    given_up = set(ineligibilities.values_list("subject__item", "user"))
    images = list(test.filter(subject__paused=False).values_list("item", "item__language"))
    counts = {}
    for member in members:
        untried = Counter(
            (item, member.user.pk) in given_up
            for item, tag in images
            if (item, member.user.pk) not in known and reads_language(member, tag)
        )
        counts[member.user.pk] = untried[False], untried[True]
    return counts
