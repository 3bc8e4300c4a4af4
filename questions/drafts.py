"""The work of a drafting job.

Threads only talk to the model. Each region is saved as its reply arrives, so a killed run loses
no more than the calls that were under way.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import cache

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annotation import jobs
from annotation.images.visibility import Audience, visible_to
from annotation.jobs.arguments import Arguments
from annotation.messages import Lines, restored, stored
from annotation.models import Job, Project
from annotation.queue.seats import lock_all
from questions import wordings
from questions.models import Draft, Prompt, Question, VisionModel, Wording
from questions.prompts import current_prompt
from questions.registry import take_turn
from twinread.backends import Backend, CallFailedError, Picture, Reply, open_backend
from twinread.drafting import QuestionWarning, check_leads_back, check_needs_image, draft_question
from twinread.errors import InputError, Message, Problem

MAX_FAILED_CALLS_IN_A_ROW = 10
REPORT_SECONDS = 1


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
    model = take_turn(arguments.model, job, progress)
    with open_backend(model.settings) as backend:
        pool = ThreadPoolExecutor(backend.threads)
        try:
            _Run(job, arguments, progress, model, backend, pool).work()
        finally:
            pool.shutdown(wait=False)
    return _report(job, model)


@dataclass
class _Result:
    question: Question
    prompt: Prompt
    text: str = ""
    warnings: list[QuestionWarning] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)
    failure: Message | None = None
    call_failed: bool = False


class _Run:
    """Images go side by side, and each one's regions in turn, so a draft knows those before it."""

    def __init__(
        self,
        job: Job,
        arguments: DraftArguments,
        progress: jobs.Progress,
        model: VisionModel,
        backend: Backend,
        pool: ThreadPoolExecutor,
    ) -> None:
        self.job, self.progress, self.model = job, progress, model
        self.backend, self.pool, self.arguments = backend, pool, arguments
        tried = Draft.objects.filter(question=OuterRef("pk"))
        tried = tried.filter(job=job) if arguments.retry else tried
        self.wanted = undrafted(job.project, model.audience).filter(~Exists(tried))
        self.done = job.drafts.count()
        self.total = self.done + self.wanted.count()
        self.failed_calls = 0

    def work(self) -> None:
        # Images that have failed before go last, so that they cannot hold up the rest for ever.
        items = self.wanted.values("item").annotate(tries=Count("drafts")).order_by("tries", "item")
        waiting = deque(self._calls(item_id) for item_id in items.values_list("item", flat=True))
        calls: dict[Future[_Result], Iterator[Future[_Result]]] = {}
        while waiting or calls:
            self._report()
            while waiting and len(calls) < self.backend.threads:
                if call := next(image := waiting.popleft(), None):
                    calls[call] = image
            for call in wait(calls, REPORT_SECONDS, FIRST_COMPLETED).done:
                self._save(result := call.result())
                self._stop_if_hopeless(result)
                waiting.appendleft(calls.pop(call))

    def _calls(self, item_id: int) -> Iterator[Future[_Result]]:
        """Start on one image's regions, each as it is asked for."""
        questions = self.wanted.filter(item=item_id).select_related("item__image")

        @cache
        def picture(path: str) -> Picture:
            with default_storage.open(path) as file:
                return Picture.of(file.read(), self.backend.settings)

        while question := questions.order_by("number").first():
            result = _Result(question, current_prompt(self.job.project, question.item.language))
            yield self.pool.submit(self._ask, result, picture, wordings.other_wordings(question))

    def _ask(self, result: _Result, open_: Callable[[str], Picture], others: list[str]) -> _Result:
        item, answer = result.question.item, result.question.answer
        picture, box = open_(item.image.path), result.question.region["box"]
        try:
            draft = draft_question(
                self.backend,
                picture,
                box,
                answer,
                language=item.language,
                prompt=result.prompt.text,
                others=others,
            )
        except CallFailedError as error:
            result.failure, result.call_failed = error.cause, True
            return result
        result.text, result.failure = draft.question, draft.best.failure
        result.warnings = list(draft.warnings)
        result.replies = [attempt.reply for attempt in draft.attempts]
        if result.text and self.arguments.model_checks:
            for check in (
                check_leads_back(self.backend, picture, box, result.text, answer),
                check_needs_image(self.backend, result.text, answer),
            ):
                result.warnings += [w for w in check.warnings if w not in result.warnings]
                result.replies += [check.reply] if check.reply else []
        return result

    @transaction.atomic
    def _save(self, result: _Result) -> None:
        question = result.question
        rounds = lock_all(question.item.subjects.exclude(round=None))
        self.done += 1
        self._report()  # Raises if another run has the job now.
        draft = self.job.drafts.create(
            question=question,
            model_name=self.model.name,
            model_id=self.model.public_id,
            prompt=result.prompt,
            replies=[{"raw": reply.raw, "reasoning": reply.reasoning} for reply in result.replies],
            input_tokens=_total(reply.input_tokens for reply in result.replies),
            output_tokens=_total(reply.output_tokens for reply in result.replies),
            failure=result.failure and stored(result.failure),
        )
        # While the model wrote, so may a person have, or the gold may have changed.
        if result.text and undrafted(self.job.project).filter(pk=question.pk).exists():
            wording = Wording(
                question=question, text=result.text, warnings=result.warnings, draft=draft
            )
            wordings.propose(wording, paused=any(table.subject.paused for table in rounds))

    def _stop_if_hopeless(self, result: _Result) -> None:
        self.failed_calls = self.failed_calls + 1 if result.call_failed else 0
        if self.failed_calls == MAX_FAILED_CALLS_IN_A_ROW:
            raise InputError(
                Message(
                    "%(count)s calls in a row have failed. The last: %(cause)s",
                    count=self.failed_calls,
                    cause=result.failure,
                )
            )

    def _report(self) -> None:
        self.progress.report(self.done, max(self.total, self.done))


def _total(counts: Iterable[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def _report(job: Job, model: VisionModel) -> jobs.Report:
    """Counted from the rows, so that a resumed job also counts what its earlier runs did."""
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
    waiting = job.project.questions.filter(state=Question.State.UNDRAFTED, item__excluded=False)
    kept_back = waiting.exclude(pk__in=undrafted(job.project, model.audience))
    if images := kept_back.values("item").distinct().count():
        left_out = Message(
            "Images left out, since they are flagged for personal details or withheld: %(count)s.",
            count=images,
        )
        return jobs.Report(Lines([summary, left_out]), problems)
    return jobs.Report(summary, problems)
