"""Notes that explain an agreement figure which is easy to misread."""

from collections.abc import Mapping
from typing import Any

from twinread.agreement._arrays import NONE, Scale
from twinread.errors import Message

HIGH_AGREEMENT = 0.8
LOW_KAPPA = 0.7
DOMINANT_SHARE = 0.8
FEW_IMAGES = 30
_LABELS_SHOWN = 20


def list_notes(
    report: Mapping[str, Any], uses: Mapping[str, int], ratings: int, scale: Scale
) -> list[Message]:
    """Return the notes for a report. `uses` counts the ratings with each category."""
    kappa = report["kappa"]
    if kappa["value"] is None:
        return []
    notes = []
    if scale.ordering:
        order = " < ".join(repr(label)[1:-1] for label in scale.ordering.labels[:_LABELS_SHOWN])
        notes.append(
            Message(
                "Only κ is weighted, by the labels’ positions in this order: %(labels)s.",
                labels=order + " < …" * (len(scale.ordering.labels) > _LABELS_SHOWN),
            )
        )
    low_despite_agreement = report["agreement"] >= HIGH_AGREEMENT and kappa["value"] < LOW_KAPPA
    if low_despite_agreement and uses and (note := _explain_low_kappa(uses, ratings, scale)):
        notes.append(note)
    if report["items"] < FEW_IMAGES:
        notes.append(
            Message("With fewer than %(few)s images, the interval of κ is rough.", few=FEW_IMAGES)
        )
    return notes


def _explain_low_kappa(uses: Mapping[str, int], ratings: int, scale: Scale) -> Message | None:
    if not scale.exclusive:
        if 1 - sum(uses.values()) / (ratings * len(uses)) < DOMINANT_SHARE:
            return None
        return Message(
            "κ is low although agreement is high, because most labels are absent almost everywhere "
            "and chance alone would agree on that. AC1 and PABAK allow for it."
        )
    most_common = max(uses, key=uses.__getitem__)
    share = uses[most_common] / ratings
    if share < DOMINANT_SHARE:
        return None
    if most_common == NONE:
        return Message(
            "κ is low although agreement is high, because %(share)s of the answers hold no label "
            "and chance alone would agree on that. AC1 and PABAK allow for it.",
            share=f"{share:.0%}",
        )
    return Message(
        "κ is low although agreement is high, because %(share)s of the ratings are “%(rating)s” "
        "and chance alone would agree on that. AC1 and PABAK allow for it.",
        share=f"{share:.0%}",
        rating=most_common,
    )
