"""Dividing images into splits at random, with near-duplicates kept together."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from twinread.errors import InputError, Message
from twinread.item_details import split_name

MAX_SPLITS = 20
_MAX_COMPARED = 2000
_QUARTER_BITS = 16
_SHARE = re.compile(r"\s*([^=:,;]*[^=:,;\s])\s*[=:\s]\s*(\d{1,9}(?:\.\d+)?|\.\d+)\s*%?\s*[,;]?")


class Candidate(NamedTuple):
    id: str
    group: int
    """Near-duplicates share one."""
    stratum: Hashable
    split: str = ""


def read_shares(typed: str) -> dict[str, float]:
    """Parse "train=80, test=20" into fractions that add up to 1."""
    text = typed[:2000].replace("，", ",").replace("：", ":")
    # A space after a number also separates, so that "train 80 test 20" is two splits.
    pairs = [
        _SHARE.fullmatch(part)
        for part in re.split(r"[,;]|(?<=[\d%])\s+(?=[^\d\s=:%])", text)
        if part.strip()
    ]
    shares = {split_name(pair[1]): float(pair[2]) for pair in pairs if pair}
    if len(shares) > MAX_SPLITS:
        raise InputError(Message("Give at most %(most)s splits.", most=MAX_SPLITS))
    if not 0 < len(shares) == len(pairs) or not all(shares.values()):
        raise InputError(
            Message("Give each split once, with a share above 0, as in “train=80, test=20”.")
        )
    return {name: share / sum(shares.values()) for name, share in shares.items()}


def group_near_duplicates(hashes: Sequence[int], max_different_bits: int) -> list[int]:
    """Return a group number for each 64-bit perceptual hash. A chain of near ones is one group.

    Two hashes that differ in seven bits at most have a quarter that differs in one at most, so
    only those are compared.
    """
    # Imported here, so that a command which splits nothing does not wait for SciPy.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    if not hashes:
        return []
    distinct, positions = np.unique(np.array(hashes, np.uint64), return_inverse=True)
    links = [np.zeros((2, 1), np.intp)]
    for shift in range(0, 64, _QUARTER_BITS):
        quarters = (distinct >> np.uint64(shift)).astype(np.uint16)
        order = np.argsort(quarters, kind="stable")
        starts = np.searchsorted(quarters[order], np.arange(2**_QUARTER_BITS + 1))
        for flipped in (0, *(1 << bit for bit in range(_QUARTER_BITS))):
            rows = np.flatnonzero(quarters & flipped == 0)  # Each pair of buckets is met once.
            buckets = (quarters[rows] | flipped).astype(np.intp)
            at, end = starts[buckets], starts[buckets + 1]
            for _ in range(_MAX_COMPARED):
                if not (left := at < end).any():
                    break
                rows, at, end = rows[left], at[left], end[left]
                others = order[at]
                near = np.bitwise_count(distinct[rows] ^ distinct[others]) <= max_different_bits
                near &= rows != others
                links.append(np.stack([rows[near], others[near]]))
                at += 1
    first, second = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(len(first), bool), (first, second)), shape=(len(distinct),) * 2)
    groups: list[int] = connected_components(graph, directed=False)[1][positions].tolist()
    return groups


def draw_splits(
    candidates: Sequence[Candidate], shares: Mapping[str, float], seed: int
) -> dict[str, str]:
    """Return a split for each candidate that has none, by id. Their order makes no difference.

    A near-duplicate of an image that has a split joins it. Each other group goes to the split that
    is furthest below its share of the group's stratum, and then of all images.
    """
    groups = defaultdict[int, list[Candidate]](list)
    for candidate in sorted(candidates, key=lambda candidate: candidate.id):
        groups[candidate.group].append(candidate)
    in_stratum, overall = defaultdict[Hashable, Counter[str]](Counter), Counter[str]()
    drawn: dict[str, str] = {}

    def place(members: list[Candidate], split: str) -> None:
        for member in members:
            if not member.split:
                drawn[member.id] = split
            if (joined := member.split or split) in shares:
                in_stratum[member.stratum][joined] += 1
                overall[joined] += 1

    free = []
    for members in groups.values():
        if taken := Counter(member.split for member in members if member.split):
            place(members, taken.most_common(1)[0][0])
        else:
            free.append(members)
    # Large groups first, so that single images can even out what they upset.
    free.sort(key=lambda g: (-len(g), hashlib.sha256(f"{seed}/{g[0].id}".encode()).digest()))
    final = Counter(member.stratum for members in free for member in members)
    final.update({stratum: counts.total() for stratum, counts in in_stratum.items()})
    for members in free:
        stratum, size = members[0].stratum, len(members)
        counts = in_stratum[stratum]
        # Each split first gets the whole part of its share of the stratum. What is left over goes
        # by the overall shortfall, or else tiny strata would all end up in the largest split.
        owed = {name: share * final[stratum] - counts[name] for name, share in shares.items()}
        fitting = [name for name in shares if owed[name] > size - 1e-9]
        short = fitting or [name for name in shares if owed[name] > 1e-9] or list(shares)
        total = overall.total() + size
        place(members, max(sorted(short), key=lambda name: shares[name] * total - overall[name]))
    return drawn
