"""Matching a name in a file to an image. An ambiguous name is an error, never a guess."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

from twinread.errors import InputError, Message
from twinread.formats.answers._raw_answer import Given, ImportLog, NameSource
from twinread.text import fold

_Image = TypeVar("_Image")

# Label Studio puts eight random hex digits before an upload's name, and Django cleans the rest.
_UPLOAD = re.compile(r"(?:^|/)upload/(?:\d+/)?[0-9a-f]{8}-([^/]+)$")
_PLAIN_FOLDERS = frozenset({"images", "imgs", "img", "photos", "pictures"})
"""Unlike train and test, these folders do not tell one set of images from another."""
_HASH = re.compile("[0-9a-f]{16}")
_UNTIDY = re.compile(r"[^-\w.]")


def loose_name(image: str) -> str:
    """Normalise an image's name: its letter case, Unicode form and slashes."""
    return fold(image).replace("\\", "/").removeprefix("./")


class ImageIndex(Generic[_Image]):
    """Finds images by exact name or id, then by `loose_name`, then by the end of their path."""

    def __init__(self) -> None:
        self._added: list[tuple[_Image, str]] = []
        self._exact: dict[str, tuple[_Image, ...]] = {}
        self._by_id: dict[str, _Image] = {}
        self._loosely_indexed = 0
        self._loose: dict[str, list[_Image]] = defaultdict(list)
        self._suffixes: dict[str, list[_Image]] = defaultdict(list)
        self._stems: dict[str, list[_Image]] = defaultdict(list)
        self._tidied: dict[str, list[_Image]] = defaultdict(list)
        self._matched_names: dict[tuple[str, _Image], str] = {}

    def __len__(self) -> int:
        return len(self._added)

    def add(self, image: _Image, name: str, id_: str) -> None:
        self._added.append((image, name))
        alone = (image,)
        if id_ != name and _HASH.fullmatch(id_):
            self._by_id[id_] = image
        for exact in {name, id_}:  # Two are enough to tell that a name is ambiguous.
            self._exact[exact] = (self._exact.get(exact, ()) + alone)[:2]

    def named(self, name: str, naming: NameSource = NameSource.OWN) -> _Image | None:
        match self._exact.get(name) or self._find_loosely(loose_name(name), naming):
            case [image]:
                return image
            case [first, second, *_]:
                raise InputError(
                    Message(
                        "“%(name)s” fits several images, such as %(first)s and %(second)s. Give "
                        "its whole name or its id.",
                        name=name,
                        first=str(first),
                        second=str(second),
                    )
                )
        return None

    def meant_by(self, raw: Given) -> _Image | None:
        """Return an answer's image. Raises if two names (train/1.jpg, test/1.jpg) match one."""
        image = self.named(raw.image, raw.naming)
        if image is not None and raw.naming is not NameSource.OWN:
            other = self._matched_names.setdefault((raw.origin, image), raw.image)
            if other != raw.image:
                raise InputError(
                    Message(
                        "“%(name)s” and “%(other)s” both fit the one image %(image)s.",
                        name=raw.image,
                        other=other,
                        image=str(image),
                    )
                )
        return image

    def _find_loosely(self, loose: str, naming: NameSource) -> list[_Image] | None:
        self._index_loose_names()
        match = self._loose.get(loose) or self._suffixes.get(loose)
        if match or naming is NameSource.OWN:
            return match
        for suffix in _path_suffixes(loose):
            if suffix in self._loose:
                return self._loose[suffix]
            if suffix in self._suffixes:  # The two are in different folders.
                is_plain = any(f"{folder}/{suffix}" in self._loose for folder in _PLAIN_FOLDERS)
                return self._suffixes[suffix] if naming is NameSource.ADDRESS or is_plain else None
        if uploaded := name_before_upload(loose):
            return self._tidied.get(_tidy(uploaded))
        # Exports name an image's file after its id.
        by_id = self._by_id.get(loose.rpartition("/")[2].partition(".")[0])
        return self._stems.get(loose) or ([] if by_id is None else [by_id])

    def _index_loose_names(self) -> None:
        """Index the other forms of the names. This is lazy, since they take much memory."""
        for image, name in self._added[self._loosely_indexed :]:
            self._loose[loose := loose_name(name)].append(image)
            for suffix in _path_suffixes(loose):
                self._suffixes[suffix].append(image)
            last = loose.rpartition("/")[2]
            self._stems[last.rpartition(".")[0]].append(image)
            self._tidied[_tidy(last)].append(image)
        self._loosely_indexed = len(self._added)


def unify_image_names(answers: Sequence[Given], log: ImportLog) -> dict[tuple[str, str], str]:
    """Map each (origin, name) to one name for its image, when there is no project to match."""
    spellings = _own_spellings([raw for raw in answers if raw.naming is NameSource.OWN])
    index = ImageIndex[str]()
    for name in dict.fromkeys(spellings.values()):
        index.add(name, name, name)
    names = {(g.origin, g.image): spellings[g.image] for g in answers if g.naming is NameSource.OWN}
    origins: dict[str, dict[str, Given]] = defaultdict(dict)
    for raw in answers:
        if raw.naming is not NameSource.OWN:
            origins[raw.origin].setdefault(raw.image, raw)
    # If all the names are URLs, different folders mean different images.
    are_all_addresses = all(raw.naming is NameSource.ADDRESS for raw in answers)
    for images in sorted(
        origins.values(), key=lambda images: _information_loss(next(iter(images)))
    ):
        new = []
        for name, raw in images.items():
            image = None
            with log.collecting(raw.where):
                image = index.meant_by(
                    raw._replace(naming=NameSource.PATH) if are_all_addresses else raw
                )
            names[raw.origin, name] = image or name
            new += [] if image else [name]
        for name in new:
            index.add(name, name_before_upload(name) or name, name)
    return names


def _own_spellings(answers: Sequence[Given]) -> dict[str, str]:
    """Map each spelling to an image. One that two annotators used is an image of its own."""
    annotators = defaultdict(set)
    for raw in answers:
        annotators[raw.image].add(raw.annotator)
    names = {name: name for name, people in annotators.items() if len(people) > 1}
    by_loose_name = {loose_name(name): name for name in names}
    return {
        name: names.get(name) or by_loose_name.setdefault(loose_name(name), name)
        for name in annotators
    }


def _information_loss(name: str) -> tuple[bool, bool]:
    """Return a key that sorts complete names first, since shortened ones are matched to them."""
    return "." not in name, name_before_upload(name) is not None


def name_before_upload(name: str) -> str | None:
    return match[1] if (match := _UPLOAD.search(name)) else None


def _path_suffixes(path: str) -> Iterator[str]:
    while "/" in path:
        path = path.partition("/")[2]
        yield path


def _tidy(name: str) -> str:
    return _UNTIDY.sub("", name.replace(" ", "_"))
