"""Telling apart people who each ran their own Label Studio, and so are all its user 1."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from twinread.formats.answers._files import File
from twinread.formats.answers._names import name_before_upload
from twinread.formats.answers._raw_answer import Given

_LOCAL_USER = re.compile(r"label-studio-\d+|default_user@localhost")


@dataclass
class _Export:
    file: File
    users: set[str] = field(default_factory=set)
    images: set[str] = field(default_factory=set)
    stamps: set[int] = field(default_factory=set)
    certain_stamps: set[int] = field(default_factory=set)

    def repeats(self, other: "_Export") -> bool:
        """Return whether the two were exported from one Label Studio, perhaps on different days."""
        return (
            not self.certain_stamps.isdisjoint(other.certain_stamps)
            or self.stamps <= other.stamps
            or self.stamps >= other.stamps
        )


class OwnCopies:
    def __init__(self) -> None:
        self._exports: dict[str, _Export] = {}

    def add(self, raw: Given, file: File) -> None:
        if raw.stamp is None:
            return
        export = self._exports.get(raw.origin) or self._exports.setdefault(
            raw.origin, _Export(file)
        )
        export.users.add(raw.annotator)
        export.images.add(name_before_upload(raw.image) or raw.image.rpartition("/")[2])
        export.stamps.add(raw.stamp.fingerprint)
        if raw.stamp.is_certain:
            export.certain_stamps.add(raw.stamp.fingerprint)

    def annotators(self, renamed: Collection[str]) -> dict[str, str]:
        """Return the annotator for each origin whose user number does not identify anybody.

        That is so if several files have only this user, and either no file has another, or the
        files share an image. A user whom the lead has `renamed` is one person.
        """
        by_user: dict[str, dict[str, _Export]] = defaultdict(dict)
        for origin, export in self._exports.items():
            user, *others = export.users
            if not others and _LOCAL_USER.fullmatch(user) and user not in renamed:
                by_user[user][origin] = export
        names: dict[str, str] = {}
        for exports in by_user.values():
            uses = Counter(image for export in exports.values() for image in export.images)
            if len(exports) == len(self._exports) or max(uses.values()) > 1:
                names |= _name_after_files(exports)
        return names


def _name_after_files(exports: dict[str, _Export]) -> dict[str, str]:
    people: dict[str, _Export] = {}
    first_of = {}
    for origin, export in exports.items():
        first_of[origin] = next((o for o, first in people.items() if export.repeats(first)), origin)
        people.setdefault(first_of[origin], export)
    if len(people) == 1:
        return {}
    owners = Counter(export.file.owner() for export in people.values())
    names = {
        origin: file.owner() if owners[file.owner()] == 1 else "-".join(file.location.parts[-2:])
        for origin, file in ((origin, export.file) for origin, export in people.items())
    }
    return {origin: names[first] for origin, first in first_of.items()}
