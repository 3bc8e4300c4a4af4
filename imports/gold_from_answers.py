"""Reading any files of answers as finished gold, with the images that are among them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from annotation.models import Project
from imports.answers import Options, Questions
from imports.image_names import ImageNames
from twinread.boxes import Size
from twinread.errors import InputError, Message
from twinread.formats.answers import AnswerReader, FoundLabels, Given, ImageIndex, find_labels
from twinread.formats.finished import Finished, ImageFolder, Picture, Record
from twinread.formats.spool import Spool
from twinread.images import Entry, open_source, open_upload
from twinread.kinds import Answer
from twinread.languages import UNDETERMINED
from twinread.text import replace_unstorable

_READER_OPTIONS = ("text_field", "skip_empty", "ignore_labels", "columns", "encoding")


@contextmanager
def open_as_gold(
    project: Project, paths: Sequence[Path], options: Options
) -> Iterator[tuple[Finished, Questions]]:
    """Yield the gold, and what the lead must decide about it. Read its images inside the block."""
    reading = {name: options[name] for name in _READER_OPTIONS if name in options}
    reading["needs_annotators"] = False
    kind, labels = project.kind, FoundLabels()
    # Like any finished gold, the files give their labels to a project that has none.
    takes_labels = kind.has_units and not (project.taxonomy or options.get("ignore_labels"))
    if options.get("add_labels") and not takes_labels:
        labels = find_labels(paths, kind, **reading)
    taxonomy = labels.added_to(project.taxonomy, kind)
    reader = AnswerReader(paths, kind, taxonomy, any_label=takes_labels, **reading)
    with ExitStack() as stack:
        records = _Records(reader, _Pictures(project, paths, options.get("encoding", ""), stack))
        with suppress(InputError), reader:
            for raw in reader:
                with reader.log.collecting(raw.where):
                    records.add(raw)
                    if takes_labels and not raw.drawn:
                        reader.labels.add_from(kind, reader.read(raw))
        if takes_labels:
            taxonomy = reader.labels.added_to(None, kind)
        title = replace_unstorable(", ".join(path.absolute().name for path in paths))[:200]
        formats = ", ".join(reader.formats)
        origin = {"imported": {"from": title, "format": formats.lower()}}
        found = [Message("Format: %(formats)s.", formats=formats)] if formats else []
        finished = Finished(
            kind,
            taxonomy,
            [replace(record, origin=origin) for record in records.by_picture.values()],
            reader.log.problems,
            extends_taxonomy=True,
            notes=lambda: found + reader.log.notes(),
        )
        questions = Questions.of(reader, taxonomy if takes_labels else project.taxonomy)
        yield finished, questions._replace(annotators=[])


class _Records:
    """One record for each image. Its answer waits on disk until the image's size is known."""

    def __init__(self, reader: AnswerReader, pictures: "_Pictures") -> None:
        self._reader, self._pictures, self._answers = reader, pictures, Spool[Given]()
        self.by_picture: dict[Picture, Record] = {}
        self._keys: dict[Picture, int] = {}

    def add(self, raw: Given) -> None:
        picture, details = self._pictures.find(raw)
        if first := self.by_picture.get(picture):
            if self._answers.get(self._keys[picture]).answer == raw.answer:
                return  # Some tools append to their file on every export.
            raise InputError(
                Message(
                    "Gold has one answer for each image, and %(name)s already has one in "
                    "%(where)s. To compare several people’s answers, do not import them as gold.",
                    name=picture.name,
                    where=first.where,
                )
            )
        self._keys[picture] = self._answers.put(raw)
        fit = partial(self._fit, self._keys[picture])
        self.by_picture[picture] = Record(raw.where, picture, {}, (), {}, fit=fit, **details)

    def _fit(self, key: int, size: Size) -> Answer:
        return self._reader.read(self._answers.get(key), size)


class _Pictures:
    """Finds an answer's image: among or beside the files, or else in the project."""

    def __init__(
        self, project: Project, paths: Sequence[Path], encoding: str, stack: ExitStack
    ) -> None:
        self._project, self._index, self._beside = project, ImageIndex[str](), list[ImageFolder]()
        self._entries: dict[str, Entry] = {}
        self._pictures: dict[str, Picture] = {}
        for path in paths:
            if not path.is_dir() and path.suffix.lower() != ".zip":
                self._beside.append(ImageFolder(path))
                continue
            with suppress(InputError):  # It has no images, or a fault that the reader reports.
                opener = open_upload if path.is_dir() else open_source
                for entry in stack.enter_context(opener(path, encoding)).entries:
                    location = f"{path.absolute().name}/{entry.name}"
                    self._entries[location] = entry
                    self._index.add(location, entry.name, location)

    @cached_property
    def _names(self) -> ImageNames:
        return ImageNames(self._project)

    def find(self, raw: Given) -> tuple[Picture, dict[str, Any]]:
        """Return the picture, and the fields of its `Record` that a manifest gives."""
        # A file for each image can give just the name of the image that lies next to it.
        neighbour = self._entries.get(f"{raw.origin}/{raw.image}")
        if entry := neighbour or self._entries.get(self._index.meant_by(raw) or ""):
            key = f"file {id(entry)}"
            return self._pictures.setdefault(key, Picture(entry.name, entry.read)), _details(entry)
        for folder in self._beside:
            if (picture := folder.picture(raw.image)).read:
                return picture, {}
        image = self._names.find_for(raw)
        return self._pictures.setdefault(image.key, Picture(image.name, id=image.key)), {}


def _details(entry: Entry) -> dict[str, Any]:
    return {
        "language": entry.language or UNDETERMINED,
        "rights": {name: getattr(entry, name) for name in ("source", "url", "licence")},
        "redistributable": entry.redistributable is not False,
        "split": entry.split,
        "metadata": entry.metadata,
    }
