"""Uploading a file of predictions as a run, and downloading a run's predictions."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.files import File
from django.db import transaction

from accounts.models import User
from annotation.messages import restored
from evaluation import leaderboard
from evaluation.benchmarks import benchmark_of
from evaluation.models import Prediction, Run
from evaluation.scores import storable, store_score
from exports.models import Release
from twinread import scoring
from twinread.errors import InputError, Message

MAX_BYTES = 100_000_000
MAX_TITLE, MAX_STRATEGY = 100, 40
BATCH = 500


def upload(
    release: Release, file: "File[Any]", author: User, *, title: str, strategy: str = ""
) -> Run:
    if file.size > MAX_BYTES:
        raise InputError(Message("A file of predictions is at most 100 MB."))
    with TemporaryDirectory() as folder:
        name = re.sub(r"[^\w. -]", "_", file.name or "")[-60:].lstrip(".") or "predictions"
        with (path := Path(folder, name)).open("wb") as copy:
            copy.writelines(file.chunks())
        predictions = scoring.read_predictions(path, benchmark_of(release).items)
    return add_run(release, predictions, author, title=title, strategy=strategy)


def add_run(
    release: Release,
    predictions: Sequence[scoring.Prediction],
    author: User | None,
    *,
    title: str,
    strategy: str = "",
) -> Run:
    """Score predictions and return their finished run, which a repeated upload finds again.

    Ids that only an earlier version held are set aside.
    """
    retired = _find_retired_ids(release, {prediction.id for prediction in predictions})
    current = [
        prediction._replace(answer=storable(prediction.answer), reply=storable(prediction.reply))
        for prediction in predictions
        if prediction.id not in retired
    ]
    if not current:
        raise InputError(Message("The file holds no prediction for this version."))
    report = scoring.score(benchmark_of(release), current)
    content = json.dumps([[p.id, p.answer, p.reply] for p in current], sort_keys=True)
    identity = {"source": Run.Source.UPLOAD, "title": title, "strategy": strategy}
    identity["setup"] = hashlib.sha256(content.encode()).hexdigest()
    with transaction.atomic():
        Release.objects.select_for_update(no_key=True).get(pk=release.pk)
        if run := release.runs.filter(**identity).first():
            return run
        run = release.runs.create(**identity, set_aside=len(retired), author=author)
        rows = (Prediction(run=run, case_id=p.id, answer=p.answer, reply=p.reply) for p in current)
        Prediction.objects.bulk_create(rows, BATCH)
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
