"""Finding the project's image that an imported row refers to."""

from sys import intern
from typing import NamedTuple

from annotation.models import Project
from twinread.boxes import Size
from twinread.errors import InputError, Message
from twinread.formats.answers import Given, ImageIndex


class NamedImage(NamedTuple):
    item_id: int
    key: str
    name: str
    size: Size
    state: str

    def __str__(self) -> str:
        return f"{self.name} ({self.key})"


class ImageNames:
    def __init__(self, project: Project) -> None:
        self._index = ImageIndex[NamedImage]()
        rows = project.items.values_list(
            "pk", "key", "name", "image__width", "image__height", "state"
        )
        sizes: dict[Size, Size] = {}  # Shared, like the states, to keep a large project small.
        for pk, key, name, width, height, state in rows.order_by("pk").iterator():
            size = sizes.setdefault((width, height), (width, height))
            self._index.add(NamedImage(pk, key, name, size, intern(state)), name, key)

    def __len__(self) -> int:
        return len(self._index)

    def find(self, name: str) -> NamedImage:
        return _required(self._index.named(name), name)

    def find_for(self, raw: Given) -> NamedImage:
        return _required(self._index.meant_by(raw), raw.image)


def _required(image: NamedImage | None, name: str) -> NamedImage:
    if image is None:
        raise InputError(Message("The project has no image named “%(name)s”.", name=name))
    return image
