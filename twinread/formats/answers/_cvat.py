"""Reading "CVAT for images 1.1" XML, one image at a time."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser
from pydantic import TypeAdapter

from twinread.errors import InputError, Message, Problem
from twinread.formats._json_files import require_small
from twinread.formats.answers._files import UnknownFormatError
from twinread.formats.answers._marks import Field, Mark, attribute_fields, field_name
from twinread.formats.answers._masks import MAX_RUNS, mask_shape
from twinread.formats.answers._raw_answer import Given, ImportLog, NameSource, clean_name, validate
from twinread.formats.answers._shapes import (
    NO_AREA,
    Number,
    Shape,
    ellipse,
    polygon,
    rectangle,
    require_point_count,
    stated_size,
)
from twinread.formats.answers._sources import Source

MAX_DEPTH = 20
MAX_PART_BYTES = 20_000_000
"""The limit for one image's element, or for the description of the task."""
_BLOCK = 1 << 18
_NUMBERS = TypeAdapter(dict[str, Number])
_POINTS = TypeAdapter(dict[str, list[tuple[Number, Number]]])
_RUNS = TypeAdapter(dict[str, list[int]])


def matches(source: Source) -> bool:
    return source.suffix == ".xml"


def read(source: Source) -> Iterator[Given]:
    path, file, log = source.file.path, source.file.name, source.reading.log
    require_small(path)
    types: dict[str, str] = {}
    for element in _root_children(path, file):
        if element.tag == "meta":
            types = {
                declared.findtext("name", ""): declared.findtext("input_type", "")
                for declared in element.iter("attribute")
            }
        elif element.tag == "track":
            cause = Message("This is CVAT for video. Export as “CVAT for images” instead.")
            raise InputError(Problem(file, cause))
        elif element.tag == "image":
            # A project's export repeats names and ids from one subset to the next.
            name = "/".join(filter(None, (element.get("subset"), element.get("name"))))
            where = f"{file}, image {name[:200]}".rstrip()
            with log.collecting(where):
                clean_name(element.get("name"), "name")
                yield Given(
                    where,
                    clean_name(name, "name"),
                    "",
                    list(_marks(element, types, log)),
                    NameSource.ADDRESS if element.get("subset") else NameSource.PATH,
                    stated_size(*map(abs, _numbers(element, width="0", height="0"))),
                    may_be_unopened=True,
                )


def _marks(image: Element, types: dict[str, str], log: ImportLog) -> Iterator[Mark]:
    for number, element in enumerate(image, 1):
        entry = f"{element.tag} {number}"
        try:
            shape = _shape(element)
        except InputError as error:
            raise error.at(entry) from None
        if shape is None and element.tag != "tag":
            log.note(NO_AREA)
            continue
        fields = [Field("label", element.get("label", ""))]
        for child in element.findall("attribute"):
            name, value = child.get("name", ""), child.text or ""
            match types.get(name):
                case "text":
                    fields.append(Field(field_name(name), value, is_text=True))
                case "checkbox":
                    fields += attribute_fields(name, value.lower() == "true")
                case input_type if input_type != "number":
                    fields += attribute_fields(name, value)
        yield Mark(shape, fields, entry)


def _shape(element: Element) -> Shape | None:
    match element.tag:
        case "box":
            x, y, right, bottom, degrees = _numbers(
                element, xtl="", ytl="", xbr="", ybr="", rotation="0"
            )
            return rectangle(x, y, right - x, bottom - y, degrees)
        case "polygon":
            written = element.get("points", "").strip().removesuffix(";")
            require_point_count(written.count(";") + 1)
            pairs = [point.split(",") for point in written.split(";")]
            return polygon(validate(_POINTS, {"points": pairs})["points"])
        case "ellipse":
            return ellipse(*_numbers(element, cx="", cy="", rx="", ry="", rotation="0"))
        case "mask":
            x, y, width, height = _numbers(element, left="", top="", width="", height="")
            written_runs = element.get("rle", "").split(",", MAX_RUNS + 1)[: MAX_RUNS + 1]
            runs = validate(_RUNS, {"rle": written_runs})["rle"]
            return mask_shape(runs, int(width), int(height), left=x, top=y)
    return None


def _numbers(element: Element, **defaults: str) -> list[float]:
    written = {name: element.get(name) or default for name, default in defaults.items()}
    return list(validate(_NUMBERS, written).values())


class _ChildCollector(TreeBuilder):
    """Collects each child of the root as it ends, and removes it from the tree."""

    def __init__(self) -> None:
        super().__init__()
        self.ended: list[Element] = []
        self._open: list[Element] = []

    def start(self, tag: str, attrs: dict[str, str], /) -> Element:
        if not self._open and tag != "annotations":
            raise UnknownFormatError
        if len(self._open) == MAX_DEPTH:
            raise InputError(Message("The XML is nested too deeply."))
        self._open.append(super().start(tag, attrs))
        return self._open[-1]

    def end(self, tag: str, /) -> Element:
        element = self._open.pop()
        super().end(tag)
        if len(self._open) == 1:
            self._open[0].clear()
            self.ended.append(element)
        return element


def _root_children(path: Path, name: str) -> Iterator[Element]:
    children, pending_bytes = _ChildCollector(), 0
    parser = DefusedXMLParser(target=children, forbid_dtd=True)
    try:
        with path.open("rb") as file:
            while block := file.read(_BLOCK):
                parser.feed(block)
                pending_bytes = 0 if children.ended else pending_bytes + len(block)
                if pending_bytes > MAX_PART_BYTES:
                    raise InputError(
                        Message(
                            "One element of the XML is larger than %(most)s MB.",
                            most=MAX_PART_BYTES // 10**6,
                        )
                    )
                yield from children.ended
                children.ended.clear()
        parser.close()
        yield from children.ended
    except InputError as error:
        raise error.at(name) from None
    except DefusedXmlException:
        cause = Message("The XML declares a document type or entities, which CVAT never does.")
        raise InputError(Problem(name, cause)) from None
    except (ParseError, LookupError, ValueError) as error:  # The last two mean a bad encoding.
        cause = Message("This is not XML: %(reason)s.", reason=error)
        raise InputError(Problem(name, cause)) from None
