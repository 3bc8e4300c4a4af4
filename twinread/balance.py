"""Targets for a benchmark's contents, and a seeded sample that meets them."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from twinread.kinds import Answer, Kind
from twinread.languages import base_language


class Profile(NamedTuple):
    """The properties of an image that targets select on."""

    language: str
    labels: frozenset[str]
    marked: bool
    """Whether its gold has any parts: for corrections, whether it has an error."""


class Target(NamedTuple):
    """A wanted number of images that meet all the given conditions."""

    wanted: int
    label: str = ""
    language: str = ""
    marked: bool | None = None

    def takes(self, profile: Profile) -> bool:
        return (
            (not self.label or self.label in profile.labels)
            and self.language in ("", profile.language, base_language(profile.language))
            and self.marked in (None, profile.marked)
        )

    def count_in(self, profiles: Mapping[Profile, int]) -> int:
        return sum(images for profile, images in profiles.items() if self.takes(profile))


def profile_of(kind: Kind, language: str, gold: Answer) -> Profile:
    parts = gold[kind.field]
    labels = frozenset(label for part in parts for label in kind.labels_of(part))
    return Profile(language, labels, bool(parts))


def sample(images: Mapping[str, Profile], targets: Sequence[Target], seed: int) -> list[str]:
    """Return the sorted ids of a sample that meets each target as far as the images allow.

    Images are taken in a random order that depends only on the seed and their id. The most specific
    targets are filled first, and then the scarcest. Images that would overfill the fewest other
    targets are preferred, but an image counts for every target that it matches, so some targets may
    be exceeded.
    """
    queues: dict[Profile, list[tuple[bytes, str]]] = defaultdict(list)
    for id_, profile in images.items():
        queues[profile].append((hashlib.sha256(f"{seed}/{id_}".encode()).digest(), id_))
    for queue in queues.values():
        queue.sort(reverse=True)
    supply = Counter(images.values())
    targets_by_profile = {
        profile: [t for t in set(targets) if t.takes(profile)] for profile in queues
    }
    counts, drawn = Counter[Target](), []

    def urgency(target: Target) -> tuple[int, float, str]:
        conditions = bool(target.label) + bool(target.language) + (target.marked is not None)
        return -conditions, target.count_in(supply) / max(target.wanted, 1), repr(target)

    def priority(profile: Profile) -> tuple[int, bytes]:
        return sum(counts[t] >= t.wanted for t in targets_by_profile[profile]), queues[profile][-1][
            0
        ]

    for target in sorted(targets, key=urgency):
        matching = [profile for profile in queues if target.takes(profile)]
        while counts[target] < target.wanted and (matching := [p for p in matching if queues[p]]):
            chosen = min(matching, key=priority)
            drawn.append(queues[chosen].pop()[1])
            counts.update(targets_by_profile[chosen])
    return sorted(drawn)
