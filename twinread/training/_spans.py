"""Classifying a reply's tokens as analysis, answer or structure (tags and white space)."""

import re
from collections.abc import Sequence
from enum import IntEnum
from itertools import accumulate, pairwise

_TAG = re.compile(r"(</?(?:analyze|answer)>)", re.IGNORECASE)


class Role(IntEnum):
    STRUCTURE = 0
    ANALYSIS = 1
    ANSWER = 2


_OPENS = {"<analyze>": Role.ANALYSIS, "<answer>": Role.ANSWER}


def classify_tokens(tokens: Sequence[str]) -> list[Role]:
    """Return each token's role. A token that overlaps a span, as `>O` does, belongs to it.

    A span ends at the next tag or with the reply. A reply that opens none is all answer, as it is
    for the rewards.
    """
    parts = _TAG.split("".join(tokens))
    role = Role.STRUCTURE if any(tag.lower() in _OPENS for tag in parts[1::2]) else Role.ANSWER
    letters: list[Role] = []
    for index, part in enumerate(parts):
        part_roles = [Role.STRUCTURE] * len(part)
        if index % 2:
            role = _OPENS.get(part.lower(), Role.STRUCTURE)
        else:
            start, end = len(part) - len(part.lstrip()), len(part.rstrip())
            part_roles[start:end] = [role] * (end - start)
        letters += part_roles
    edges = accumulate(map(len, tokens), initial=0)
    return [max(letters[start:end], default=Role.STRUCTURE) for start, end in pairwise(edges)]
