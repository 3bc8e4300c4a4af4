"""Reading a project's items for a release, and deciding which are released or left out."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Exists, FilteredRelation, OuterRef, Q, TextField, Value
from django.db.models.functions import Cast
from pydantic_core import from_json

from adjudication.models import Dispute
from adjudication.releasable import Hold, release_status
from annotation.images.blackouts import blackouts_of
from annotation.models import Item
from exports.blackouts import redact_row
from exports.models import Release
from questions.accepted import release_questions
from questions.models import Question
from study.models import SavedSelection
from study.oracle import checked_texts
from twinread.errors import Message

Row = dict[str, Any]

BATCH = 1000
LEFT_OUT = {
    "candidate": Message("Waiting to be screened"),
    "rejected": Message("Rejected in screening"),
    "practice": Message("For practice only"),
    "unfinished": Message("Waiting for an answer"),
    "disputed": Message("Waiting for a third person"),
    "dropped": Message("Dropped"),
    "flagged": Message("Flagged, and waiting for a lead"),
    "excluded": Message("Excluded by a lead"),
    "unselected": Message("Not in the selection"),
}
_OPTIONAL_FIELDS = ("source", "url", "licence", "split", "metadata")
_REPORTED_AS = {
    Item.State.NEW: "unfinished",
    Item.State.STARTED: "unfinished",
    Hold.SENT_BACK: "disputed",
}


def iter_rows(release: Release) -> Iterator[Row]:
    """Yield every item with its gold, its first comparison and its `outcome`.

    They are read in batches, so that no cursor is open while progress is saved.
    """
    project = release.project
    documents = ["gold__body", "imported__facts", "metadata"]
    documents += ["first__ratings", "first__counts", "first__units"]
    documents += ["first__answer_a__body", "first__answer_b__body"] * release.has_blind_answers
    raw_keys = {name: f"raw_{name}" for name in documents}
    has_questions = project.questions.filter(state__in=Question.RELEASABLE).exists()
    blackouts, after = blackouts_of(project), 0
    while batch := _read_batch(release, after, raw_keys):
        released = [row["pk"] for row in batch if row["outcome"] not in LEFT_OUT]
        questions = release_questions(released) if has_questions else {}
        texts = checked_texts(released) if project.has_oracle else None
        for raw in batch:
            row = raw | {name: raw[key] and from_json(raw[key]) for name, key in raw_keys.items()}
            row["questions"] = questions.get(row["pk"], [])
            row["blacked_out"] = row["key"] in blackouts
            if row["blacked_out"]:
                redact_row(row, blackouts[row["key"]], project.kind)
            if texts is not None and row["gold__body"]:
                _set_oracle_text(row["gold__body"], texts.get(row["pk"]))
            row["is_reported"] = bool(row["first__annotator_a"]) and not row["piloted"]
            yield row
        after = batch[-1]["pk"]


def as_item(row: Row) -> dict[str, Any]:
    """Return a row as an item of `benchmark.json`."""
    file = {"image": f"images/{row['key']}.{row['image__extension']}"}
    return {
        "id": row["key"],
        "name": row["name"],
        **(file if row["redistributable"] else {"image": None, "sha256": row["original_sha256"]}),
        "width": row["image__width"],
        "height": row["image__height"],
        "language": row["language"],
        **{field: row[field] for field in _OPTIONAL_FIELDS if row[field]},
        "answer": row["gold__body"],
        "decided_by": row["gold__decided_by"],
        **(row["imported__facts"] or {}),
        "questions": row["questions"],
    }


def _read_batch(release: Release, after: int, raw_keys: dict[str, str]) -> list[Row]:
    """Return the items after an id. `raw_keys` maps each JSON column to the key of its text."""
    chosen = SavedSelection.items.through.objects.filter(
        savedselection=release.selection_id, item=OuterRef("pk")
    )

    def joined(relation: str, **conditions: object) -> FilteredRelation:
        # Without the bound, PostgreSQL's merge join reads the table from its start for each batch.
        conditions["item__gt"] = after
        prefixed = {f"{relation}__{name}": value for name, value in conditions.items()}
        return FilteredRelation(relation, condition=Q(**prefixed))

    rows = (
        release.project.items.filter(pk__gt=after)
        .annotate(
            gold=joined("golds", superseded_at=None),
            first=joined("comparisons", round=1),
            imported=joined("origin"),
            had_drops=Exists(Dispute.objects.filter(pk=OuterRef("gold__subject"), dropped=True)),
            status=release_status(),
            selected=Exists(chosen) if release.selection_id else Value(True),
        )
        .order_by("pk")
        .values(
            *("pk", "key", "name", "language", "source", "url", "licence"),
            *("redistributable", "original_sha256", "split"),
            *("status", "selected", "piloted", "had_drops"),
            *("image", "image__extension", "image__width", "image__height"),
            "gold__decided_by",
            *("first__annotator_a", "first__annotator_b", "first__language"),
            *("first__agreed", "first__marked", "first__guideline_version"),
            # Parsed a row at a time: a whole batch of them keeps the garbage collector busy.
            **{key: Cast(name, TextField()) for name, key in raw_keys.items()},
        )
    )
    return [row | {"outcome": _get_outcome(row)} for row in rows[:BATCH]]


def _set_oracle_text(gold: dict[str, Any], checked: str | None) -> None:
    """Set the gold's `text` to the checked one. An unchecked one from a blind answer is removed."""
    gold.pop("text", None)
    if checked is not None:
        gold["text"] = checked


def _get_outcome(row: Row) -> str:
    """Return how an item's gold was decided, or the key of `LEFT_OUT` that applies to it."""
    if row["status"] == Item.State.GOLD:
        return str(row["gold__decided_by"]) if row["selected"] else "unselected"
    return str(_REPORTED_AS.get(row["status"], row["status"]))
