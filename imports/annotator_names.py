"""Giving the answers that were imported under a name to the member whose name it is."""

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils.translation import gettext_lazy

from accounts.models import User
from adjudication.models import Comparison
from annotation import jobs
from annotation.db import insert
from annotation.db.chunks import chunks_of
from annotation.jobs.arguments import Arguments
from annotation.models import Assignment, Ineligibility, Job, Project, Seat, Subject
from annotation.projects.members import unclaimed_users
from annotation.queue.seats import lock_all
from twinread.errors import InputError, Message, Problem


class IdentifyArguments(Arguments, frozen=True):
    """The user ids of the imported name and of the member who gets its answers."""

    imported: int
    member: int


def unidentified_names(project: Project) -> QuerySet[User]:
    """Return the imported names with answers in this project that nobody has claimed."""
    in_project = Assignment.objects.filter(project=project, holder=OuterRef("pk"))
    return unclaimed_users().filter(Exists(in_project))


def identify(project: Project, name: str, member: User, author: User | None = None) -> Job:
    """Return a job that gives a name's answers to a member, who then cannot judge them."""
    imported = unidentified_names(project).filter(pk__in=User.objects.named(name)).first()
    if imported is None:
        raise InputError(
            Message("No imported answers in this project are under “%(name)s”.", name=name)
        )
    if not project.memberships.filter(user=member).exists():
        raise InputError(Message("“%(name)s” is not a member of the project.", name=str(member)))
    arguments = IdentifyArguments(imported=imported.pk, member=member.pk)
    return jobs.new_job(project, IDENTIFY, arguments, f"{imported} → {member}", author)


def _work(job: Job, arguments: IdentifyArguments, progress: jobs.Progress) -> jobs.Report:
    imported, member = arguments.imported, arguments.member
    seats = Seat.objects.filter(project=job.project, holder=imported)
    item_ids = list(seats.order_by("subject").values_list("subject__item", flat=True))
    done = 0
    for chunk in chunks_of(item_ids):
        progress.report(done, len(item_ids))
        _move_answers(list(chunk), imported, member)
        done += len(chunk)
    cause = Message(
        "The member has also annotated or adjudicated this image, so the answer keeps the "
        "imported name. If they judged their own answer, send the image back."
    )
    problems = [
        Problem(name, cause) for name in seats.values_list("subject__item__name", flat=True)
    ]
    moved = len(item_ids) - len(problems)
    return jobs.Report(Message("Answers given to the member: %(count)s.", count=moved), problems)


@transaction.atomic
def _move_answers(item_ids: list[int], imported: int, member: int) -> None:
    """Move these items' answers to the member, except where they have an answer already."""
    locked_subjects = lock_all(Subject.objects.filter(item__in=item_ids))
    member_assignments = Assignment.objects.filter(holder=member)
    moved = []
    for locked in locked_subjects:
        if (own := locked.seat_of(member)) and own.answer_id is None:
            locked.free_seats(member_assignments, Assignment.State.LAPSED)
        if (seat := locked.seat_of(imported)) and not locked.seat_of(member):
            seat.holder_id = member
            moved.append(locked)
    seats = [seat for locked in moved for seat in locked.seats]
    for locked in moved:
        for seat in locked.seats:
            locked.update_offer(seat)
    insert(seats, unique=("id",), update=("holder", "on_offer", "other_holders"))
    subjects = [locked.subject.pk for locked in moved]
    # An assignment that the member skipped or let expire makes room for the imported one.
    member_assignments.filter(subject__in=subjects).update(
        state=Assignment.State.OUTDATED, outdated_id=F("pk")
    )
    Assignment.objects.filter(subject__in=subjects, holder=imported).update(holder=member)
    for side in ("annotator_a", "annotator_b"):
        Comparison.objects.filter(subject__in=subjects, **{side: imported}).update(**{side: member})
    ineligibilities = Ineligibility.objects.filter(subject__item__in=item_ids, user=imported)
    Ineligibility.objects.bulk_create(
        [
            Ineligibility(subject_id=i.subject_id, user_id=member, reason=i.reason, stage=i.stage)
            for i in ineligibilities
        ],
        ignore_conflicts=True,
    )


IDENTIFY = jobs.JobType("identify_name", gettext_lazy("Who is who"), IdentifyArguments, _work)
