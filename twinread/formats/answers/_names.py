"""Finding the image that a file means, and never by guessing between two."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

from twinread.errors import InputError, Message
from twinread.formats.answers._given import Given, Log, Naming
from twinread.text import fold

_Image = TypeVar("_Image")

# Label Studio puts eight random digits before the name of an upload, and Django tidies the rest.
_UPLOAD = re.compile(r"(?:^|/)upload/(?:\d+/)?[0-9a-f]{8}-([^/]+)$")
_PLAIN_FOLDERS = frozenset({"images", "imgs", "img", "photos", "pictures"})
"""Unlike train and test, these folders do not tell one set of images from another."""
_UNTIDY = re.compile(r"[^-\w.]")


def loose_name(image: str) -> str:
    """An image's name without what people and systems vary: case, Unicode form, slashes."""
    return fold(image).replace("\\", "/").removeprefix("./")


class ImageIndex(Generic[_Image]):
    """An exact name or id wins; then a name in another letter case; then the end of a path."""

    def __init__(self) -> None:
        self._added: list[tuple[_Image, str]] = []
        self._exact: dict[str, tuple[_Image, ...]] = {}
        self._loosened = 0
        self._loose: dict[str, list[_Image]] = defaultdict(list)
        self._ends: dict[str, list[_Image]] = defaultdict(list)
        self._stems: dict[str, list[_Image]] = defaultdict(list)
        self._tidied: dict[str, list[_Image]] = defaultdict(list)
        self._meant_by: dict[tuple[str, _Image], str] = {}

    def __len__(self) -> int:
        return len(self._added)

    def add(self, image: _Image, name: str, id_: str) -> None:
        self._added.append((image, name))
        alone = (image,)
        for exact in {name, id_}:  # Two are enough to tell that a name is ambiguous.
            self._exact[exact] = (self._exact.get(exact, ()) + alone)[:2]

    def named(self, name: str, naming: Naming = Naming.OWN) -> _Image | None:
        match self._exact.get(name) or self._like(loose_name(name), naming):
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

    def meant_by(self, given: Given) -> _Image | None:
        """Also refuses two of a tool's images, such as train/1.jpg and test/1.jpg, as one."""
        image = self.named(given.image, given.naming)
        if image is not None and given.naming is not Naming.OWN:
            other = self._meant_by.setdefault((given.origin, image), given.image)
            if other != given.image:
                raise InputError(
                    Message(
                        "“%(name)s” and “%(other)s” both fit the one image %(image)s.",
                        name=given.image,
                        other=other,
                        image=str(image),
                    )
                )
        return image

    def _like(self, loose: str, naming: Naming) -> list[_Image] | None:
        self._loosen()
        found = self._loose.get(loose) or self._ends.get(loose)
        if found or naming is Naming.OWN:
            return found
        for end in _ends(loose):
            if end in self._loose:
                return self._loose[end]
            if end in self._ends:  # The two lie in different folders.
                is_plain = any(f"{folder}/{end}" in self._loose for folder in _PLAIN_FOLDERS)
                return self._ends[end] if naming is Naming.ADDRESS or is_plain else None
        if uploaded := _before_upload(loose):
            return self._tidied.get(_tidy(uploaded))
        return self._stems.get(loose)

    def _loosen(self) -> None:
        """The other forms of the names take much memory, and exact names need none of them."""
        for image, name in self._added[self._loosened :]:
            self._loose[loose := loose_name(name)].append(image)
            for end in _ends(loose):
                self._ends[end].append(image)
            last = loose.rpartition("/")[2]
            self._stems[last.rpartition(".")[0]].append(image)
            self._tidied[_tidy(last)].append(image)
        self._loosened = len(self._added)


def same_images(answers: Sequence[Given], log: Log) -> dict[tuple[str, str], str]:
    """With no project to go by: the image that each origin's name for one means."""
    own = _own_spellings([given for given in answers if given.naming is Naming.OWN])
    index = ImageIndex[str]()
    for name in dict.fromkeys(own.values()):
        index.add(name, name, name)
    names = {(g.origin, g.image): own[g.image] for g in answers if g.naming is Naming.OWN}
    origins: dict[str, dict[str, Given]] = defaultdict(dict)
    for given in answers:
        if given.naming is not Naming.OWN:
            origins[given.origin].setdefault(given.image, given)
    # Among addresses alone, other folders are other images.
    are_all_addresses = all(given.naming is Naming.ADDRESS for given in answers)
    for images in sorted(origins.values(), key=lambda images: _vagueness(next(iter(images)))):
        new = []
        for name, given in images.items():
            image = None
            with log.collecting(given.where):
                image = index.meant_by(
                    given._replace(naming=Naming.PATH) if are_all_addresses else given
                )
            names[given.origin, name] = image or name
            new += [] if image else [name]
        for name in new:
            index.add(name, _before_upload(name) or name, name)
    return names


def _own_spellings(answers: Sequence[Given]) -> dict[str, str]:
    """A spelling that has two annotators is an image by itself."""
    annotators = defaultdict(set)
    for given in answers:
        annotators[given.image].add(given.annotator)
    names = {name: name for name, people in annotators.items() if len(people) > 1}
    alike = {loose_name(name): name for name in names}
    return {
        name: names.get(name) or alike.setdefault(loose_name(name), name) for name in annotators
    }


def _vagueness(name: str) -> tuple[bool, bool]:
    """A name that has lost something can be found among whole ones, but not the other way."""
    return "." not in name, _before_upload(name) is not None


def _before_upload(name: str) -> str | None:
    return found[1] if (found := _UPLOAD.search(name)) else None


def _ends(path: str) -> Iterator[str]:
    while "/" in path:
        path = path.partition("/")[2]
        yield path


def _tidy(name: str) -> str:
    return _UNTIDY.sub("", name.replace(" ", "_"))
