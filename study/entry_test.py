"""Who has passed the entry test, and how everybody does on practice images."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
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
    def has_reached_mark(self) -> bool:
        """Return whether they have reached the pass mark. A skipped image counts as wrong."""
        needed = self.member.project.pass_mark * self.entry_images
        return bool(self.entry.right) and 100 * self.entry.right >= needed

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
        _admit_passed(_records([access]))


def admit_those_who_passed(project: Project) -> None:
    _admit_passed(_records([member for member in members_of(project) if not member.admitted]))


def records_of(project: Project) -> list[Record]:
    return _records([m for m in members_of(project) if Role.ANNOTATOR in m.roles])


def record_of(access: Access) -> Record:
    return _records([access])[0]


def admit_where_passed(accesses: Sequence[Access]) -> list[Record]:
    """Admit a person to those of their projects where they have passed, and return each record."""
    records = _records(accesses)
    _admit_passed(records)
    return [
        record._replace(member=replace(record.member, admitted=True))
        if record.has_reached_mark
        else record
        for record in records
    ]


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


def _admit_passed(records: Sequence[Record]) -> None:
    for record in records:
        if record.has_reached_mark:
            admit(record.member.project, record.member.user.pk)


def _records(members: Sequence[Access]) -> list[Record]:
    """Return each member's results, without attempts at excluded images. Projects may differ."""
    if not members:
        return []
    attempts = Attempt.objects.filter(
        practice__item__project__in={member.project.pk for member in members},
        practice__item__excluded=False,
        user__in={member.user.pk for member in members},
    )
    rows = attempts.values_list("practice__item__project", "user", "practice__use", "right")
    counts = Counter({row[:-1]: row[-1] for row in rows.annotate(Count("pk"))})

    def marks(member: Access, use: str) -> Marks:
        right, wrong = (counts[member.project.pk, member.user.pk, use, x] for x in (True, False))
        return Marks(right, right + wrong)

    records = []
    for member, (left, skipped) in zip(members, _untried_entry_images(members), strict=True):
        entry, hidden = marks(member, Practice.Use.ENTRY), marks(member, Practice.Use.HIDDEN)
        records.append(Record(member, entry, entry.answered + left + skipped, hidden, left))
    return records


def _untried_entry_images(members: Sequence[Access]) -> list[tuple[int, int]]:
    """Count for each member the test's images that are still to answer, and those they gave up.

    Left out are images in other languages, paused ones, and ones that they know from other work.
    """
    projects, people = {m.project.pk for m in members}, {m.user.pk for m in members}
    test = Practice.objects.filter(item__project__in=projects, use=Practice.Use.ENTRY)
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
    images = defaultdict(list)
    offered = test.filter(subject__paused=False)
    for project, item, tag in offered.values_list("item__project", "item", "item__language"):
        images[project].append((item, tag))
    counts = []
    for member in members:
        untried = Counter(
            (item, member.user.pk) in given_up
            for item, tag in images[member.project.pk]
            if (item, member.user.pk) not in known and reads_language(member, tag)
        )
        counts.append((untried[False], untried[True]))
    return counts
