"""Reading a Twinread release as finished gold, with all that a later release must repeat."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from twinread.errors import InputError, Message, Problem
from twinread.formats.benchmark import Benchmark, display_name, read_contents
from twinread.formats.finished._pictures import find_file
from twinread.formats.finished._records import Asked, Finished, Picture, Record
from twinread.formats.lines import MAX_PROBLEMS
from twinread.formats.release import BENCHMARK
from twinread.formats.repairs import repair_polygons
from twinread.images import open_source
from twinread.images._entries import stored_name
from twinread.item_details import keepable, split_name
from twinread.kinds.base import Text
from twinread.kinds.parsing import get_field
from twinread.kinds.scorers import Item, Question
from twinread.rights import LONGEST, check_rights
from twinread.text import storable

_Reader = Callable[[], bytes]
_BY_PEOPLE = ("agreement", "adjudication", "imported")


_Notes = Annotated[dict[str, Any], AfterValidator(keepable)]
_StorableText = Annotated[str, AfterValidator(storable)]


class _Question(BaseModel):
    provenance: _Notes | None = None


class _Imported(BaseModel):
    source: Text = Field(alias="from")
    format: Text
    decided_by: Text | None = None
    partial: bool | None = None


class _Item(BaseModel):
    name: str | None = None
    image: str | None = None
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")] | None = None
    width: int | None = None
    height: int | None = None
    source: _StorableText | None = None
    url: _StorableText | None = None
    licence: _StorableText | None = None
    split: Annotated[_StorableText, AfterValidator(split_name)] | None = None
    metadata: _Notes | None = None
    decided_by: Text | None = None
    imported: _Imported | None = None
    synthesis: _Notes | None = None
    questions: list[_Question] | None = None


@contextmanager
def open_release(path: Path) -> Iterator[Finished]:
    contents = read_contents(path)
    items = get_field(contents, "items")
    answers = (get_field(item, "answer") for item in (items if isinstance(items, list) else ()))
    repaired = sum(map(repair_polygons, answers))
    try:
        benchmark = Benchmark.read(contents)
    except InputError as error:
        raise error.at(display_name(path)) from None
    records, problems = [], list[Problem]()
    # A public copy's hidden items have no gold to import.
    rows = [(n, raw) for n, raw in enumerate(contents["items"]) if raw.get("hidden") is not True]
    with _open_files(path) as find_reader:
        for item, (index, raw) in zip(benchmark.items, rows, strict=True):
            where = f"{display_name(path)}, items[{index}]"
            try:
                fields = _fields(raw)
                picture = _picture(
                    item, fields, find_reader(fields.image) if fields.image else None
                )
                questions = [
                    _question(question, extra, item.answer[benchmark.kind.field])
                    for question, extra in zip(item.questions, fields.questions or (), strict=False)
                ]
                origin = _origin(fields, contents, benchmark)
                check_rights(rights := fields.model_dump(include=set(LONGEST), exclude_none=True))
            except InputError as error:
                problems += error.at(where).problems
                if len(problems) >= MAX_PROBLEMS:
                    break
            else:
                answer = dict(item.answer)
                records.append(
                    Record(
                        where,
                        picture,
                        answer,
                        questions,
                        origin,
                        item.language,
                        rights,
                        split=fields.split or "",
                        metadata=fields.metadata or {},
                    )
                )
        measured = bool(get_field(contents.get("agreement"), "items"))
        yield Finished(
            benchmark.kind,
            benchmark.taxonomy,
            records,
            problems,
            has_agreement=measured,
            unit=benchmark.unit,
            repaired=repaired,
        )


@contextmanager
def _open_files(path: Path) -> Iterator[Callable[[str], _Reader | None]]:
    """Yield a function that maps an item's `image` to its reader, or to None if it is missing."""
    if path.is_dir() or path.suffix.lower() != ".zip":
        folder = path.resolve() if path.is_dir() else path.resolve().parent
        yield lambda name: find_file(folder, name)
        return
    readers: dict[str, _Reader] = {}
    with ExitStack() as stack:
        with suppress(InputError):  # It holds no image.
            entries = stack.enter_context(open_source(path)).entries
            # Zipping a release's folder again puts the folder itself in the zip.
            readers = {e.name.partition("/")[2]: e.read for e in entries}
            readers |= {entry.name: entry.read for entry in entries}
        yield readers.get


def _fields(raw: object) -> _Item:
    try:
        return _Item.model_validate(raw)
    except ValidationError as error:
        raise InputError.from_validation(error) from None


def _picture(item: Item, fields: _Item, read: _Reader | None) -> Picture:
    return Picture(
        stored_name(fields.name or fields.image or item.id),
        read,
        item.id,
        (fields.width, fields.height) if fields.width and fields.height else None,
        "" if fields.image else fields.sha256 or "",
    )


def _question(question: Question, fields: _Question, regions: list[dict[str, Any]]) -> Asked:
    """Link a question to the region with its box and text, preferring one with its labels."""
    matches = [
        (sorted(region.get("labels", ())) != sorted(question.labels), index)
        for index, region in enumerate(regions)
        if (region["box"], region["text"]) == (question.box, question.answer)
    ]
    if not matches or not question.wording:
        raise InputError(
            Message(
                "The question “%(id)s” needs its wording, and the box and text of a region of the "
                "answer.",
                id=question.id,
            )
        )
    provenance = fields.provenance
    if provenance and provenance.get("drafted_by") == "imported":
        provenance = provenance.get("original")
    return Asked(
        question.id,
        question.wording,
        min(matches)[1],
        question.also_accepted,
        question.boxless,
        provenance,
    )


def _origin(fields: _Item, contents: dict[str, Any], benchmark: Benchmark) -> dict[str, Any]:
    """Return an item's origin. Gold that was imported before keeps its first source."""
    imported: dict[str, Any]
    if fields.imported:
        imported = fields.imported.model_dump(by_alias=True, exclude_none=True)
    else:
        title = " ".join(str(contents[key]) for key in ("name", "version") if contents.get(key))
        imported = {"from": stored_name(title or BENCHMARK), "format": "twinread"}
        imported |= {"decided_by": fields.decided_by} if fields.decided_by else {}
        imported |= {"partial": True} if benchmark.drops_disputes else {}
    is_synthetic = (
        fields.synthesis is not None
        or fields.decided_by == "generator"
        or (contents.get("synthetic") is True and fields.decided_by not in _BY_PEOPLE)
    )
    return {"imported": imported} | ({"synthesis": fields.synthesis or {}} if is_synthetic else {})
