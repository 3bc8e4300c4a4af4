"""Reading files into each image's answers by annotator, with large answers kept on disk."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from pydantic import ValidationError

from twinread.errors import InputError, Message, Problem
from twinread.formats.answers import AnswerReader, unify_image_names
from twinread.formats.lines import MAX_PROBLEMS
from twinread.formats.spool import Spool
from twinread.kinds import Answer, Kind, Rules
from twinread.taxonomy import Category, Taxonomy
from twinread.text import fold

_ANY_SIZE = (10**9, 10**9)
_SAME_NAME = Message(
    "If each file or folder is another person’s, give --annotator once for each, in their order."
)


class Rating(NamedTuple):
    where: str
    origin: str
    image: str
    annotator: str
    language: str
    answer: int
    """A key for `Ratings.load`. Equal answers without regions have the same one."""


class Ratings:
    """The validated answers in some files, with one name and one size for each image."""

    def __init__(self, reader: AnswerReader) -> None:
        self._answers, self._keys = Spool[Answer](), dict[str, int]()
        self._labels: dict[int, Counter[str]] = {}
        self.load = self._answers.get
        self._rows: list[Rating] = []
        with reader:
            for row, answer in _read(reader):
                assert reader.kind is not None
                self._rows.append(row._replace(answer=self._store(reader.kind, answer)))

    def infer_taxonomy(self) -> Taxonomy | None:
        """Return the labels in use, as single-choice if every answer has exactly one."""
        uses = Counter[str]()
        for key, times in Counter(row.answer for row in self._rows).items():
            uses.update({label: count * times for label, count in self._labels[key].items()})
        folded = {label: fold(label) for label in uses}
        # Of a label's spellings, the most common sorts last and so wins.
        ids = {
            folded[label]: label for label in sorted(uses, key=lambda label: (uses[label], label))
        }
        labels = [{"id": id_} for key, id_ in sorted(ids.items()) if key]
        if not labels:
            return None
        try:
            category = Category.model_validate({"id": "labels", "labels": labels})
        except ValidationError as error:
            raise InputError.from_validation(error) from None
        multiple = any(len(set(map(folded.get, used))) != 1 for used in self._labels.values())
        # Not validated as a whole, since a file may hold more labels than a project's taxonomy.
        return Taxonomy.model_construct(multiple=multiple, categories=(category,))

    def by_image(self, kind: Kind, rules: Rules, *, strict: bool) -> dict[str, dict[str, Rating]]:
        """Return each image's ratings by annotator. `strict` checks them against the taxonomy."""
        known = rules.taxonomy.labels if rules.taxonomy else {}

        @cache
        def clean(key: int) -> int:
            # An inferred taxonomy only normalises the spelling of labels. It requires none.
            if strict or any(label not in known for label in self._labels[key]):
                return self._store(kind, kind.clean(self.load(key), rules.taxonomy, _ANY_SIZE))
            return key

        images: dict[str, dict[str, Rating]] = defaultdict(dict)
        problems: list[Problem] = []
        clashes_across_files = False
        for row in self._rows:
            try:
                row = row._replace(answer=clean(row.answer))
                earlier = images[row.image].setdefault(row.annotator, row)
                if earlier.answer != row.answer and not self._are_same(kind, rules, earlier, row):
                    clashes_across_files |= earlier.origin != row.origin
                    raise InputError(
                        Message(
                            "%(annotator)s has already given a different answer for %(image)s.",
                            annotator=row.annotator,
                            image=row.image,
                        )
                    )
            except InputError as error:
                problems += error.at(row.where).problems
                if len(problems) >= MAX_PROBLEMS:
                    break
        if problems:
            raise InputError(*[_SAME_NAME] * clashes_across_files, *problems)
        return images

    def _are_same(self, kind: Kind, rules: Rules, a: Rating, b: Rating) -> bool:
        return kind.as_gold(self.load(a.answer), rules) == kind.as_gold(self.load(b.answer), rules)

    def _store(self, kind: Kind, answer: Answer) -> int:
        text = "" if answer.get("regions") else repr(answer)
        if (key := self._keys.get(text)) is None:
            key = self._answers.put(answer)
            parts = answer[kind.field]
            self._labels[key] = Counter(label for part in parts for label in kind.labels_of(part))
            if text:
                self._keys[text] = key
        return key


def _read(reader: AnswerReader) -> Iterator[tuple[Rating, Answer]]:
    # An answer and its drawn parts are stored together, since they share objects.
    shapes, rows = Spool[tuple[Any, Any]](), []
    for row in reader:
        rows.append(
            row._replace(answer=shapes.put((row.answer, row.drawn)), drawn=()) if row.drawn else row
        )
    names = unify_image_names(rows, reader.log)
    sizes = {
        names[row.origin, row.image]: row.size
        for row in reversed(rows)
        if row.size and not row.stretches
    }
    rows.reverse()
    while rows:
        row = rows.pop()
        image = names[row.origin, row.image]
        if isinstance(row.answer, int):
            answer, drawn = shapes.get(row.answer)
            row = row._replace(answer=answer, drawn=drawn)
        with reader.log.collecting(row.where):
            answer = reader.read(row, sizes.get(image))
            yield Rating(row.where, row.origin, image, row.annotator, row.language, 0), answer
