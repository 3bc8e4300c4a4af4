"""The work of a drafting job: asking a model for a question about each gold region."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annotation import jobs
from annotation.images.visibility import Audience, visible_to
from annotation.jobs.arguments import Arguments
from annotation.messages import Lines, restored, stored
from annotation.models import Job, Project
from annotation.queue.seats import lock_all
from inference.models import VisionModel
from inference.reservations import reserve_model
from inference.runner import ModelRunner
from questions import wordings
from questions.choosing import wanted
from questions.models import Draft, Prompt, Question, Wording
from questions.prompts import current_prompt
from twinread.backends import Backend, CallFailedError, Picture, Reply, open_backend
from twinread.drafting import QuestionWarning, check_leads_back, check_needs_image, draft_question
from twinread.errors import Message, Problem


class DraftArguments(Arguments, frozen=True):
    model: int
    """The id of a `VisionModel`."""
    model_checks: bool
    retry: bool
    """Whether to include the regions on which earlier jobs failed."""


def undrafted(project: Project, audience: Audience = Audience.TEAM) -> QuerySet[Question]:
    """Return the regions without a question whose image reviewers and `audience` may both see."""
    visible = visible_to(Audience.TEAM, "item") & visible_to(audience, "item")
    return project.questions.filter(visible, state=Question.State.UNDRAFTED)


def draft_all(job: Job, arguments: DraftArguments, progress: jobs.Progress) -> jobs.Report:
    model = reserve_model(arguments.model, job, progress)
    with open_backend(model.settings) as backend:
        _DraftRunner(backend, job, arguments, progress, model).run()
    return _report(job, model)


class _Task(NamedTuple):
    question: Question
    prompt: Prompt
    other_wordings: list[str]
    read_picture: Callable[[str], Picture]


@dataclass
class _Result:
    text: str = ""
    warnings: list[QuestionWarning] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)
    failure: Message | None = None
    call_failed: bool = False


class _DraftRunner(ModelRunner[_Task, _Result]):
    """Drafts images in parallel, but one region at a time, so a draft sees the earlier ones."""

    def __init__(
        self,
        backend: Backend,
        job: Job,
        arguments: DraftArguments,
        progress: jobs.Progress,
        model: VisionModel,
    ) -> None:
        super().__init__(backend)
        self.job, self.arguments, self.progress, self.model = job, arguments, progress, model
        tried = Draft.objects.filter(question=OuterRef("pk"))
        tried = tried.filter(job=job) if arguments.retry else tried
        self.wanted = (undrafted(job.project, model.audience) & wanted(job.project)).filter(
            ~Exists(tried)
        )
        self.done = job.drafts.count()
        self.total = self.done + self.wanted.count()
        # Images that have failed before go last, so that they cannot hold up the rest for ever.
        items = self.wanted.values("item").annotate(tries=Count("drafts")).order_by("tries", "item")
        self.waiting = deque(map(self._tasks_for_image, items.values_list("item", flat=True)))
        self.started: dict[int, Iterator[_Task]] = {}
        """The remaining tasks of each image that has a call in progress, by item id."""

    def check(self) -> None:
        self.progress.report(self.done, max(self.total, self.done))

    def next_tasks(self, limit: int, in_progress: list[_Task]) -> list[_Task]:
        tasks: list[_Task] = []
        while self.waiting and len(tasks) < limit:
            if task := next(remaining := self.waiting.popleft(), None):
                self.started[task.question.item_id] = remaining
                tasks.append(task)
        return tasks

    def _tasks_for_image(self, item_id: int) -> Iterator[_Task]:
        """Yield a task for each of an image's regions, built after the previous one is saved."""
        questions = self.wanted.filter(item=item_id).select_related("item__image")
        read_picture = cache(self.read_picture)
        while question := questions.order_by("number").first():
            prompt = current_prompt(self.job.project, question.item.language)
            yield _Task(question, prompt, wordings.other_wordings(question), read_picture)

    def call(self, task: _Task) -> _Result:
        item, answer = task.question.item, task.question.answer
        picture, box = task.read_picture(item.image.path), task.question.region["box"]
        try:
            draft = draft_question(
                self.backend,
                picture,
                box,
                answer,
                language=item.language,
                prompt=task.prompt.text,
                others=task.other_wordings,
            )
        except CallFailedError as error:
            return _Result(failure=error.cause, call_failed=True)
        replies = [attempt.reply for attempt in draft.attempts]
        result = _Result(draft.question, list(draft.warnings), replies, draft.best.failure)
        if result.text and self.arguments.model_checks:
            for check in (
                check_leads_back(self.backend, picture, box, result.text, answer),
                check_needs_image(self.backend, result.text, answer),
            ):
                result.warnings += [w for w in check.warnings if w not in result.warnings]
                result.replies += [check.reply] if check.reply else []
        return result

    @transaction.atomic
    def save(self, task: _Task, result: _Result) -> str | None:
        question = task.question
        rounds = lock_all(question.item.subjects.exclude(round=None))
        self.done += 1
        self.check()  # Raises if another worker has the job now.
        draft = self.job.drafts.create(
            question=question,
            model_name=self.model.name,
            model_id=self.model.public_id,
            prompt=task.prompt,
            replies=[{"raw": reply.raw, "reasoning": reply.reasoning} for reply in result.replies],
            input_tokens=_total(reply.input_tokens for reply in result.replies),
            output_tokens=_total(reply.output_tokens for reply in result.replies),
            failure=result.failure and stored(result.failure),
        )
        # During the call, a person may have written the question, or the gold may have changed.
        if result.text and undrafted(self.job.project).filter(pk=question.pk).exists():
            wording = Wording(
                question=question, text=result.text, warnings=result.warnings, draft=draft
            )
            wordings.propose(wording, paused=any(locked.subject.paused for locked in rounds))
        self.waiting.appendleft(self.started.pop(question.item_id))
        return result.failure if result.call_failed else None


def _total(counts: Iterable[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def _report(job: Job, model: VisionModel) -> jobs.Report:
    """Summarise the job from its saved drafts, so that earlier attempts count too."""
    counts = Wording.objects.filter(draft__job=job, author=None).aggregate(
        drafted=Count("pk"), warned=Count("pk", filter=~Q(warnings=[]))
    )
    failures = job.drafts.filter(failure__isnull=False).order_by("question__item", "question")
    problems = [
        Problem(f"{name}, “{region['text']}”", restored(failure))
        for name, region, failure in failures.values_list(
            "question__item__name", "question__region", "failure"
        )
    ]
    summary = Message(
        "Drafted: %(drafted)s, of which with warnings: %(warned)s. Failed: %(failed)s.",
        failed=len(problems),
        **counts,
    )
    waiting = wanted(job.project).filter(item__excluded=False)
    hidden = waiting.exclude(pk__in=undrafted(job.project, model.audience))
    if images := hidden.values("item").distinct().count():
        left_out = Message(
            "Images left out, since they are flagged for personal details or withheld: %(count)s.",
            count=images,
        )
        return jobs.Report(Lines([summary, left_out]), problems)
    return jobs.Report(summary, problems)
