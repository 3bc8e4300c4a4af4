"""Uploading a file of predictions as a run, and downloading a run's predictions."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Required, TypedDict, Unpack

from django.core.files import File
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from annotation import jobs
from annotation.db.pacing import short_transaction
from annotation.messages import restored
from annotation.models import Job
from annotation.storage import uploads as stored_uploads
from evaluation import leaderboard
from evaluation.benchmarks import benchmark_of
from evaluation.models import Prediction, Run
from evaluation.scores import storable, store_score
from exports.models import Release
from exports.release_index import is_large
from twinread import scoring
from twinread.backends import BoxConvention, Frame
from twinread.errors import InputError, Message

MAX_BYTES = 100_000_000
MAX_BYTES_IN_REQUEST = 1_000_000
MAX_TITLE, MAX_STRATEGY = 100, 40
BATCH = 500
BEING_SAVED = Q(source=Run.Source.UPLOAD, finished_at=None)
"""Selects the uploads whose predictions are not all saved yet. No list shows them."""


class UploadOptions(TypedDict, total=False):
    title: Required[str]
    strategy: str
    box_convention: str
    accept_missing: bool


class ScoreUploadArguments(stored_uploads.UploadArguments, frozen=True):
    release_id: int
    options: dict[str, Any]


def start_upload(
    release: Release, file: "File[Any]", author: User, **options: Unpack[UploadOptions]
) -> Run | Job:
    """Return the run of a small upload, or else the job that will score it."""
    require_small(file)
    if file.size <= MAX_BYTES_IN_REQUEST and not is_large(release):
        return upload(release, file, author, **options)
    name = safe_name(file)
    files = stored_uploads.keep([(name, file)])
    arguments = ScoreUploadArguments(uploads=files, release_id=release.pk, options=dict(options))
    jobs.send(job := jobs.new_job(release.project, UPLOAD, arguments, name, author))
    return job


def upload(
    release: Release, file: "File[Any]", author: User, **options: Unpack[UploadOptions]
) -> Run:
    """Score a file of predictions in this process, and return its run."""
    require_small(file)
    with TemporaryDirectory() as folder:
        with (path := Path(folder, safe_name(file))).open("wb") as copy:
            copy.writelines(file.chunks())
        predictions = scoring.read_predictions(path, benchmark_of(release).items)
    return add_run(release, predictions, author, **options)


def add_run(
    release: Release,
    predictions: Sequence[scoring.Prediction],
    author: User | None,
    *,
    title: str,
    strategy: str = "",
    box_convention: str = BoxConvention.XY_1000,
    accept_missing: bool = False,
    on_progress: Callable[[Run, int, int], None] = lambda run, done, total: None,
) -> Run:
    """Score predictions and return their finished run, which a repeated upload finds again.

    Ids that only an earlier version held are set aside.
    """
    retired = _find_retired_ids(release, {prediction.id for prediction in predictions})
    if not (current := [p for p in predictions if p.id not in retired]):
        raise InputError(Message("The file holds no prediction for this version."))
    convention = BoxConvention(box_convention or BoxConvention.XY_1000)
    setup = _hash_upload(current, convention)
    frame_of = partial(Frame.within, convention=convention)
    current = _storable(scoring.convert_replies(benchmark_of(release), current, frame_of))
    report = scoring.score(benchmark_of(release), current)
    with transaction.atomic():
        _lock(release)
        identity = {"source": Run.Source.UPLOAD, "title": title, "strategy": strategy}
        run = release.runs.filter(**identity, setup=setup).first() or release.runs.create(
            **identity, setup=setup, set_aside=len(retired), author=author
        )
        if accept_missing:
            run.accepts_missing = True
            run.save(update_fields=["accepts_missing"])
    if run.finished_at is None:
        _save_predictions(run, current, partial(on_progress, run))
        with transaction.atomic():
            _lock(release)
            on_progress(run, len(current), len(current))
            store_score(run, report)
        leaderboard.prepare(run)
    return run


def as_lines(run: Run) -> Iterator[str]:
    """Yield the predictions as JSON Lines for `twinread score`, with times and token counts."""
    rows = run.predictions.exclude(state=Prediction.State.WAITING).order_by("pk")
    after = 0
    while batch := list(rows.filter(pk__gt=after)[:BATCH]):
        read = run.transcriptions.filter(case_id__in=[row.case_id for row in batch])
        texts = dict(read.values_list("case_id", "answer"))
        for row in batch:
            known = {
                "answer": row.answer,
                "reasoning": row.reasoning or None,
                "text": texts.get(row.case_id),
                "seconds": row.seconds,
                "input_tokens": row.input_tokens,
                "output_tokens": row.output_tokens,
                "error": restored(row.error),
            }
            line = {"id": row.case_id, "prediction": row.reply}
            line |= {name: value for name, value in known.items() if value is not None}
            yield json.dumps(line, ensure_ascii=False) + "\n"
        after = batch[-1].pk


def _find_retired_ids(release: Release, ids: set[str]) -> set[str]:
    """Return those of `ids` that an earlier version has and this one does not."""
    absent = unknown = ids - _get_case_ids(release)
    for earlier in release.project.releases.frozen().filter(pk__lt=release.pk):
        if unknown:
            unknown = unknown - _get_case_ids(earlier)
    return absent - unknown


def _get_case_ids(release: Release) -> set[str]:
    items = benchmark_of(release).items
    return {item.id for item in items} | {
        question.id for item in items for question in item.questions
    }


def require_small(file: "File[Any]") -> None:
    if file.size > MAX_BYTES:
        raise InputError(Message("A file of predictions is at most 100 MB."))


def safe_name(file: "File[Any]") -> str:
    return re.sub(r"[^\w. -]", "_", file.name or "")[-60:].lstrip(".") or "predictions"


def _storable(predictions: Sequence[scoring.Prediction]) -> list[scoring.Prediction]:
    return [p._replace(answer=storable(p.answer), reply=storable(p.reply)) for p in predictions]


def _hash_upload(predictions: Sequence[scoring.Prediction], convention: BoxConvention) -> str:
    content = json.dumps(
        [[p.id, p.answer, p.reply] for p in _storable(predictions)], sort_keys=True
    )
    # The default adds nothing, so that earlier uploads keep their hash.
    suffix = "" if convention == BoxConvention.XY_1000 else convention.value
    return hashlib.sha256(f"{content}{suffix}".encode()).hexdigest()


def _lock(release: Release) -> None:
    Release.objects.select_for_update(no_key=True).get(pk=release.pk).require_not_withdrawn()


def _save_predictions(
    run: Run, predictions: Sequence[scoring.Prediction], on_progress: Callable[[int, int], None]
) -> None:
    """Save a part in each transaction. Repeating an interrupted upload completes its run."""
    for start in range(0, len(predictions), BATCH):
        rows = [
            Prediction(run=run, case_id=p.id, answer=p.answer, reply=p.reply)
            for p in predictions[start : start + BATCH]
        ]
        with short_transaction():
            _lock(run.release)
            on_progress(start, len(predictions))  # Inside, so that cancelling waits for this part.
            Prediction.objects.bulk_create(rows, ignore_conflicts=True)


def _work(job: Job, arguments: ScoreUploadArguments, progress: jobs.Progress) -> jobs.Report:
    release = job.project.releases.get(pk=arguments.release_id)
    release.require_not_withdrawn()
    with stored_uploads.download_to_folder(job) as folder:
        path = stored_uploads.get_uploaded_path(folder)
        predictions = scoring.read_predictions(path, benchmark_of(release).items)

    def report(run: Run, done: int, total: int) -> None:
        if not done:
            Run.objects.filter(pk=run.pk).update(job=job)
        progress.report(done, total)

    run = add_run(release, predictions, job.author, **arguments.options, on_progress=report)
    Run.objects.filter(pk=run.pk).update(job=job)  # A repeated upload has found its earlier run.
    return jobs.Report(Message("“%(run)s” is scored.", run=str(run)))


def _clean_up(job: Job) -> None:
    Run.objects.filter(BEING_SAVED, job=job).delete()
    stored_uploads.discard(job)


UPLOAD = jobs.JobType("score_upload", _("Score an upload"), ScoreUploadArguments, _work, _clean_up)
