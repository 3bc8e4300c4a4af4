"""A release's splits, under names that are safe in a path and that Hugging Face accepts."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from twinread.formats.release import Files, FrozenRelease
from twinread.formats.statements import Facts

UNASSIGNED = "unassigned"


def split_names(facts: Facts) -> dict[str, str]:
    """Map each split to its safe name. Images without a split are under "". Empty if none has."""
    counts = facts["counts"]
    splits = list(counts.get("by_split", ()))
    if splits and sum(counts["by_split"].values()) < counts["released"]:
        splits.append("")
    names: dict[str, str] = {}
    for split in splits:
        name = re.sub(r"\W", "_", split) or UNASSIGNED
        while name == "all" or name in names.values():  # `datasets` reserves "all".
            name += "_"
        names[split] = name
    return names


def split_field(facts: Facts, item: Mapping[str, Any]) -> dict[str, str]:
    """Return the `split` field of an item's row, or no field if the release has no splits."""
    return {"split": item.get("split", "")} if "by_split" in facts["counts"] else {}


def items_in(release: FrozenRelease, split: str) -> Iterator[dict[str, Any]]:
    return (item for item in release.items() if item.get("split", "") == split)


def split_lists(release: FrozenRelease) -> Files:
    """Yield splits/NAME.txt for each split, with the path of an image on each line."""
    for split, name in split_names(release.facts).items():
        paths = (item["image"] for item in items_in(release, split) if item["image"])
        yield f"splits/{name}.txt", (f"{path}\n".encode() for path in paths)
