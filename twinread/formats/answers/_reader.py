"""Recognising each file's format, and giving the answers of all of them in one form."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Self

from twinread.boxes import Size
from twinread.errors import InputError, Message, Problem
from twinread.formats._json_files import require_small
from twinread.formats.answers import _own
from twinread.formats.answers._coco import is_coco, read_coco
from twinread.formats.answers._cvat import read_cvat
from twinread.formats.answers._documents import Document
from twinread.formats.answers._files import File, Finder, UnknownFormatError
from twinread.formats.answers._given import (
    Given,
    Log,
    Naming,
    TooManyProblemsError,
    name_in,
    some_of,
)
from twinread.formats.answers._icdar import read_icdar
from twinread.formats.answers._label_studio import is_task, read_label_studio
from twinread.formats.answers._labels import FoundLabels
from twinread.formats.answers._marks import Converter, kind_of_marks
from twinread.formats.answers._shapes import place
from twinread.formats.finished import _is_other_tools_gold
from twinread.formats.lines import read_json_lines
from twinread.formats.release import FORMAT
from twinread.formats.repairs import REPAIRED, repair_polygons
from twinread.formats.tables import is_table
from twinread.kinds import Answer, Kind
from twinread.taxonomy import Taxonomy
from twinread.text import fold

_KEY_DEPTH = 3
"""An answer, the list of parts, a part."""
_NAMED_AFTER_FILES = Message("Annotators named after their file or folder: %(names)s.")
_SKIPPED = Message("Images with nothing marked, left out: %(count)s.")
_PASSED_OVER = Message("Files in no format of answers, passed over: %(names)s.")

_GOLD_AMONG_OTHERS = Message(
    "This is finished gold. Import it by itself and outside a zip, with its images beside it or "
    "in the project."
)


class AnswerReader:
    """Reads files, folders and zips of answers. Use it in a `with`, which raises every problem.

    `annotators` names whose each path is, or whose all of them are, and `renames` maps the names
    found to others. The rest are for other tools' files: `text_field` names the transcription,
    `skip_empty` leaves out images with nothing marked, `ignore_labels` leaves out every label that
    the taxonomy lacks, and with `any_label` and no taxonomy every choice is a label.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        kind: Kind | None = None,
        taxonomy: Taxonomy | None = None,
        *,
        annotators: Sequence[str] = (),
        renames: Mapping[str, str] | None = None,
        text_field: str = "",
        skip_empty: bool = False,
        ignore_labels: bool = False,
        any_label: bool = True,
    ) -> None:
        if len(annotators) not in (0, 1, len(paths)):
            raise InputError(Message("Name one annotator for all the files, or one for each."))
        names = [name_in(name, "annotator") for name in annotators] or [""]
        self._sources = list(zip(paths, names * (len(paths) // len(names)), strict=True))
        self._skip_empty, self._ignore_labels = skip_empty, ignore_labels
        self._namesakes = Counter(path.name for path in paths)
        self._renames = {fold(a): name_in(b, "annotator") for a, b in (renames or {}).items()}
        self._text_field, self._any_label = text_field, any_label and taxonomy is None
        self._taxonomy, self._images = taxonomy, dict[str, str]()
        self._spellings: dict[str, str] = {}
        self.kind, self.log = kind, Log()
        self.formats: list[str] = []
        self.annotators: dict[str, str] = {}
        """Each name as it was found, with the name that its answers are given under."""
        self.release: _own.Release | None = None
        self.labels = FoundLabels()
        """The labels in other tools' files, whether or not the taxonomy has them."""
        self.unmarked: list[str] = []
        """The images with nothing marked that may never have been opened."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        problems = self.log.problems
        if isinstance(error, TooManyProblemsError):
            stopped = Message("Reading stopped here, after too many problems.")
            problems.append(Problem(error.args[0], stopped))
        if self.kind is None and not problems:
            problems.append(Problem("", Message("The file holds no answers.")))
        if problems and (error is None or isinstance(error, TooManyProblemsError)):
            raise InputError(*problems) from None

    def __iter__(self) -> Iterator[Given]:
        marked: list[Given] = []
        with TemporaryDirectory() as scratch:
            finder = Finder(Path(scratch))
            for path, annotator in self._sources:
                for given in self._source(finder, path, annotator):
                    if given.may_be_unopened and not given.answer:
                        self.unmarked.append(given.image)
                    if given.naming is Naming.OWN:
                        yield given
                    elif self._skip_empty and not given.answer:
                        self.log.note(_SKIPPED)
                    else:
                        marked.append(given)
        if marked:
            self.kind = self.kind or kind_of_marks(marked)
            converter = Converter(
                self.kind,
                self._taxonomy,
                self.log,
                self._text_field,
                self.labels,
                any_label=self._any_label,
                ignore_labels=self._ignore_labels,
            )
            with self._reading(None):
                yield from converter.convert(marked)
        found = set(map(fold, self.annotators))
        if not self.log.problems and (unused := sorted(self._renames.keys() - found)):
            cause = Message(
                "No annotator is named %(name)s. The files have: %(names)s.",
                name=some_of(unused),
                names=some_of(self.annotators),
            )
            self.log.problems.append(Problem("", cause))

    def read(self, given: Given, size: Size | None = None) -> Answer:
        """An answer of the right shape, for an image of this size if that is known."""
        self.kind = self.kind or _own.kind_of_answer(given.answer)
        return self._checked(given, size, self.kind.read)

    def clean(self, given: Given, size: Size) -> Answer:
        """`read`, checked against the taxonomy and the image too."""
        self.kind = self.kind or _own.kind_of_answer(given.answer)
        return self._checked(
            given, size, partial(self.kind.clean, taxonomy=self._taxonomy, size=size)
        )

    def _checked(
        self, given: Given, size: Size | None, check: Callable[[object], Answer]
    ) -> Answer:
        if given.drawn:
            place(given, size, self.log)
        try:
            return check(given.answer)
        except InputError:  # Respelling every key beforehand takes as long as the check.
            answer = _own.with_plain_keys(given.answer, _KEY_DEPTH)
            for _ in range(repair_polygons(answer)):
                self.log.note(REPAIRED)
            return check(answer)

    def _source(self, finder: Finder, path: Path, annotator: str) -> Iterator[Given]:
        location = PurePosixPath(os.path.abspath(path))  # noqa: PTH100  A link keeps its name.
        is_alike = self._namesakes[path.name] > 1
        source = File(path, "/".join(location.parts[-2:]) if is_alike else location.name, location)
        named: set[str] = set()
        problems, is_empty = len(self.log.problems), True
        with self._reading(source):
            for file in finder.files_in(source):
                owner = file.owner
                origin = file.name.rpartition("/")[0] if file.is_icdar else file.name
                for given in self._file(file, source, anonymous=bool(annotator)):
                    if annotator and given.annotator:
                        named.add(fold(given.annotator))
                    elif not annotator and not given.annotator:
                        self.log.note(_NAMED_AFTER_FILES, owner)
                    is_empty = False
                    image = unicodedata.normalize("NFC", given.image)
                    yield given._replace(
                        image=self._images.setdefault(image, given.image),
                        annotator=self._annotator(annotator or given.annotator or owner),
                        origin=origin or source.name,
                    )
        if len(named) > 1:
            cause = Message(
                "The file names several annotators (%(names)s), so it cannot be one person’s.",
                names=some_of(sorted(named)),
            )
            self.log.problems.append(Problem(source.name, cause))
        if is_empty and problems == len(self.log.problems):
            is_collection = path.is_dir() or path.suffix.lower() == ".zip"
            cause = _unknown_format() if is_collection else Message("The file holds no answers.")
            self.log.problems.append(Problem(source.name, cause))

    def _annotator(self, found: str) -> str:
        """A name that is typed in several letter cases keeps its first spelling."""
        if found not in self.annotators:
            name = self._renames.get(fold(found)) or name_in(found, "annotator")
            self.annotators[found] = self._spellings.setdefault(fold(name), name)
        return self.annotators[found]

    @contextmanager
    def _reading(self, file: File | None) -> Iterator[None]:
        """What is wrong with a whole file goes before the problems in its rows."""
        first = len(self.log.problems)
        try:
            yield
        except OSError as error:
            cause = Message("The file cannot be read: %(reason)s.", reason=error.strerror)
            self.log.problems.insert(first, Problem(file.name if file else "", cause))
        except InputError as error:
            self.log.problems[first:first] = [_placed(p, file) for p in error.problems]

    def _file(self, file: File, source: File, *, anonymous: bool) -> Iterator[Given]:
        with self._reading(file):
            if file is not source and _is_other_tools_gold(file.path):
                raise InputError(_GOLD_AMONG_OTHERS)
            try:
                name, answers = self._recognise(file, anonymous=anonymous)
                for given in answers:
                    if name not in self.formats:
                        self.formats.append(name)
                    yield given
            except UnknownFormatError:
                if file is source:
                    raise InputError(Problem(file.name, _unknown_format())) from None
                self.log.note(_PASSED_OVER, file.name)

    def _recognise(self, file: File, *, anonymous: bool) -> tuple[str, Iterator[Given]]:
        path, suffix = file.path, file.path.suffix.lower()
        if file.is_icdar:
            return "ICDAR", read_icdar(path, file.name, self.log)
        if suffix == ".xml":
            require_small(path)
            return "CVAT for images", read_cvat(path, file.name, self.log)
        if is_table(path):
            self.kind = self.kind or _own.kind_of_table(path, anonymous=anonymous)
            rows = _own.read_rows(
                path, file.name, self.kind, self._taxonomy, self.log, anonymous=anonymous
            )
            return suffix[1:].upper(), rows
        if suffix in (".xls", ".ods", ".numbers"):
            raise UnknownFormatError
        is_document = suffix not in (".jsonl", ".ndjson") and path.is_file()
        if is_document and (found := self._document(file, anonymous=anonymous)):
            return found
        lines = ((f"{file.name}, line {n}", value) for n, value in read_json_lines(path))
        return "JSON Lines", _own.read_objects(lines, self.log, anonymous=anonymous)

    def _document(self, file: File, *, anonymous: bool) -> tuple[str, Iterator[Given]] | None:
        """None for JSON Lines, which may have any suffix."""
        document = Document(file)
        if document.opening not in "[{" and file.path.suffix.lower() != ".json":
            raise UnknownFormatError
        rest = document.values()
        if (first := next(rest, None)) is None:
            return "JSON", iter(())
        if not isinstance(first, dict):
            raise UnknownFormatError
        values = chain([first], rest)
        if "answer" in {key.strip().lower() for key in first}:
            if document.opening == "{":
                return None
            objects = ((f"{file.name}, [{n}]", value) for n, value in enumerate(values))
            return "JSON", _own.read_objects(objects, self.log, anonymous=anonymous)
        if is_task(first):
            return "Label Studio", read_label_studio(values, file.name, self.log)
        if not (is_coco(first) or first.get("format") == FORMAT):
            raise UnknownFormatError
        if any(True for _ in rest):
            raise InputError(Message("The file holds several documents. Keep one in a file."))
        if is_coco(first):
            return "COCO", read_coco(first, file.name, self.log, self._text_field)
        self.release, answers = _own.read_release(first, file.name)
        self.kind = self.kind or self.release.kind
        return "Twinread", iter(answers)


def _placed(problem: Problem, file: File | None) -> Problem:
    """The readers of lines and tables know a file by its last name alone."""
    if file is None or problem.where.startswith(file.name):
        return problem
    if not problem.where or problem.where.startswith(file.path.name):
        return problem._replace(where=file.name + problem.where.removeprefix(file.path.name))
    return problem


def _unknown_format() -> Message:
    return Message(
        "It holds no answers as Label Studio JSON, CVAT XML, COCO JSON, ICDAR gt_*.txt, CSV, TSV, "
        "xlsx or JSON Lines."
    )
