"""A seeded sample of a benchmark's cases, stratified by label and language."""

import hashlib
import heapq
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from typing import NamedTuple

from twinread.kinds.scorers import Item
from twinread.scoring import Benchmark


class Candidate(NamedTuple):
    case_id: str
    item_id: str
    language: str
    labels: Sequence[str]
    question: str = ""


def candidates(benchmark: Benchmark, item_ids: Container[str]) -> list[Candidate]:
    """Return these items' questions or, in a benchmark that has none, the items themselves."""
    kind, items = benchmark.kind, [item for item in benchmark.items if item.id in item_ids]
    if any(item.questions for item in benchmark.items):
        return [
            Candidate(question.id, item.id, item.language, question.labels, question.wording)
            for item in items
            for question in item.questions
        ]

    def labels(item: Item) -> list[str]:
        return [label for part in item.answer[kind.field] for label in kind.labels_of(part)]

    return [Candidate(item.id, item.id, item.language, labels(item)) for item in items]


def draw(cases: Sequence[Candidate], size: int, seed: int) -> list[Candidate]:
    """Return up to `size` cases in random order, with each stratum in proportion to its size.

    No two share an image, because one question may give away the answer to another.
    """

    def random_key(purpose: str, name: object) -> bytes:
        return hashlib.sha256(f"{seed}/{purpose}/{name}".encode()).digest()

    uses = Counter(label for case in cases for label in set(case.labels))
    strata = defaultdict(list)
    for case in sorted(cases, key=lambda case: random_key("draw", case.case_id)):
        rarest = min(case.labels, key=lambda label: (uses[label], label), default="")
        strata[case.language, rarest].append(case)

    # Sainte-Laguë's method: the next case comes from the stratum that is furthest below its share.
    heap = [
        (0.5 / len(stratum), random_key("tie", name), len(stratum), stratum)
        for name, stratum in strata.items()
    ]
    heapq.heapify(heap)
    drawn: dict[str, Candidate] = {}
    while heap and len(drawn) < size:
        priority, tie, total, stratum = heapq.heappop(heap)
        if (case := stratum.pop()).item_id not in drawn:
            drawn[case.item_id] = case
            priority += 1 / total
        if stratum:
            heapq.heappush(heap, (priority, tie, total, stratum))
    # Shuffle, because the strata alternate in the order of drawing, which would hint at the gold.
    return sorted(drawn.values(), key=lambda case: random_key("order", case.case_id))
