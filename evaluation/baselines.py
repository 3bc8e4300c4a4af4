"""A human baseline: people who never saw the images answer a sample through the queue."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel

from accounts.models import User
from annotation import jobs
from annotation.access import Access
from annotation.jobs.arguments import Arguments
from annotation.models import Answer, Assignment, Ineligibility, Job, Role, Seat, Subject
from annotation.queue.seats import LockedSubject, lock_all
from annotation.stages.annotate import Annotate
from annotation.stages.base import validated
from annotation.stages.on_demand import OnDemandStage, lock_active_items
from evaluation import samples
from evaluation.baseline_scores import score_baseline
from evaluation.benchmarks import benchmark_of
from evaluation.models import Prediction, Run, SampledCase
from exports.models import Release
from exports.release_index import is_large
from twinread import kinds
from twinread.boxes import Box, require_inside
from twinread.errors import InputError, Message
from twinread.kinds.base import Text

MAX_CASES = 2000
TITLE = "People"


class Baseline(OnDemandStage):
    name = "baseline"
    title = _("Human baseline")
    role = Role.ANNOTATOR
    shows_name = False  # The file name may contain the answer, and models do not see it.

    def ineligible_filter(self, access: Access) -> Q:
        """Match the seats whose picture the user has seen for any other task, in any project."""
        others = Subject.objects.filter(
            Exists(Assignment.objects.filter(subject=OuterRef("pk"), holder=access.user))
            | Exists(_image_contacts().filter(subject=OuterRef("pk"), user=access.user)),
            item__image=OuterRef("subject__item__image"),
        )
        return Q(Exists(others.exclude(pk=OuterRef("subject"))))

    def ineligible_users(self, seats: QuerySet[Seat]) -> Iterable[tuple[int, int | None]]:
        same_picture_seats = "subject__item__image__items__subjects__seats"
        for rows, person in ((Assignment.objects, "holder"), (_image_contacts(), "user")):
            contacts = rows.filter(**{f"{same_picture_seats}__in": seats})
            pairs = contacts.values_list(
                same_picture_seats, f"{same_picture_seats}__subject", "subject", person
            )
            yield from ((seat, user) for seat, own, other, user in pairs if other != own)

    def answered(self, locked: LockedSubject, answer: Answer) -> None:
        case = _case(answer.assignment)
        if run := _lock_if_open(case.run_id):
            _save_prediction(run, case, answer)
            if run.predictions.count() == run.settings["drawn"]:
                _finish_with_answered(run)

    def revised(self, locked: LockedSubject, answer: Answer, earlier: Answer) -> None:
        """Replace the prediction. A baseline that has finished meanwhile is scored again."""
        case = _case(answer.assignment)
        runs = Run.objects.select_for_update(no_key=True).filter(pk=case.run_id or 0)
        if (run := runs.first()) and not run.release.withdrawn_at:
            _save_prediction(run, case, answer)
            if is_closed(run):
                score_baseline(run)


class _QuestionAnswer(BaseModel, extra="forbid"):
    text: Text
    box: Box | None = None


class BaselineQuestions(Baseline):
    name = "baseline-questions"
    title = _("Answer questions")

    def present(self, assignment: Assignment) -> dict[str, Any]:
        return {"question": {"question": _case(assignment).question}}

    def clean(self, assignment: Assignment, raw: object) -> kinds.Answer:
        answer = validated(_QuestionAnswer, raw)
        if answer.box:
            require_inside(answer.box, assignment.item.image.size)
        return answer.model_dump(exclude_none=True)


class Progress(NamedTuple):
    answered: int
    drawn: int
    unassignable: int
    """Cases that no member can take."""
    paused: int
    """Cases whose image is flagged or excluded."""


def baselines_of(release: Release) -> QuerySet[Run]:
    return release.runs.filter(source=Run.Source.PEOPLE)


def is_closed(run: Run) -> bool:
    """Return whether a baseline takes no more answers. It may still wait for its score."""
    return run.finished_at is not None or "people" in run.settings


class StartArguments(Arguments, frozen=True):
    release_id: int
    size: int
    seed: int


def request_start(release: Release, size: int, seed: int, lead: User) -> Message | Job:
    """Do `start` and return a message or, for a large release, the job that will."""
    if not is_large(release):
        return _describe_start(start(release, size, seed, lead))
    arguments = StartArguments(release_id=release.pk, size=size, seed=seed)
    jobs.send(job := jobs.new_job(release.project, START, arguments, release.version, lead))
    return job


def start(release: Release, size: int, seed: int, lead: User | None = None) -> Run:
    """Draw a sample of cases and offer them to annotators. Return the baseline's run."""
    active = release.project.items.filter(subjects__round=1, subjects__paused=False)
    cases = samples.candidates(benchmark_of(release), set(active.values_list("key", flat=True)))
    cases = samples.draw(cases, min(size, MAX_CASES), seed)
    items = {item.key: item for item in active.filter(key__in=[case.item_id for case in cases])}
    with transaction.atomic():
        Release.objects.select_for_update(no_key=True).get(pk=release.pk)
        if baselines_of(release).filter(finished_at=None).exists():
            raise InputError(Message("This version has an open baseline. Close that one first."))
        unpaused = lock_active_items(items.values())
        cases = [c for c in cases if c.item_id in items and items[c.item_id].pk in unpaused]
        if not cases:
            raise InputError(Message("Every image that could be drawn is flagged or excluded."))
        run = release.runs.create(
            title=TITLE,
            source=Run.Source.PEOPLE,
            case_ids=[case.case_id for case in cases],
            settings={"seed": seed, "drawn": len(cases)},
            author=lead,
        )
        stage = BaselineQuestions() if cases[0].case_id != cases[0].item_id else Baseline()
        subjects = stage.open_work([items[case.item_id] for case in cases])
        SampledCase.objects.bulk_create(
            SampledCase(subject=s, run=run, case_id=c.case_id, question=c.question)
            for s, c in zip(subjects, cases, strict=True)
        )
    return run


@transaction.atomic
def close(run: Run) -> None:
    """Shrink the sample to what was answered, and score that. With no answer, discard the run."""
    subjects = lock_all(Subject.objects.filter(sampledcase__run=run.pk))
    if (locked_run := _lock_if_open(run.pk)) is None:
        return
    for locked in subjects:
        if not locked.seats[0].answer_id:
            locked.close()
    if locked_run.predictions.exists():
        _finish_with_answered(locked_run)
    else:
        locked_run.delete()


def progress_of(run: Run) -> Progress:
    project, seats = run.release.project, _seats(run)
    unassignable = Baseline().unassignable(project) | BaselineQuestions().unassignable(project)
    return Progress(
        answered=run.predictions.count(),
        drawn=run.settings["drawn"],
        unassignable=len(unassignable.intersection(seats.values_list("pk", flat=True))),
        paused=seats.filter(answer=None, subject__paused=True).count(),
    )


def _image_contacts() -> QuerySet[Ineligibility]:
    """Return the ineligibilities that record contact with an image.

    `SEEN` is derived from another one, except where a list has shown an annotator the answers.
    """
    from_list = Q(stage=Annotate.name, subject__round=1)
    return Ineligibility.objects.filter(~Q(reason=Ineligibility.Reason.SEEN) | from_list)


def _save_prediction(run: Run, case: SampledCase, answer: Answer) -> None:
    fields = {"answer": answer.body, "seconds": answer.seconds, "answered_at": answer.created_at}
    Prediction.objects.update_or_create(run=run, case_id=case.case_id, defaults=fields)


def _finish_with_answered(run: Run) -> None:
    answered = set(run.predictions.values_list("case_id", flat=True))
    run.case_ids = [case_id for case_id in run.case_ids or () if case_id in answered]
    run.settings["people"] = _seats(run).exclude(answer=None).values("holder").distinct().count()
    run.save(update_fields=["case_ids", "settings"])
    score_baseline(run)


def _lock_if_open(run_id: int | None) -> Run | None:
    """Lock and return a run unless it is closed. Take the subjects' locks first.

    Of two simultaneous final answers, the lock lets exactly one finish the run.
    """
    if run_id is None:
        return None
    run = Run.objects.select_for_update(no_key=True).filter(pk=run_id).first()
    return None if run is None or is_closed(run) else run


def _seats(run: Run) -> QuerySet[Seat]:
    return Seat.objects.filter(subject__sampledcase__run=run)


def _case(assignment: Assignment) -> SampledCase:
    return SampledCase.objects.get(pk=assignment.subject_id)


def _describe_start(run: Run) -> Message:
    return Message("Images drawn and handed out: %(count)s.", count=run.settings["drawn"])


def _start(job: Job, arguments: StartArguments, progress: jobs.Progress) -> jobs.Report:
    release = job.project.releases.get(pk=arguments.release_id)
    release.require_not_withdrawn()
    return jobs.Report(_describe_start(start(release, arguments.size, arguments.seed, job.author)))


START = jobs.JobType("start_baseline", _("Draw a sample"), StartArguments, _start)
