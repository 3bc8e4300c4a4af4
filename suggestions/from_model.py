"""The job that asks a registered model for suggestions."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext_lazy

from accounts.models import User
from annotation import jobs
from annotation.images.visibility import visible_to
from annotation.jobs.arguments import Arguments
from annotation.messages import Lines
from annotation.models import Item, Job, Project
from annotation.queue.suggestions import HIDDEN_PRACTICE, is_control
from inference.models import VisionModel
from inference.reservations import reserve_model
from inference.runner import ModelRunner
from suggestions import saving
from twinread import kinds
from twinread.backends import TIGHT_OCR_PROMPTS, Backend, ModelUnavailableError, open_backend
from twinread.errors import InputError, Message, Problem
from twinread.formats.benchmark import Benchmark
from twinread.kinds import scorers
from twinread.kinds.labels.scorer import LabelsScorer
from twinread.kinds.regions.readings import Reading
from twinread.scoring import read_region_boxes
from twinread.strategies import Case, ask, choose_strategy
from twinread.text import replace_unstorable


class SuggestArguments(Arguments, frozen=True):
    model: int
    only_practice: bool = False


class _Task(NamedTuple):
    item: Item
    benchmark: Benchmark
    case: Case


@transaction.atomic
def start_suggesting(project: Project, model: VisionModel, author: User | None = None) -> Job:
    """Return a job to send or run. An unfinished one is reused if it has the same model."""
    saving.require_takes_suggestions(project)
    if model.settings.is_ocr and not project.kind.has_units:
        raise InputError(
            Message("RapidOCR only finds and reads text. Choose a model that takes a prompt.")
        )
    project.lock()
    arguments = SuggestArguments(model=model.pk)
    for job in project.jobs.filter(type=SUGGEST.name, state__in=Job.UNFINISHED):
        if SuggestArguments.from_job(job) == arguments:
            return job
        jobs.cancel(job)
    return jobs.new_job(project, SUGGEST, arguments, model.name, author, queue=model.queue)


class _Suggester(ModelRunner[_Task, str | InputError]):
    def __init__(
        self,
        backend: Backend,
        project: Project,
        model: VisionModel,
        progress: jobs.Progress,
        only_practice: bool,
    ) -> None:
        super().__init__(backend)
        self._project, self._progress = project, progress
        self._source = saving.Source(model.name, model.public_id)
        is_done = Q(suggestion__is_control=True) | Q(
            suggestion__body__isnull=False,
            suggestion__model_name=model.name,
            suggestion__model_id=model.public_id,
        )
        wanted = saving.open_items(project).exclude(is_done)
        if only_practice:
            wanted = wanted.filter(practice__use=HIDDEN_PRACTICE)
        self._items = wanted.filter(visible_to(model.audience)).select_related("image")
        ids = list(self._items.order_by("pk").values_list("pk", flat=True))
        self._ids, self._total = iter(ids), len(ids)
        self.withheld = wanted.count() - len(ids)
        self.counts = Counter[str]()
        self.problems: list[Problem] = []

    def check(self) -> None:
        self._progress.report(self.counts.total() + len(self.problems), self._total)

    def next_tasks(self, limit: int, in_progress: list[_Task]) -> Iterator[_Task]:
        return islice(self._tasks(), limit)

    def _tasks(self) -> Iterator[_Task]:
        for pk in self._ids:
            # Read only now, since it may have been flagged or answered meanwhile.
            if (item := self._items.filter(pk=pk).first()) is None:
                self.counts["too_late"] += 1
            elif is_control(item.key):
                self.counts += saving.save_suggestions(self._project, self._source, {pk: None})
            else:
                yield self._task(item)

    def _task(self, item: Item) -> _Task:
        project, settings = self._project, self.backend.settings
        asked = scorers.Item(item.key, {project.kind.field: []}, item.language, item.image.size)
        benchmark = Benchmark(project.kind, [asked], project.taxonomy, unit=project.unit)
        strategy = choose_strategy(benchmark, settings)
        [case] = strategy.cases(benchmark, settings, {item.key: item.image_id})
        if settings.is_ocr:
            case = replace(case, prompt=TIGHT_OCR_PROMPTS[case.prompt])
        return _Task(item, benchmark, case)

    def call(self, task: _Task) -> str | InputError:
        try:
            return ask(self.backend, task.case, self.read_picture(task.item.image.path)).raw
        except ModelUnavailableError:
            raise
        except FileNotFoundError:
            return InputError(Message("The image has changed meanwhile. Look at it again."))
        except InputError as error:
            return error

    def save(self, task: _Task, result: str | InputError) -> str | None:
        try:
            if isinstance(result, InputError):
                raise result
            body = self._read(task, result)
        except InputError as error:
            self.problems.append(Problem(task.item.name, cause := error.problems[0].cause))
            return cause
        self.counts += saving.save_suggestions(self._project, self._source, {task.item.pk: body})
        return None

    def _read(self, task: _Task, reply: str) -> kinds.Answer:
        project, size = self._project, task.item.image.size
        parts: list[Any] | None
        if project.kind.has_units:
            readings = read_region_boxes(reply, task.case.frame)
            parts = readings and [
                _as_region(r, *size) for r in readings if r.box and r.text.strip()
            ]
        else:
            [asked] = task.benchmark.items
            scorer = LabelsScorer(task.benchmark.items, task.benchmark.taxonomy)
            labels = scorer.read_reply(reply, scorers.Case(asked.id, asked))
            parts = None if labels is None else sorted(labels)
        if parts is None:
            raise InputError(Message("The model’s reply holds no answer."))
        return saving.as_suggestion(project, parts, size)


def _as_region(reading: Reading, width: int, height: int) -> dict[str, Any]:
    """Return a reading as a region in whole pixels inside the image."""

    def snap(x: float, y: float) -> list[int]:
        return [min(max(round(x), 0), width), min(max(round(y), 0), height)]

    assert reading.box
    text = replace_unstorable(reading.text).strip()
    if reading.polygon:
        return {"polygon": [snap(*point) for point in reading.polygon], "text": text}
    return {"box": snap(*reading.box[:2]) + snap(*reading.box[2:]), "text": text}


def _suggest_all(job: Job, arguments: SuggestArguments, progress: jobs.Progress) -> jobs.Report:
    model = reserve_model(arguments.model, job, progress)
    with open_backend(model.settings) as backend:
        suggester = _Suggester(backend, job.project, model, progress, arguments.only_practice)
        suggester.run()
    lines = [saving.describe(suggester.counts)]
    if count := suggester.withheld:
        lines.append(Message("Images that a hosted model may not be sent: %(count)s.", count=count))
    return jobs.Report(Lines(lines), suggester.problems)


SUGGEST = jobs.JobType("suggest", gettext_lazy("Make suggestions"), SuggestArguments, _suggest_all)
