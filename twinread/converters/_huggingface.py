"""The Hugging Face export: an image folder and a dataset card, for `datasets.load_dataset`."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple
from zlib import crc32

from twinread.converters._facts import has_questions
from twinread.converters._json import json_lines
from twinread.converters._parquet import parquet
from twinread.converters._shapes import (
    ITEM,
    QUESTION,
    Shape,
    answer_shape,
    apply_shape,
    list_questions,
)
from twinread.converters._splits import items_in, split_names
from twinread.formats.release import BENCHMARK, DATASHEET, Files, FrozenRelease
from twinread.formats.statements import Facts, title
from twinread.kinds import kind_named
from twinread.languages import UNDETERMINED, base_language

_DTYPES: Mapping[object, str] = {str: "string", int: "int64", float: "float64"}
# The card points to Parquet, because `datasets` guesses the types in JSON Lines before it applies
# the declared ones, and so turns the text "2024-01-31" into "2024-01-31 00:00:00".
_ITEMS_TABLE, _QUESTIONS_TABLE = "items{}.parquet", "questions{}.parquet"
_IMAGE_SUFFIXES = 3
MAX_FOLDER_FILES = 10_000
"""The Hub refuses a folder with more."""
_ITEM_IMAGE = re.compile(rb'^(\{"id": .*?"image": ")(images/[^"]+)', re.MULTILINE)
_QUESTION_ROW: dict[str, Shape] = {
    **QUESTION,
    "item": str,
    "width": int,
    "height": int,
    "language": str,
}


class _Table(NamedTuple):
    """The Parquet file of one split of one configuration."""

    file: str
    name: str
    split: str | None
    """The split in the release, or None if it has no splits."""

    def items(self, release: FrozenRelease) -> Iterator[dict[str, Any]]:
        return release.items() if self.split is None else items_in(release, self.split)


def files(release: FrozenRelease) -> Files:
    kind, with_questions = kind_named(release.facts["kind"]), has_questions(release.facts)
    shape: dict[str, Shape] = {**ITEM, "answer": answer_shape(kind)}
    configs = {"default": (_list_tables(release.facts, _ITEMS_TABLE), shape)}
    if with_questions:
        shape["questions"] = [QUESTION]
        # `datasets` cannot load a split without rows.
        asking = [
            table
            for table in _list_tables(release.facts, _QUESTIONS_TABLE)
            if any(item["questions"] for item in table.items(release))
        ]
        configs["questions"] = asking, _QUESTION_ROW
    yield DATASHEET, chain([_front_matter(release.facts, configs)], release.read(DATASHEET))
    yield BENCHMARK, _benchmark(release)
    yield "metadata.jsonl", json_lines(_items(release.facts, release.items(), shape))
    for table in configs["default"][0]:
        rows = _items(release.facts, table.items(release), shape)
        yield table.file, parquet(rows, {"file_name": str, **shape})
    if with_questions:
        yield "questions.jsonl", json_lines(_questions(release.facts, release.items()))
        for table in configs["questions"][0]:
            rows = _questions(release.facts, table.items(release))
            yield table.file, parquet(rows, {"file_name": str, **_QUESTION_ROW})
    yield from ((_image_path(release.facts, name), content) for name, content in release.images())


def _list_tables(facts: Facts, pattern: str) -> list[_Table]:
    """Return a table for each split. A release without splits is one, named "test"."""
    splits = split_names(facts).items()
    tables = [_Table(pattern.format(f"-{name}"), name, split) for split, name in splits]
    return tables or [_Table(pattern.format(""), "test", None)]


def _count_images(facts: Facts) -> int:
    return int(facts["counts"]["released"] - facts["rights"]["withheld"])


def _image_path(facts: Facts, name: str) -> str:
    """Return where an image goes. Too many for one folder are spread evenly over 256."""
    if _count_images(facts) <= MAX_FOLDER_FILES:
        return name
    return f"images/{crc32(name.encode()) % 256:02x}/{name.removeprefix('images/')}"


def _benchmark(release: FrozenRelease) -> Iterator[bytes]:
    """Yield benchmark.json with this export's image paths, so that the folder can be imported."""

    def move(match: re.Match[bytes]) -> bytes:
        return match[1] + _image_path(release.facts, match[2].decode()).encode()

    rest = b""
    for chunk in release.read(BENCHMARK):
        lines, line_end, rest = (rest + chunk).rpartition(b"\n")
        yield _ITEM_IMAGE.sub(move, lines) + line_end
    yield rest


def _items(
    facts: Facts, items: Iterable[dict[str, Any]], shape: Shape
) -> Iterator[dict[str, object]]:
    for item in items:
        yield _row(facts, item | {"questions": list_questions(item)}, shape)


def _questions(facts: Facts, items: Iterable[dict[str, Any]]) -> Iterator[dict[str, object]]:
    for item in items:
        for question in list_questions(item):
            yield _row(facts, item | question | {"item": item["id"]}, _QUESTION_ROW)


def _row(facts: Facts, item: Mapping[str, Any], shape: Shape) -> dict[str, object]:
    # Not null for a withheld image: the column must be text, however many of those come first.
    file_name = _image_path(facts, item["image"]) if item["image"] else ""
    return {"file_name": file_name, **apply_shape(item, shape)}


def _front_matter(
    facts: Facts, configs: Mapping[str, tuple[list[_Table], Mapping[str, Shape]]]
) -> bytes:
    """Return the card's YAML. Types are declared, since guessing them fails on empty lists."""
    languages = {base_language(tag) for tag in facts["counts"]["by_language"]} - {UNDETERMINED}
    # `datasets` picks its loader by the most common suffix, and Parquet wins a tie. Listing a few
    # images twice prevents that, and adds no row.
    count = _count_images(facts)
    pattern = "images/*" if count <= MAX_FOLDER_FILES else "images/*/*"
    images = [pattern] * (2 if count <= _IMAGE_SUFFIXES else 1)
    card = {
        "pretty_name": f"{title(facts)} {facts['version']}",
        "language": sorted(languages),
        "task_categories": ["image-text-to-text"],
        "configs": [
            {
                "config_name": name,
                "data_files": [{"split": t.name, "path": [*images, t.file]} for t in tables],
                "metadata_filenames": [table.file for table in tables],
                "features": [{"name": "image", "dtype": "image"}, *_fields(shape)],
            }
            for name, (tables, shape) in configs.items()
        ],
    }
    # JSON is valid YAML, and its quoting keeps every text a string.
    lines = "".join(f"{key}: {_yaml(value)}\n" for key, value in card.items())
    return f"---\n{lines}---\n\n".encode()


def _yaml(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)


def _fields(shape: Mapping[str, Shape]) -> list[dict[str, object]]:
    return [{"name": name, **_feature(field)} for name, field in shape.items()]


def _feature(shape: Shape) -> dict[str, object]:
    if isinstance(shape, Mapping):
        return {"struct": _fields(shape)}
    if isinstance(shape, list):
        member = _feature(shape[0])
        return {"list": member.get("dtype") or member.get("struct") or member}
    return {"dtype": _DTYPES[shape]}
