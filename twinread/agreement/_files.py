"""Agreement in files of answers, with no project."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from twinread.agreement._images import Record
from twinread.agreement._report import measure
from twinread.errors import InputError, Message, Problem
from twinread.formats.answers import AnswerReader, Given
from twinread.formats.answers._names import same_images
from twinread.formats.answers._own import ONLY_GOLD
from twinread.formats.finished import _is_other_tools_gold
from twinread.kinds import Answer, Kind, Rules
from twinread.taxonomy import Category, Taxonomy
from twinread.text import fold

_ANY_SIZE = (10**9, 10**9)

_Seats = dict[str, Given]
"""One image's answers, by annotator."""


def measure_file(
    path: Path | Sequence[Path],
    kind: Kind | None = None,
    taxonomy: Taxonomy | None = None,
    **options: Any,
) -> dict[str, Any]:
    """What `measure` gives for a project with these answers, and their `kind`.

    Images with one answer are left out, and counted as `unpaired`. Without a taxonomy the labels
    are those in the files, and are single-choice if every answer has exactly one. A release is
    measured under its own taxonomy and tolerances. `options` are `AnswerReader`'s.
    """
    paths = [path] if isinstance(path, Path) else path
    reader = AnswerReader(paths, kind, taxonomy, **options)
    try:
        rows = _read(reader)
    except InputError:
        gold = next(filter(_is_other_tools_gold, paths), None)
        if gold and not reader.formats:
            raise InputError(Problem(gold.name, ONLY_GOLD)) from None
        raise
    kind, release = reader.kind, reader.release
    assert kind is not None
    rules = release.rules if release else Rules()
    try:
        rules = replace(rules, taxonomy=taxonomy or rules.taxonomy or _taxonomy_seen(kind, rows))
    except InputError as error:
        raise InputError(*(Problem(paths[0].name, p.cause) for p in error.problems)) from None
    images = _seat(kind, rules, rows, strict=taxonomy is not None)
    records = (_record(kind, rules, seats) for seats in images.values() if len(seats) == 2)
    unreleased = [Record(**row) for row in (release.unreleased if release else ())]
    report = measure(kind, rules.taxonomy, chain(records, unreleased))
    unpaired = [name for name, seats in images.items() if len(seats) == 1]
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


def _read(reader: AnswerReader) -> list[Given]:
    """Checked answers, with one name and one size for each image."""
    rows = []
    with reader:
        found = list(reader)
        names = same_images(found, reader.log)
        sizes = {
            names[given.origin, given.image]: given.size
            for given in reversed(found)
            if given.size and not given.stretches
        }
        found.reverse()
        while found:
            given = found.pop()
            image = names[given.origin, given.image]
            with reader.log.collecting(given.where):
                answer = reader.read(given, sizes.get(image))
                rows.append(given._replace(image=image, answer=answer))
    return rows


def _taxonomy_seen(kind: Kind, rows: list[Given]) -> Taxonomy | None:
    typed = [list(_labels_in(kind, row.answer)) for row in rows]
    uses = Counter(label for labels in typed for label in labels)
    folded = {label: fold(label) for label in uses}
    # Of one label's spellings, the commonest comes last and so stays.
    ids = {folded[label]: label for label in sorted(uses, key=lambda label: (uses[label], label))}
    labels = [{"id": id_} for key, id_ in sorted(ids.items()) if key]
    if not labels:
        return None
    try:
        category = Category.model_validate({"id": "labels", "labels": labels})
    except ValidationError as error:
        raise InputError.from_validation(error) from None
    multiple = any(len({folded[label] for label in labels}) != 1 for labels in typed)
    # Not validated as a whole, since a file may hold more labels than a project's taxonomy.
    return Taxonomy.model_construct(multiple=multiple, categories=(category,))


def _labels_in(kind: Kind, answer: Answer) -> Iterator[str]:
    return (label for part in answer[kind.field] for label in kind.labels_of(part))


def _seat(kind: Kind, rules: Rules, rows: list[Given], *, strict: bool) -> dict[str, _Seats]:
    images: dict[str, _Seats] = defaultdict(dict)
    problems: list[Problem] = []
    known = rules.taxonomy.labels if rules.taxonomy else {}
    for row in rows:
        try:
            # A taxonomy that was only inferred may respell labels, but should demand nothing.
            if strict or any(label not in known for label in _labels_in(kind, row.answer)):
                row = row._replace(answer=kind.clean(row.answer, rules.taxonomy, _ANY_SIZE))
            _take_seat(kind, rules, images[row.image], row)
        except InputError as error:
            problems += error.at(row.where).problems
    if problems:
        raise InputError(*problems)
    return images


def _take_seat(kind: Kind, rules: Rules, seats: _Seats, row: Given) -> None:
    if row.annotator in seats:
        if kind.as_gold(seats[row.annotator].answer, rules) != kind.as_gold(row.answer, rules):
            raise InputError(
                Message(
                    "%(annotator)s has already given a different answer for %(image)s.",
                    annotator=row.annotator,
                    image=row.image,
                )
            )
    elif len(seats) == 2:
        raise InputError(
            Message(
                "%(annotator)s is a third annotator on %(image)s, after %(others)s.",
                others=", ".join(f"“{name}”" for name in seats),
                annotator=row.annotator,
                image=row.image,
            )
        )
    else:
        seats[row.annotator] = row


def _record(kind: Kind, rules: Rules, seats: _Seats) -> Record:
    (a, first), (b, second) = seats.items()
    return Record.of(kind.compare(first.answer, second.answer, rules), (a, b), first.language)
