"""Measuring agreement from files of answers, without a project."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from twinread.agreement._encoding import Record
from twinread.agreement._panels import measure_raters
from twinread.agreement._ratings import Rating, Ratings
from twinread.agreement._report import measure
from twinread.agreement._weights import POWERS, Weights
from twinread.errors import InputError, Message, Problem
from twinread.formats.answers import AnswerReader
from twinread.formats.answers._release import ONLY_GOLD
from twinread.formats.finished import is_other_tools_gold
from twinread.kinds import Kind, Rules
from twinread.taxonomy import Taxonomy

_MANY_RATERS = Message(
    "Some images have more than two answers. An image is agreed if all of them agree. The figures "
    "average over every two answers to an image."
)


def measure_file(
    path: Path | Sequence[Path],
    kind: Kind | None = None,
    taxonomy: Taxonomy | None = None,
    *,
    weights: str = "",
    **options: Any,
) -> dict[str, Any]:
    """Return the `measure` report for the answers in these files, with their `kind` added.

    Images with one answer are left out, and counted as `unpaired`. Without a taxonomy the labels
    are those in the files, and are single-choice if every answer has exactly one. A release is
    measured under its own taxonomy and tolerances. `weights` is linear or quadratic, for
    weighted κ. `options` are `AnswerReader`'s.
    """
    paths = [path] if isinstance(path, Path) else path
    if (weights := weights.strip().lower()) not in ("", *POWERS):
        raise InputError(Message("The weights are linear or quadratic."))
    if gold := next(filter(is_other_tools_gold, paths), None):
        raise InputError(Problem(gold.name, ONLY_GOLD))
    reader = AnswerReader(paths, kind, taxonomy, needs_names=False, **options)
    ratings = Ratings(reader)
    kind, release = reader.kind, reader.release
    assert kind is not None
    rules = release.rules if release else Rules()
    weighting = Weights(weights, bool(taxonomy or rules.taxonomy)) if weights else None
    try:
        rules = replace(rules, taxonomy=taxonomy or rules.taxonomy or ratings.infer_taxonomy())
    except InputError as error:
        raise InputError(*(Problem(paths[0].name, p.cause) for p in error.problems)) from None
    images = ratings.by_image(kind, rules, strict=taxonomy is not None)
    paired = [images[name] for name in sorted(images) if len(images[name]) > 1]
    unreleased = [Record(**row) for row in (release.unreleased if release else ())]
    if all(len(answers) == 2 for answers in paired):
        records = chain((_compare(kind, rules, ratings, answers) for answers in paired), unreleased)
        report = measure(kind, rules.taxonomy, records, weights=weighting)
    else:
        panels = [
            (next(iter(answers.values())).language, {name: r.answer for name, r in answers.items()})
            for answers in paired
        ]
        report, unreleased = measure_raters(kind, rules, panels, ratings.load, weighting), []
        report["notes"].append(_MANY_RATERS)
    unpaired = [name for name, answers in images.items() if len(answers) == 1]
    if not report["items"]:
        report["notes"].append(
            Message(
                "Every image has only one answer, and agreement needs two. Give the other "
                "annotator’s file too, with the same names for the images."
            )
        )
    if kind.has_units and not all(record.units for record in unreleased):
        report["notes"].append(
            Message(
                "This release has no units for the images that it leaves out, so κ, α, AC1 and "
                "PABAK count only the images that it holds. The κ that it states is the label κ."
            )
        )
    report["notes"] += reader.log.notes()
    if unpaired:
        report["notes"].append(
            Message(
                "Left out for having only one answer: %(count)s of the images, such as “%(name)s”.",
                count=len(unpaired),
                name=unpaired[0],
            )
        )
    return {"kind": kind.name, **report, "unpaired": len(unpaired)}


def _compare(kind: Kind, rules: Rules, ratings: Ratings, answers: dict[str, Rating]) -> Record:
    a, b = answers.values()
    comparison = kind.compare(ratings.load(a.answer), ratings.load(b.answer), rules)
    return Record.of(comparison, (a.annotator, b.annotator), a.language)
