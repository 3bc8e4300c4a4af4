"""Working out how a table of labels is laid out, from its headings and its values."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from twinread.errors import InputError, Message
from twinread.formats.answers._headings import Role, find_heading, role_of, words_of
from twinread.formats.answers._raw_answer import format_names
from twinread.formats.answers._sources import Columns
from twinread.text import fold

_IDENTIFYING = (Role.IMAGE, Role.ITEM, Role.NUMBER)
_RATINGS = (Role.ONE_ANNOTATOR, Role.LABEL, Role.UNKNOWN)
_FILE_NAME = re.compile(r".\.[a-z][a-z0-9]{1,3}$")
_MAX_SAMPLED = 2000


@dataclass(eq=False)
class Column:
    heading: str
    cells: list[str]
    """One for each row. A missing value is ""."""

    @cached_property
    def role(self) -> Role:
        return role_of(self.heading)

    @cached_property
    def counts(self) -> Counter[str]:
        counts = Counter[str]()
        for cell, count in Counter(filter(None, self.cells)).items():
            counts[fold(cell)] += count
        return counts

    @cached_property
    def stem(self) -> str:
        """Return the heading with its numbers made alike."""
        return re.sub(r"\d+", "0", fold(self.heading))

    @property
    def is_unique(self) -> bool:
        return len(self.counts) == self.counts.total()

    def share_in(self, values: set[str]) -> float:
        return sum(n for value, n in self.counts.items() if value in values) / self.counts.total()


class Form(Enum):
    ROW_FOR_EACH_LABEL = auto()
    COLUMN_FOR_EACH_ANNOTATOR = auto()
    ROW_FOR_EACH_ANNOTATOR = auto()
    ONE_ANNOTATOR = auto()


class Layout(NamedTuple):
    form: Form
    image: list[Column]
    """The columns that together name the image. Without any, a row's position does."""
    annotator: Column | None
    labels: list[Column]


def find_layout(columns: Sequence[Column], given: Columns, *, one_annotator: bool) -> Layout:
    """Return the layout, or raise `InputError` if the table could mean several things."""
    free = [column for column in columns if column.counts]

    def take(typed: str) -> Column:
        headings = [column.heading for column in free]
        return free.pop(headings.index(find_heading(typed, headings)))

    image = [take(given.image)] if given.image else []
    annotator = take(given.annotator) if given.annotator else None
    labels = [take(heading) for heading in given.labels]
    if annotator is None and len(labels) < 2:
        annotator = _find_annotator(free, image)
    free = [column for column in free if column is not annotator]
    if annotator:
        return _with_annotator_column(free, image, annotator, labels)
    image = image or _find_image(free, must_repeat=False)
    free = [column for column in free if column not in image]
    labels = labels or ([] if one_annotator else _find_annotators_columns(free))
    labels = labels or [_find_label(free)]
    form = Form.COLUMN_FOR_EACH_ANNOTATOR if len(labels) > 1 else Form.ONE_ANNOTATOR
    return Layout(form, image, None, labels)


def _with_annotator_column(
    free: list[Column], image: list[Column], annotator: Column, labels: list[Column]
) -> Layout:
    image = image or _find_image(free, must_repeat=len(annotator.counts) > 1)
    free = [column for column in free if column not in image]
    if not image and annotator.is_unique and len(annotator.counts) > 1:
        return Layout(Form.ROW_FOR_EACH_ANNOTATOR, [], annotator, labels or free)
    labels = labels or [_find_label(free)]
    if len(labels) > 1:
        raise InputError(Message("A table with a column of annotators has one column of labels."))
    if not image:
        image = [c for c in free if c not in labels and c.role in (*_IDENTIFYING, Role.UNKNOWN)]
        if len(image) != 1:
            raise _unclear("--image-column", image or free)
    return Layout(Form.ROW_FOR_EACH_LABEL, image, annotator, labels)


def _find_annotator(free: list[Column], image: list[Column]) -> Column | None:
    """Return the column of annotators: by its heading, or as what tells an image's rows apart."""
    named = [column for column in free if column.role is Role.ANNOTATOR]
    # "Expert" and "reviewer" can also head two people's labels.
    named = [c for c in named if not any(_are_alike(c, o) for o in free if _may_rate(o, c))]
    if named or any(column.role is Role.ONE_ANNOTATOR for column in free):
        return max(named, key=lambda column: len(column.counts), default=None)
    image = image or _find_image(free, must_repeat=False)
    rest = [c for c in free if c not in image and c.role not in (Role.REMARK, Role.SUMMARY)]
    rows = list(zip(*(column.cells for column in image), strict=True))
    if image and len(set(rows)) > 0.75 * len(rows):
        return None
    if len(rest) < 2 or len(_group_alike(rest)[0]) > 1:
        return None
    separating = [
        column
        for column in rest
        if column.role is not Role.LABEL
        and rows
        and len(set(zip(rows, column.cells, strict=True))) == len(rows) > len(column.counts)
    ]
    if len(separating) > 1 or (not image and len(rest) > 2):
        raise _unclear("--image-column, --annotator-column, --label-column", free)
    return next(iter(separating), None)


def _may_rate(column: Column, beside: Column) -> bool:
    is_numbered = all(value.isdecimal() for value in beside.counts)  # Like ids, and like labels.
    roles = (Role.ANNOTATOR, Role.ONE_ANNOTATOR, *([] if is_numbered else [Role.UNKNOWN]))
    return column is not beside and column.role in roles


def _find_image(free: list[Column], *, must_repeat: bool) -> list[Column]:
    named = [column for role in _IDENTIFYING for column in free if column.role is role]
    named += [c for c in free if c.role is Role.UNKNOWN and all(map(_FILE_NAME.search, c.counts))]
    if must_repeat:
        return [column for column in named if not column.is_unique][:1] or named[:1]
    if named and (named[0].is_unique or named[0].role is Role.IMAGE):
        return named[:1]
    if named:  # Such as a document and the number of a sentence in it.
        return [c for c in named if c.is_unique][:1] or [c for c in named if c.heading != "name"]
    stems = Counter(column.stem for column in free)
    for column in free if len(free) > 1 else ():
        if column.role is Role.UNKNOWN and stems[column.stem] == 1 and column.is_unique:
            others = {value for other in free if other is not column for value in other.counts}
            if all(column.cells) and column.share_in(others) < 0.5:
                return [column]
    return []


def _find_label(free: list[Column]) -> Column:
    for roles in ((Role.LABEL,), _RATINGS, (Role.SUMMARY, Role.REMARK)):
        if len(candidates := [column for column in free if column.role in roles]) == 1:
            if candidates[0].role is not Role.REMARK:
                return candidates[0]
        elif candidates:
            raise _unclear("--label-column", candidates)
    raise InputError(
        Message(
            "The table has no column of labels. It needs the columns image, annotator and label, "
            "a column for each annotator, or the columns wrong and correct."
        )
    )


def _find_annotators_columns(free: list[Column]) -> list[Column]:
    """Return the columns that each hold one annotator's labels, or none if there are not two."""
    found = [column for column in free if column.role is Role.ONE_ANNOTATOR]
    if len(found) < 2:
        candidates = [c for c in free if c.role in (*_RATINGS, Role.ANNOTATOR)]
        if len(candidates) < 2:
            candidates = [c for c in free if c in candidates or c.role is Role.SUMMARY]
        groups = [group for group in _group_alike(candidates) if len(group) > 1]
        if len(groups) > 1:
            raise _unclear("--label-column", candidates)
        found = groups[0] if groups else []
        if len(candidates) == 2 and candidates[0].share_in(set(candidates[1].counts)):
            found = candidates
        # Beside "anna" and "bo", a column that is just "label" holds the final label.
        if len(people := [c for c in found if words_of(c.heading) != ["label"]]) > 1:
            found = people
    if _is_grid([words_of(column.heading) for column in found]):
        raise InputError(
            Message(
                "The columns %(names)s seem to hold several questions for each annotator. Name "
                "those of one question, with --label-column for each.",
                names=format_names(column.heading for column in found),
            )
        )
    if _are_counts(found):
        raise InputError(
            Message(
                "Each row adds up to the same number, so the columns seem to count votes for each "
                "label. Give each annotator’s labels. If these are such, name each column with "
                "--label-column."
            )
        )
    return found


def _group_alike(columns: Sequence[Column]) -> list[list[Column]]:
    """Group the columns that share their values or are numbered alike, the largest group first."""
    groups: list[tuple[list[Column], set[str], set[str]]] = []
    for column in sorted(columns, key=lambda column: -column.counts.total()):
        stem = {column.stem}
        for members, values, stems in groups:
            if column.share_in(values) >= 0.5 or _are_alike(members[0], column) or stem <= stems:
                members.append(column)
                values.update(column.counts)
                stems |= stem
                break
        else:
            groups.append(([column], set(column.counts), stem))
    ordered = [sorted(members, key=columns.index) for members, *_ in groups]
    return sorted(ordered, key=len, reverse=True) or [[]]


def _are_alike(a: Column, b: Column) -> bool:
    return max(a.share_in(set(b.counts)), b.share_in(set(a.counts))) >= 0.5


def _is_grid(headings: list[list[str]]) -> bool:
    """Return whether the headings combine two or more beginnings with two or more endings."""
    for cut in (1, 2, -1, -2):
        starts, ends = (
            {tuple(h[part]) for h in headings} for part in (slice(cut), slice(cut, None))
        )
        if min(len(starts), len(ends)) > 1 and len(starts) * len(ends) == len(headings):
            return True
    return False


def _are_counts(columns: list[Column]) -> bool:
    values = {value for column in columns for value in column.counts}
    if "0" not in values or not all(value.isdecimal() and len(value) < 7 for value in values):
        return False
    rows = list(zip(*(column.cells[:_MAX_SAMPLED] for column in columns), strict=True))
    totals = {sum(int(fold(cell) or 0) for cell in row) for row in rows}
    return len(set(rows)) >= 3 and len(rows) >= 5 and len(totals) == 1 and min(totals) > 1


def _unclear(options: str, columns: Sequence[Column]) -> InputError:
    return InputError(
        Message(
            "It is unclear what the columns %(names)s hold. Say which is which with %(options)s. "
            "On the import page, this is under “How the files are read”.",
            names=format_names((column.heading for column in columns), 12),
            options=options,
        )
    )
