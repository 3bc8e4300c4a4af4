"""The sources and licences of a release's images, and the warnings about them."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from twinread.errors import Message
from twinread.rights import is_known

MAX_SOURCES = 100


class Rights:
    """Counts of the released images by source and licence."""

    def __init__(self) -> None:
        self._licences, self._sources, self._counts = Counter[str](), Counter[str](), Counter[str]()

    def add(self, source: str, licence: str, url: str, *, redistributable: bool) -> None:
        if not source:
            self._counts["unknown_source"] += 1
        elif source in self._sources or len(self._sources) < MAX_SOURCES:
            self._sources[source] += 1
        else:  # Some teams give every image a source of its own.
            self._counts["other_sources"] += 1
        self._licences[licence if is_known(licence) else ""] += 1
        self._counts["withheld"] += not redistributable
        self._counts["unreachable"] += not (redistributable or url)

    def facts(self) -> dict[str, Any]:
        return {
            "sources": dict(sorted(self._sources.items())),
            **{key: self._counts[key] for key in ("other_sources", "unknown_source")},
            "licences": {name: self._licences[name] for name in sorted(self._licences) if name},
            "unknown_licence": self._licences[""],
            "withheld": self._counts["withheld"],
            "withheld_without_url": self._counts["unreachable"],
        }


def warnings_about(facts: Mapping[str, Any]) -> list[Message]:
    """Return the warnings to show for a release with these facts."""
    rights, warnings = facts["rights"], []
    if count := rights["unknown_licence"]:
        warnings.append(
            Message(
                "Images whose licence is unknown: %(count)s. Check before you share them.",
                count=count,
            )
        )
    if count := rights["withheld_without_url"]:
        warnings.append(
            Message(
                "Images with neither a file nor an address, which nobody else can get: %(count)s.",
                count=count,
            )
        )
    if count := facts["counts"].get("without_oracle_text"):
        warnings.append(Message("Images without checked oracle text: %(count)s.", count=count))
    return warnings
