"""Detecting each file's format, and reading the answers of all files into one form."""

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
from twinread.formats.answers import _native
from twinread.formats.answers._coco import is_coco, read_coco
from twinread.formats.answers._converting import MarkConverter, infer_kind
from twinread.formats.answers._cvat import read_cvat
from twinread.formats.answers._documents import Document
from twinread.formats.answers._files import File, FileFinder, UnknownFormatError
from twinread.formats.answers._fitting import fit_to_image
from twinread.formats.answers._icdar import read_icdar
from twinread.formats.answers._label_studio import is_task, read_label_studio
from twinread.formats.answers._labels import FoundLabels
from twinread.formats.answers._raw_answer import (
    Given,
    ImportLog,
    NameSource,
    TooManyProblemsError,
    clean_name,
    format_names,
)
from twinread.formats.answers._release import Release, read_release
from twinread.formats.finished import is_other_tools_gold
from twinread.formats.lines import read_json_lines
from twinread.formats.release import FORMAT
from twinread.formats.repairs import REPAIRED, repair_polygons
from twinread.formats.tables import is_table
from twinread.kinds import Answer, Kind
from twinread.taxonomy import Taxonomy
from twinread.text import fold

_KEY_DEPTH = 3
"""The depth of the keys in an answer: the answer, its list of parts, a part."""
_NAMED_AFTER_FILES = Message("Annotators named after their file or folder: %(names)s.")
_SKIPPED = Message("Images with nothing marked, left out: %(count)s.")
_UNKNOWN_FILES = Message("Files in an unknown format, skipped: %(names)s.")

_GOLD_AMONG_OTHERS = Message(
    "This is finished gold. Import it by itself and outside a zip, with its images beside it or "
    "in the project."
)


class AnswerReader:
    """Reads answers from files, folders and zips. Leaving its `with` block raises all problems.

    `annotators` has one name for each path, or one for all of them. `renames` maps the names in the
    files to others. The other options are for other tools' files: `text_field` names the
    transcription, `skip_empty` leaves out images with nothing marked, `ignore_labels` leaves out
    every label that the taxonomy lacks, and with `any_label` and no taxonomy every choice is a
    label.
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
        names = [clean_name(name, "annotator") for name in annotators] or [""]
        self._sources = list(zip(paths, names * (len(paths) // len(names)), strict=True))
        self._skip_empty, self._ignore_labels = skip_empty, ignore_labels
        self._name_counts = Counter(path.name for path in paths)
        self._renames = {fold(a): clean_name(b, "annotator") for a, b in (renames or {}).items()}
        self._text_field, self._any_label = text_field, any_label and taxonomy is None
        self._taxonomy, self._images = taxonomy, dict[str, str]()
        self._spellings: dict[str, str] = {}
        self.kind, self.log = kind, ImportLog()
        self.formats: list[str] = []
        self.annotators: dict[str, str] = {}
        """Maps each name in the files to the name that its answers get."""
        self.release: Release | None = None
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
        from_tools: list[Given] = []
        with TemporaryDirectory() as scratch:
            finder = FileFinder(Path(scratch))
            for path, annotator in self._sources:
                for raw in self._read_source(finder, path, annotator):
                    if raw.may_be_unopened and not raw.answer:
                        self.unmarked.append(raw.image)
                    if raw.naming is NameSource.OWN:
                        yield raw
                    elif self._skip_empty and not raw.answer:
                        self.log.note(_SKIPPED)
                    else:
                        from_tools.append(raw)
        if from_tools:
            self.kind = self.kind or infer_kind(from_tools)
            converter = MarkConverter(
                self.kind,
                self._taxonomy,
                self.log,
                self._text_field,
                self.labels,
                any_label=self._any_label,
                ignore_labels=self._ignore_labels,
            )
            with self._collect_file_problems(None):
                yield from converter.convert(from_tools)
        names = set(map(fold, self.annotators))
        if not self.log.problems and (unused := sorted(self._renames.keys() - names)):
            cause = Message(
                "No annotator is named %(name)s. The files have: %(names)s.",
                name=format_names(unused),
                names=format_names(self.annotators),
            )
            self.log.problems.append(Problem("", cause))

    def read(self, raw: Given, size: Size | None = None) -> Answer:
        """Validate an answer's shape, and fit it to the image's size if that is known."""
        self.kind = self.kind or _native.infer_answer_kind(raw.answer)
        return self._validate(raw, size, self.kind.read)

    def clean(self, raw: Given, size: Size) -> Answer:
        """Validate an answer like `read`, and also against the taxonomy and the image."""
        self.kind = self.kind or _native.infer_answer_kind(raw.answer)
        return self._validate(
            raw, size, partial(self.kind.clean, taxonomy=self._taxonomy, size=size)
        )

    def _validate(self, raw: Given, size: Size | None, check: Callable[[object], Answer]) -> Answer:
        if raw.drawn:
            fit_to_image(raw, size, self.log)
        try:
            return check(raw.answer)
        except InputError:  # Normalising every key first would double the time.
            answer = _native.normalise_keys(raw.answer, _KEY_DEPTH)
            for _ in range(repair_polygons(answer)):
                self.log.note(REPAIRED)
            return check(answer)

    def _read_source(self, finder: FileFinder, path: Path, annotator: str) -> Iterator[Given]:
        location = PurePosixPath(os.path.abspath(path))  # noqa: PTH100  A link keeps its name.
        has_namesake = self._name_counts[path.name] > 1
        source = File(
            path, "/".join(location.parts[-2:]) if has_namesake else location.name, location
        )
        named: set[str] = set()
        problems, is_empty = len(self.log.problems), True
        with self._collect_file_problems(source):
            for file in finder.files_in(source):
                owner = file.owner
                origin = file.name.rpartition("/")[0] if file.is_icdar else file.name
                for raw in self._read_file(file, source, anonymous=bool(annotator)):
                    if annotator and raw.annotator:
                        named.add(fold(raw.annotator))
                    elif not annotator and not raw.annotator:
                        self.log.note(_NAMED_AFTER_FILES, owner)
                    is_empty = False
                    image = unicodedata.normalize("NFC", raw.image)
                    yield raw._replace(
                        image=self._images.setdefault(image, raw.image),
                        annotator=self._annotator(annotator or raw.annotator or owner),
                        origin=origin or source.name,
                    )
        if len(named) > 1:
            cause = Message(
                "The file names several annotators (%(names)s), so it cannot be one person’s.",
                names=format_names(sorted(named)),
            )
            self.log.problems.append(Problem(source.name, cause))
        if is_empty and problems == len(self.log.problems):
            is_collection = path.is_dir() or path.suffix.lower() == ".zip"
            cause = _unknown_format() if is_collection else Message("The file holds no answers.")
            self.log.problems.append(Problem(source.name, cause))

    def _annotator(self, original: str) -> str:
        """Return the name to use. A name typed in several letter cases keeps its first spelling."""
        if original not in self.annotators:
            name = self._renames.get(fold(original)) or clean_name(original, "annotator")
            self.annotators[original] = self._spellings.setdefault(fold(name), name)
        return self.annotators[original]

    @contextmanager
    def _collect_file_problems(self, file: File | None) -> Iterator[None]:
        """Record an error about a whole file, ahead of the problems in its rows."""
        first = len(self.log.problems)
        try:
            yield
        except OSError as error:
            cause = Message("The file cannot be read: %(reason)s.", reason=error.strerror)
            self.log.problems.insert(first, Problem(file.name if file else "", cause))
        except InputError as error:
            self.log.problems[first:first] = [_with_full_name(p, file) for p in error.problems]

    def _read_file(self, file: File, source: File, *, anonymous: bool) -> Iterator[Given]:
        with self._collect_file_problems(file):
            if file is not source and is_other_tools_gold(file.path):
                raise InputError(_GOLD_AMONG_OTHERS)
            try:
                name, answers = self._open_by_format(file, anonymous=anonymous)
                for raw in answers:
                    if name not in self.formats:
                        self.formats.append(name)
                    yield raw
            except UnknownFormatError:
                if file is source:
                    raise InputError(Problem(file.name, _unknown_format())) from None
                self.log.note(_UNKNOWN_FILES, file.name)

    def _open_by_format(self, file: File, *, anonymous: bool) -> tuple[str, Iterator[Given]]:
        path, suffix = file.path, file.path.suffix.lower()
        if file.is_icdar:
            return "ICDAR", read_icdar(path, file.name, self.log)
        if suffix == ".xml":
            require_small(path)
            return "CVAT for images", read_cvat(path, file.name, self.log)
        if is_table(path):
            self.kind = self.kind or _native.infer_table_kind(path, anonymous=anonymous)
            rows = _native.read_rows(
                path, file.name, self.kind, self._taxonomy, self.log, anonymous=anonymous
            )
            return suffix[1:].upper(), rows
        if suffix in (".xls", ".ods", ".numbers"):
            raise UnknownFormatError
        is_document = suffix not in (".jsonl", ".ndjson") and path.is_file()
        if is_document and (result := self._open_document(file, anonymous=anonymous)):
            return result
        lines = ((f"{file.name}, line {n}", value) for n, value in read_json_lines(path))
        return "JSON Lines", _native.read_objects(lines, self.log, anonymous=anonymous)

    def _open_document(self, file: File, *, anonymous: bool) -> tuple[str, Iterator[Given]] | None:
        """Return the format and the answers, or None for JSON Lines, which can have any suffix."""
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
            return "JSON", _native.read_objects(objects, self.log, anonymous=anonymous)
        if is_task(first):
            return "Label Studio", read_label_studio(values, file.name, self.log)
        if not (is_coco(first) or first.get("format") == FORMAT):
            raise UnknownFormatError
        if any(True for _ in rest):
            raise InputError(Message("The file holds several documents. Keep one in a file."))
        if is_coco(first):
            return "COCO", read_coco(first, file.name, self.log, self._text_field)
        self.release, answers = read_release(first, file.name)
        self.kind = self.kind or self.release.kind
        return "Twinread", iter(answers)


def _with_full_name(problem: Problem, file: File | None) -> Problem:
    """Put the file's full name in a problem. Line and table readers know only its last part."""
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
