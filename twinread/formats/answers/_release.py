"""Reading the blind answers in a release, with the rules under which they were compared."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, NotRequired

from pydantic import AfterValidator, Field, TypeAdapter
from typing_extensions import TypedDict

from twinread.errors import InputError, Message, Problem
from twinread.formats.answers._documents import LoadedDocument, only_value
from twinread.formats.answers._files import UnknownFormatError
from twinread.formats.answers._raw_answer import Given, clean_name, validate
from twinread.formats.answers._sources import Release, Source
from twinread.formats.release import FORMAT
from twinread.kinds import Kind, Rules, kind_named
from twinread.kinds.base import Text
from twinread.languages import UNDETERMINED, language_tag
from twinread.taxonomy import Taxonomy

ONLY_GOLD = Message(
    "This is finished gold, with one answer for each image. Agreement needs both blind answers, "
    "which a release holds only if it was made with --blind-answers."
)


class _Protocol(TypedDict, total=False):
    min_iou: Annotated[float, Field(ge=0, le=1)]
    edge_tolerance: Annotated[float, Field(ge=0, allow_inf_nan=False)]
    text_tolerance: Literal["exact", "case", "letters"]


class _Blind(TypedDict):
    annotator: str
    answer: dict[str, Any]


class _Item(TypedDict):
    id: str | int
    language: NotRequired[Annotated[str, AfterValidator(language_tag)] | None]
    blind_answers: NotRequired[list[_Blind] | None]


class _Comparison(TypedDict):
    raters: tuple[Text, Text]
    language: Text
    agreed: bool
    marked: bool
    ratings: list[tuple[list[Text], list[Text]]]
    units: NotRequired[list[tuple[str, str]]]
    counts: dict[str, Annotated[float, Field(ge=0, le=1e6)]]


class _Release(TypedDict):
    kind: str
    taxonomy: NotRequired[Taxonomy | None]
    protocol: NotRequired[_Protocol | None]
    items: list[_Item]
    unreleased_comparisons: NotRequired[list[_Comparison]]


_RELEASE = TypeAdapter(_Release)


def matches(source: Source) -> bool:
    return source.has_keys("format", "items")


def read(source: Source) -> Iterator[Given]:
    file, reading = source.file, source.reading
    document = only_value(LoadedDocument(file.path))  # Its settings may follow its items.
    if not isinstance(document, dict) or document["format"] != FORMAT:
        raise UnknownFormatError
    reading.release, answers = _read_release(document, file.name)
    reading.kind = reading.kind or reading.release.kind
    return iter(answers)


def _read_release(document: object, file: str) -> tuple[Release, list[Given]]:
    """Return a release's settings and blind answers. Images go by id, since names can repeat."""
    try:
        release = validate(_RELEASE, document)
        answers = [
            Given(
                f"{file}, items[{index}]",
                clean_name(item["id"], "id"),
                clean_name(blind["annotator"], "annotator"),
                blind["answer"],
                language=item.get("language") or UNDETERMINED,
            )
            for index, item in enumerate(release["items"])
            for blind in item.get("blind_answers") or ()
        ]
        if not answers:
            raise InputError(ONLY_GOLD)
        rules = Rules(release.get("taxonomy"), **release.get("protocol") or {})
        kind, unreleased = kind_named(release["kind"]), release.get("unreleased_comparisons", [])
        _require_parts_within_wholes(kind, unreleased)
        return Release(kind, rules, unreleased), answers
    except InputError as error:
        raise error.at(file) from None


def _require_parts_within_wholes(kind: Kind, comparisons: Iterable[_Comparison]) -> None:
    for index, comparison in enumerate(comparisons):
        counts = comparison["counts"]
        for part, whole, _, is_proportion in kind.ratios.values():
            if is_proportion and counts.get(part, 0) > counts.get(whole, 0):
                cause = Message("“%(part)s” cannot exceed “%(whole)s”.", part=part, whole=whole)
                raise InputError(Problem(f"unreleased_comparisons[{index}]", cause))
