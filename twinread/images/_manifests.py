"""Reading manifests: tables and JSON Lines that list images with their sources and licences."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any

from twinread.errors import InputError, Message, Problem
from twinread.formats.encodings import copy_as_utf8
from twinread.formats.lines import MAX_PROBLEMS, read_json_lines
from twinread.formats.tables import is_table, read_table
from twinread.images._entries import (
    OUTSIDE,
    Entry,
    failing_entry,
    is_absolute,
    read_under,
    stored_name,
)
from twinread.images._limits import MAX_UNUSED_ROWS
from twinread.item_details import keepable, split_name
from twinread.languages import language_tag
from twinread.rights import check_rights, may_redistribute
from twinread.text import fold, require_short, storable

_MAX_LENGTHS = {"image": 4000, "language": 35}
_COLUMNS = (*_MAX_LENGTHS, "source", "url", "licence", "license", "redistribute", "split")


@dataclass
class _Row:
    where: str
    path: str = ""
    details: dict[str, Any] = field(default_factory=dict)
    error: str = ""

    def describe(self, image: Entry) -> Entry:
        """Return the entry with this row's filled cells. An empty cell changes nothing."""
        if self.error:
            return failing_entry(image.name, self.error, self.where)
        filled = {name: value for name, value in self.details.items() if value not in ("", None)}
        return replace(image, row=self.where, **filled)


def has_manifest_suffix(path: PurePath) -> bool:
    return is_table(path) or path.suffix.lower() in (".jsonl", ".ndjson")


def is_named_manifest(name: str) -> bool:
    path = PurePath(name)
    return path.stem.lower() == "manifest" and has_manifest_suffix(path)


def read_manifest(manifest: Path, encoding: str = "") -> list[Entry]:
    """Return an entry for each row. A bad row's entry raises when it is read."""
    folder, entries, spellings = manifest.parent.resolve(), [], cache(_list_spellings)
    for row in _rows_in_encoding(manifest, encoding):
        relative = row.path.removeprefix(f"{folder.as_posix()}/")
        if is_absolute(relative) or relative.partition("/")[0] == "..":
            row.error = row.error or OUTSIDE
        elif not row.error:
            relative = _find_on_disk(folder, relative, spellings)
        image = Entry(stored_name(relative), partial(read_under, folder, relative))
        entries.append(row.describe(image))
    return entries


def apply_manifests(
    manifests: Sequence[Entry], images: Sequence[Entry], paths: Sequence[Sequence[str]] = ()
) -> list[Entry]:
    """Return the images with their manifest rows applied, then the rows that match no image.

    `paths` lists, for each image, the other paths that a row may use if it fits no image's name.
    """
    if not manifests:
        return list(images)
    exact, folded, other = (defaultdict[str, list[int]](list) for _ in range(3))
    for index, image in enumerate(images):
        exact[image.name].append(index)
        folded[fold(image.name)].append(index)
    for index, alternatives in enumerate(paths):
        for path in set(map(fold, alternatives)):
            other[path].append(index)
    described: dict[int, Entry] = {}
    unmatched = []
    for count, (folder, row) in enumerate(_rows_of_all(manifests), 1):
        name = stored_name(posixpath.join(folder, row.path))
        same_folded = folded.get(fold(name), [])
        matches = exact.get(name) or (
            same_folded if len(same_folded) == 1 else other.get(fold(name), [])
        )
        if len(matches) > 1:
            # The row may forbid redistribution, so none of these can be imported without it.
            row.error = row.error or Message("The row fits several images. Give the whole path.")
        for index in matches:
            if index not in described:
                described[index] = row.describe(images[index])
        if not matches:
            cause = row.error or Message("There is no such image.")
            unmatched.append(failing_entry(name, cause, row.where))
        if count - len(described) > MAX_UNUSED_ROWS:
            cause = Message(
                "More than %(most)s rows describe no image that is here, or one a second time.",
                most=f"{MAX_UNUSED_ROWS:,}",
            )
            raise InputError(Problem(row.where, cause))
    return [described.get(index, image) for index, image in enumerate(images)] + unmatched


def _rows_of_all(manifests: Sequence[Entry]) -> Iterator[tuple[str, _Row]]:
    """Yield each row with its manifest's folder."""
    for manifest in manifests:
        folder, file_name = posixpath.split(manifest.name)
        with TemporaryDirectory() as temporary:
            copy = Path(temporary, file_name)
            try:
                copy.write_bytes(manifest.read())
            except InputError as error:
                raise InputError(manifest.problem(error)) from None
            yield from ((folder, row) for row in _rows(copy))


def _rows_in_encoding(path: Path, encoding: str) -> Iterator[_Row]:
    with TemporaryDirectory() as temporary:
        if encoding and path.suffix.lower() != ".xlsx":
            try:
                path = copy_as_utf8(path, encoding, Path(temporary))
            except InputError as error:
                raise error.at(path.name) from None
        yield from _rows(path)


def _rows(path: Path) -> Iterator[_Row]:
    """Yield the rows. Raises InputError if the file cannot be parsed or has no valid row."""
    problems, has_good_row = [], False
    for where, values in _records(path):
        row = _Row(where)
        try:
            cells = _cells(values)
            row.path = posixpath.normpath(cells["image"].replace("\\", "/"))
            row.details = _details(cells) | {"metadata": _metadata(values)}
            has_good_row = True
        except InputError as error:
            row.error = error.problems[0].cause
        if not has_good_row:
            problems.append(Problem(where, row.error))
            if len(problems) == MAX_PROBLEMS:
                break
        yield row
    if problems and not has_good_row:
        raise InputError(*problems)


def _records(path: Path) -> Iterator[tuple[str, Any]]:
    image, *optional = _COLUMNS
    if is_table(path):
        rows = read_table(path, [image], optional, others=True)
        return ((f"{path.name}, row {n}", row) for n, row in rows)
    return ((f"{path.name}, line {n}", value) for n, value in read_json_lines(path))


def _cells(values: object) -> dict[str, str]:
    if not isinstance(values, dict):
        raise InputError(Message('A line must be an object such as {"image": "bakery.jpg"}.'))
    cells = dict.fromkeys(_COLUMNS, "")
    for key, value in values.items():
        if (name := fold(key)) not in cells or value is None:
            continue
        if type(value) not in (str, int, float) and (name, type(value)) != ("redistribute", bool):
            raise InputError(Message("“%(name)s” must be text.", name=name))
        try:
            cells[name] = storable(str(value).strip())
        except ValueError as error:
            raise InputError(*error.args) from None
    if not cells["image"]:
        raise InputError(Message("“image” is missing or empty."))
    return cells


def _details(cells: Mapping[str, str]) -> dict[str, Any]:
    require_short(cells, _MAX_LENGTHS)
    rights = {name: cells[name] for name in ("source", "url")}
    rights["licence"] = cells["licence"] or cells["license"]
    check_rights(rights)
    return rights | {
        "language": cells["language"] and language_tag(cells["language"]),
        "redistributable": may_redistribute(cells["redistribute"]),
        "split": split_name(cells["split"]),
    }


def _metadata(values: Mapping[str, object]) -> Mapping[str, Any]:
    """Return the filled columns that mean nothing to Twinread."""
    others = {key.strip(): value for key, value in values.items() if fold(key) not in _COLUMNS}
    return keepable({key: value for key, value in others.items() if value not in ("", None)})


def _find_on_disk(folder: Path, relative: str, spellings: Callable[[Path], dict[str, str]]) -> str:
    """Return the path as it is spelt on disk, allowing for letter case and Unicode form."""
    path = folder
    for step in relative.split("/"):
        path /= step if posixpath.lexists(path / step) else spellings(path).get(fold(step), step)
    return path.relative_to(folder).as_posix()


def _list_spellings(folder: Path) -> dict[str, str]:
    try:
        return _by_folded_name(path.name for path in folder.iterdir())
    except OSError:  # Reading the file will give the cause.
        return {}


def _by_folded_name(names: Iterable[str]) -> dict[str, str]:
    """Map folded names to names, leaving out any that are ambiguous once folded."""
    same_folded = defaultdict(list)
    for name in names:
        same_folded[fold(name)].append(name)
    return {folded: names[0] for folded, names in same_folded.items() if len(names) == 1}
