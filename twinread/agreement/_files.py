"""Measuring agreement from files of answers, without a project."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from twinread.agreement._encoding import Record
from twinread.agreement._report import measure
from twinread.errors import InputError, Message, Problem
from twinread.formats.answers import AnswerReader, Given
from twinread.formats.answers._names import unify_image_names
from twinread.formats.answers._release import ONLY_GOLD
from twinread.formats.finished import is_other_tools_gold
from twinread.kinds import Answer, Kind, Rules
from twinread.taxonomy import Category, Taxonomy
from twinread.text import fold

_ANY_SIZE = (10**9, 10**9)

_ByAnnotator = dict[str, Given]
"""One image's answers, by annotator."""


def measure_file(
    path: Path | Sequence[Path],
    kind: Kind | None = None,
    taxonomy: Taxonomy | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Return the `measure` report for the answers in these files, with their `kind` added.

    Images with one answer are left out, and counted as `unpaired`. Without a taxonomy the labels
    are those in the files, and are single-choice if every answer has exactly one. A release is
    measured under its own taxonomy and tolerances. `options` are `AnswerReader`'s.
    """
    paths = [path] if isinstance(path, Path) else path
    reader = AnswerReader(paths, kind, taxonomy, **options)
    try:
        rows = _read_answers(reader)
    except InputError:
        gold = next(filter(is_other_tools_gold, paths), None)
        if gold and not reader.formats:
            raise InputError(Problem(gold.name, ONLY_GOLD)) from None
        raise
    kind, release = reader.kind, reader.release
    assert kind is not None
    rules = release.rules if release else Rules()
    try:
        rules = replace(rules, taxonomy=taxonomy or rules.taxonomy or _infer_taxonomy(kind, rows))
    except InputError as error:
        raise InputError(*(Problem(paths[0].name, p.cause) for p in error.problems)) from None
    images = _group_by_image(kind, rules, rows, strict=taxonomy is not None)
    records = (_compare(kind, rules, answers) for answers in images.values() if len(answers) == 2)
    unreleased = [Record(**row) for row in (release.unreleased if release else ())]
    report = measure(kind, rules.taxonomy, chain(records, unreleased))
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


def _read_answers(reader: AnswerReader) -> list[Given]:
    """Return the validated answers, with one name and one size for each image."""
    rows = []
    with reader:
        imported = list(reader)
        names = unify_image_names(imported, reader.log)
        sizes = {
            names[row.origin, row.image]: row.size
            for row in reversed(imported)
            if row.size and not row.stretches
        }
        imported.reverse()
        while imported:
            row = imported.pop()
            image = names[row.origin, row.image]
            with reader.log.collecting(row.where):
                answer = reader.read(row, sizes.get(image))
                rows.append(row._replace(image=image, answer=answer))
    return rows


def _infer_taxonomy(kind: Kind, rows: list[Given]) -> Taxonomy | None:
    labels_by_row = [list(_list_labels(kind, row.answer)) for row in rows]
    uses = Counter(label for labels in labels_by_row for label in labels)
    folded = {label: fold(label) for label in uses}
    # Of a label's spellings, the most common sorts last and so wins.
    ids = {folded[label]: label for label in sorted(uses, key=lambda label: (uses[label], label))}
    labels = [{"id": id_} for key, id_ in sorted(ids.items()) if key]
    if not labels:
        return None
    try:
        category = Category.model_validate({"id": "labels", "labels": labels})
    except ValidationError as error:
        raise InputError.from_validation(error) from None
    multiple = any(len({folded[label] for label in labels}) != 1 for labels in labels_by_row)
    # Not validated as a whole, since a file may hold more labels than a project's taxonomy.
    return Taxonomy.model_construct(multiple=multiple, categories=(category,))


def _list_labels(kind: Kind, answer: Answer) -> Iterator[str]:
    return (label for part in answer[kind.field] for label in kind.labels_of(part))


def _group_by_image(
    kind: Kind, rules: Rules, rows: list[Given], *, strict: bool
) -> dict[str, _ByAnnotator]:
    images: dict[str, _ByAnnotator] = defaultdict(dict)
    problems: list[Problem] = []
    known = rules.taxonomy.labels if rules.taxonomy else {}
    for row in rows:
        try:
            # An inferred taxonomy only normalises the spelling of labels. It requires none.
            if strict or any(label not in known for label in _list_labels(kind, row.answer)):
                row = row._replace(answer=kind.clean(row.answer, rules.taxonomy, _ANY_SIZE))
            _add_answer(kind, rules, images[row.image], row)
        except InputError as error:
            problems += error.at(row.where).problems
    if problems:
        raise InputError(*problems)
    return images


def _add_answer(kind: Kind, rules: Rules, answers: _ByAnnotator, row: Given) -> None:
    if row.annotator in answers:
        if kind.as_gold(answers[row.annotator].answer, rules) != kind.as_gold(row.answer, rules):
            raise InputError(
                Message(
                    "%(annotator)s has already given a different answer for %(image)s.",
                    annotator=row.annotator,
                    image=row.image,
                )
            )
    elif len(answers) == 2:
        raise InputError(
            Message(
                "%(annotator)s is a third annotator on %(image)s, after %(others)s.",
                others=", ".join(f"“{name}”" for name in answers),
                annotator=row.annotator,
                image=row.image,
            )
        )
    else:
        answers[row.annotator] = row


def _compare(kind: Kind, rules: Rules, answers: _ByAnnotator) -> Record:
    (a, first), (b, second) = answers.items()
    return Record.of(kind.compare(first.answer, second.answer, rules), (a, b), first.language)
