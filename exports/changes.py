"""What has changed in a release since the previous one."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from annotation.models import Project
from exports.delivery import opened
from exports.models import Release
from twinread.formats.release import ReleaseWriter

MAX_SHOWN = 50
_SETTINGS = ("taxonomy", "protocol", "selection")


class Changes:
    """Compares items with the previous release. Give it every item of the project, in id order."""

    def __init__(self, release: Release, writer: ReleaseWriter) -> None:
        self._earlier = release.project.releases.frozen().filter(pk__lt=release.pk).first()
        self._items = opened(self._earlier).items() if self._earlier else iter(())
        self._next = next(self._items, None)
        self._writer, self._counts = writer, Counter[str]()
        self.shown: list[dict[str, Any]] = []
        """The first changes that are not additions, for the datasheet."""

    def released(self, item: Mapping[str, Any]) -> None:
        before = self._take(item["id"])
        if before is None:
            self._record(item, "added")
        elif fields := [key for key in before | dict(item) if before.get(key) != item.get(key)]:
            self._record(item, "changed", fields=fields)

    def left_out(self, id_: str, reason: str) -> None:
        if before := self._take(id_):
            self._record(before, "removed", reason=reason)

    def since(self, facts: Mapping[str, Any]) -> dict[str, Any] | None:
        """Return the summary of the changes for `benchmark.json`, or None for a first release."""
        if self._earlier is None:
            return None
        before = dict(self._earlier.facts)
        if "unit" in facts["protocol"]:  # A release without this key has the default unit.
            before["protocol"] = {"unit": Project.Unit.ANY} | before["protocol"]
        return {
            "version": self._earlier.version,
            "checksum": self._earlier.checksum,
            **{change: self._counts[change] for change in ("added", "changed", "removed")},
            "settings": [key for key in _SETTINGS if before[key] != facts[key]],
        }

    def _take(self, id_: str) -> dict[str, Any] | None:
        """Return this item from the previous release, if it has it, and move on to the next."""
        # The project has every item of the previous release, since erasing one withdraws it.
        if self._next is None or self._next["id"] != id_:
            return None
        before, self._next = self._next, next(self._items, None)
        before.pop("blind_answers", None)
        return before

    def _record(self, item: Mapping[str, Any], change: str, **detail: object) -> None:
        if self._earlier:
            self._counts[change] += 1
            row = {"item": item["id"], "name": item["name"], "change": change, **detail}
            self._writer.append("changes", row)
            if detail and len(self.shown) < MAX_SHOWN:
                self.shown.append(row)
