"""Detecting each file's format, and reading the answers of all files into one form."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, Self

from twinread.boxes import Size
from twinread.errors import InputError, Message, Problem
from twinread.formats.answers import _native
from twinread.formats.answers._converting import MarkConverter
from twinread.formats.answers._files import File, FileFinder, UnknownFormatError
from twinread.formats.answers._fitting import fit_to_image
from twinread.formats.answers._formats import UNKNOWN_FORMAT, format_of
from twinread.formats.answers._labels import FoundLabels
from twinread.formats.answers._marks import FieldSurvey
from twinread.formats.answers._own_copies import OwnCopies
from twinread.formats.answers._raw_answer import (
    Given,
    NameSource,
    TooManyProblemsError,
    clean_name,
    format_names,
)
from twinread.formats.answers._sources import Columns, Reading, Release, Source
from twinread.formats.encodings import encoding_named
from twinread.formats.finished import is_other_tools_gold
from twinread.formats.repairs import REPAIRED, repair_polygons
from twinread.formats.spool import Spool
from twinread.kinds import Answer, Kind
from twinread.taxonomy import Taxonomy
from twinread.text import fold

_KEY_DEPTH = 3
"""The depth of the keys in an answer: the answer, its list of parts, a part."""
_NAMED_AFTER_FILES = Message("Annotators named after their file or folder: %(names)s.")
_OWN_COPIES = Message(
    "The files have the same Label Studio user, so each is taken as one person’s own Label "
    "Studio: %(names)s."
)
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
    label. `columns` has the fields of `Columns`. Without `needs_names`, a table need not name its
    images, and without `needs_annotators` no file need name its annotators. `encoding` is that of
    the names in zips, and of the text files outside them.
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
        columns: Mapping[str, Any] | None = None,
        needs_names: bool = True,
        needs_annotators: bool = True,
        encoding: str = "",
    ) -> None:
        if len(annotators) not in (0, 1, len(paths)):
            raise InputError(Message("Name one annotator for all the files, or one for each."))
        names = [clean_name(name, "annotator") for name in annotators] or [""]
        self._sources = list(zip(paths, names * (len(paths) // len(names)), strict=True))
        self._needs_annotators = needs_annotators
        self._skip_empty, self._ignore_labels = skip_empty, ignore_labels
        self._name_counts = Counter(path.name for path in paths)
        self._renames = {fold(a): clean_name(b, "annotator") for a, b in (renames or {}).items()}
        self._encoding, self._any_label = encoding_named(encoding), any_label and taxonomy is None
        self._taxonomy, self._images = taxonomy, dict[str, str]()
        self._spellings: dict[str, str] = {}
        self._reading = Reading(kind, taxonomy, text_field, Columns(**columns or {}), needs_names)
        self._own_copies, self.log = OwnCopies(), self._reading.log
        self.formats: list[str] = []
        self.annotators: dict[str, str] = {}
        """Maps each name in the files to the name that its answers get."""
        self.labels = FoundLabels()
        """The labels in other tools' files, whether or not the taxonomy has them."""
        self.unmarked: list[str] = []
        """The images with nothing marked that may never have been opened."""

    @property
    def kind(self) -> Kind | None:
        return self._reading.kind

    @property
    def release(self) -> Release | None:
        return self._reading.release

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
        # Other tools' answers wait on disk, since their fields' meanings depend on all the files.
        spool, waiting, survey = Spool[Given](), [], FieldSurvey(self._reading.text_field)
        with TemporaryDirectory() as scratch:
            finder = FileFinder(Path(scratch), self._encoding)
            for path, annotator in self._sources:
                for raw in self._read_source(finder, path, annotator):
                    if raw.may_be_unopened and not raw.answer:
                        self.unmarked.append(raw.image)
                    if raw.naming is NameSource.OWN:
                        yield raw
                    elif self._skip_empty and not raw.answer:
                        self.log.note(_SKIPPED)
                    else:
                        survey.add(raw)
                        waiting.append(spool.put(raw))
        if waiting:
            self._reading.kind = self.kind or survey.infer_kind()
            converter = MarkConverter(
                self._reading.kind,
                self._taxonomy,
                self.log,
                survey,
                self.labels,
                any_label=self._any_label,
                ignore_labels=self._ignore_labels,
            )
            with self._collect_file_problems(None):
                yield from converter.convert(self._name_label_studio_users(map(spool.get, waiting)))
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
        return self._validate(raw, size, self._kind_of(raw).read)

    def clean(self, raw: Given, size: Size) -> Answer:
        """Validate an answer like `read`, and also against the taxonomy and the image."""
        clean = partial(self._kind_of(raw).clean, taxonomy=self._taxonomy, size=size)
        return self._validate(raw, size, clean)

    def _kind_of(self, raw: Given) -> Kind:
        self._reading.kind = self.kind or _native.infer_answer_kind(raw.answer)
        return self._reading.kind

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
        anonymous = bool(annotator) or not self._needs_annotators
        with self._collect_file_problems(source):
            for file in finder.files_in(source):
                for raw, owner in self._read_file(file, source, anonymous=anonymous):
                    if annotator and raw.annotator:
                        named.add(fold(raw.annotator))
                    elif not anonymous and not raw.annotator:
                        self.log.note(_NAMED_AFTER_FILES, owner)
                    is_empty = False
                    name, stamp = (
                        annotator or raw.annotator or owner,
                        None if anonymous else raw.stamp,
                    )
                    raw = raw._replace(
                        image=self._images.setdefault(
                            unicodedata.normalize("NFC", raw.image), raw.image
                        ),
                        annotator=name if stamp else self._annotator(name),
                        origin=raw.origin or source.name,
                        stamp=stamp,
                    )
                    self._own_copies.add(raw, file)
                    yield raw
        if len(named) > 1:
            cause = Message(
                "The file names several annotators (%(names)s), so it cannot be one person’s.",
                names=format_names(sorted(named)),
            )
            self.log.problems.append(Problem(source.name, cause))
        if is_empty and problems == len(self.log.problems):
            is_collection = path.is_dir() or path.suffix.lower() == ".zip"
            cause = UNKNOWN_FORMAT if is_collection else Message("The file holds no answers.")
            self.log.problems.append(Problem(source.name, cause))

    def _name_label_studio_users(self, raw_answers: Iterable[Given]) -> Iterator[Given]:
        """Name the annotators who could not be named before every file had been read."""
        by_origin = self._own_copies.annotators(self._renames)
        for name in by_origin.values():
            self.log.note(_OWN_COPIES, name)
        for raw in raw_answers:
            name = by_origin.get(raw.origin, raw.annotator)
            yield raw._replace(annotator=self._annotator(name)) if raw.stamp else raw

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

    def _read_file(
        self, file: File, source: File, *, anonymous: bool
    ) -> Iterator[tuple[Given, str]]:
        """Yield each answer, with the annotator's name to use if it has none."""
        with self._collect_file_problems(file):
            if file.name != source.name and is_other_tools_gold(file.path):
                raise InputError(_GOLD_AMONG_OTHERS)
            try:
                format_ = format_of(opened := Source(file, self._reading, anonymous))
                of_folder = format_.is_named_after_folder
                origin = file.name.rpartition("/")[0] if of_folder else file.name
                owner = file.owner(of_folder=of_folder)
                for raw in format_.read(opened):
                    if format_.name not in self.formats:
                        self.formats.append(format_.name)
                    yield raw._replace(origin=origin), owner
            except UnknownFormatError:
                if file.name == source.name:
                    raise InputError(Problem(file.name, UNKNOWN_FORMAT)) from None
                self.log.note(_UNKNOWN_FILES, file.name)


def _with_full_name(problem: Problem, file: File | None) -> Problem:
    """Put the file's full name in a problem, which has none or only its last part."""
    if file is None or problem.where.startswith(file.name):
        return problem
    if not problem.where or problem.where.startswith(file.path.name):
        return problem._replace(where=file.name + problem.where.removeprefix(file.path.name))
    return problem._replace(where=f"{file.name}, {problem.where}")
