"""Writing the public copy of a release. Only the facts and fields that are listed reach it."""

import heapq
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

from annotation.jobs import Progress
from exports.assistance import public_assistance
from exports.datasheet import datasheet
from exports.delivery import opened
from exports.models import Release, sections_of
from exports.rights import Rights
from exports.rows import BATCH
from twinread.figures import agreement_figures
from twinread.formats.public_items import UNNAMED_SOURCE, hidden_item, open_item, pick
from twinread.formats.release import ReleaseWriter, json_bytes
from twinread.formats.statements import Facts, count_imported
from twinread.kinds import Kind

MAX_EXAMPLES = 8
_MAX_EXAMPLE_BYTES = 200_000

_FACTS = ("format", "name", "title", "version", "date", "kind", "taxonomy", "protocol", "synthetic")
_COUNTS = (
    *("images", "released", "decided_by", "left_out", "by_language", "annotators", "by_guideline"),
    *("imported_answers", "simulated_annotators", "synthetic", "pilot_images", "disputes"),
    *("ignored_regions", "partly_annotated"),
)
_FIGURE = ("value", "low", "high", "n", "reason")
_PILOT = ("pilot", "guideline_version", "images", "annotators", "alpha")
_ROUND = ("round", "guideline_version", "images", "agreement", "kappa")
_DRAFTER = ("model", "prompt", "drafted", "accepted", "edited", "rejected")


class PublicCopy:
    """One pass over a frozen release, which also gathers what its page and its lead need."""

    def __init__(self, release: Release, hidden_splits: Collection[str]) -> None:
        self._release, self._hidden_splits = release, hidden_splits
        self._kind, self._frozen = release.project.kind, opened(release)
        self._rights, self._labels, self._splits = Rights(), Counter[str](), Counter[str]()
        self._questions = 0
        self._examples: list[tuple[bool, str, dict[str, Any]]] = []
        self.open_ids: list[str] = []
        self.hidden_ids: list[str] = []
        self.dropped_questions = self.dropped_attributions = 0

    def write(self, folder: Path, progress: Progress) -> dict[str, Any]:
        """Write the three text files into `folder`, and return the public facts."""
        hashes, hidden = self._frozen.image_hashes(), []
        with ReleaseWriter(folder) as writer:
            for position, item in enumerate(self._frozen.items()):
                if position % BATCH == 0:
                    progress.report(position, self._release.facts["counts"]["released"])
                sha256 = next(hashes) if item["image"] else ""
                if item.get("split") in self._hidden_splits:
                    hidden.append((self._hide(item), sha256))
                else:
                    writer.add(self._show(item, sha256), sha256)
            # By id, since the order of import often follows folders that are named after labels.
            for shown, sha256 in sorted(hidden, key=lambda pair: pair[0]["id"]):
                writer.add(shown, sha256)
            facts = self._facts(self._frozen.facts)
            writer.finish(facts, datasheet(facts, []))
        return facts

    def examples(self) -> list[dict[str, Any]]:
        """Return some open items for the gallery. Ids are hashes, so it is a random sample."""
        return [example for *_, example in sorted(self._examples, reverse=True)]

    def _hide(self, item: dict[str, Any]) -> dict[str, Any]:
        self._count(shown := hidden_item(item, self._kind))
        self.hidden_ids.append(item["id"])
        self.dropped_questions += len(item["questions"]) - len(shown["questions"])
        self.dropped_attributions += pick(item, "source", "url") != pick(shown, "source", "url")
        return shown

    def _show(self, item: dict[str, Any], sha256: str) -> dict[str, Any]:
        self._count(shown := open_item(item))
        self.open_ids.append(item["id"])
        parts = item["answer"][self._kind.field]
        self._labels.update(label for part in parts for label in self._kind.labels_of(part))
        if sha256 and len(json_bytes(shown)) <= _MAX_EXAMPLE_BYTES:
            keep = heapq.heappush if len(self._examples) < MAX_EXAMPLES else heapq.heappushpop
            example = pick(shown, "id", "image", "width", "height", "answer", "source", "licence")
            keep(self._examples, (bool(parts), item["id"], example | {"sha256": sha256}))
        return shown

    def _count(self, shown: dict[str, Any]) -> None:
        source, licence, url = (shown.get(name, "") for name in ("source", "licence", "url"))
        self._rights.add(source, licence, url, redistributable=bool(shown["image"]))
        self._splits[shown.get("split", "")] += 1
        self._questions += len(shown["questions"])

    def _facts(self, facts: Facts) -> dict[str, Any]:
        """Return the public facts. The earliest releases lack some, which then have defaults."""
        check, drafters = facts.get("spot_check"), facts.get("drafting", {}).get("sources", ())
        return pick(facts, *_FACTS) | {
            "url": self._release.public_url,
            "datasheet": sections_of(self._release.project),
            "hidden_splits": sorted(self._hidden_splits),
            "selection": None,
            "blind_answers": False,
            "agreement": _public_agreement(self._kind, facts["agreement"]),
            "pilots": [pick(pilot, *_PILOT) for pilot in facts.get("pilots", ())],
            "rounds": [pick(round_, *_ROUND) for round_ in facts.get("rounds", ())],
            "spot_check": check and pick(check, "checked", "changed", "error_rate"),
            "second_look": {
                reason: pick(look, "checked", "changed")
                for reason, look in facts.get("second_look", {}).items()
            },
            "counts": self._counts(facts),
            "funnel": facts["funnel"],
            "rights": self._rights.facts(),
            "drafting": {"sources": [pick(drafter, *_DRAFTER) for drafter in drafters]},
            "since": None,
        }

    def _counts(self, facts: Facts) -> dict[str, Any]:
        private, imported = facts["counts"], count_imported(facts)
        counts = {"synthetic": 0, "pilot_images": 0, "disputes": {}} | pick(private, *_COUNTS)
        dropped = pick(private.get("dropped", {}), "differences", "by_cause")
        counts |= {
            "by_label": dict(sorted(self._labels.items())),
            "imported_from": {UNNAMED_SOURCE: imported} if imported else {},
            "dropped": {"differences": 0, "by_cause": {}, "by_label": {}} | dropped,
        }
        if by_split := {split: n for split, n in sorted(self._splits.items()) if split}:
            counts["by_split"] = by_split
        if assisted := public_assistance(facts, self._hidden_splits):
            counts["assisted"] = assisted
        if "questions" in private:
            totals = pick(private["questions"], "regions", "by_origin", "by_model")
            counts["questions"] = totals | {"released": self._questions}
        return counts


def _public_agreement(kind: Kind, report: Facts) -> dict[str, Any]:
    """Return the overall figures. Breakdowns and notes name labels, or describe few images."""
    keys = ["label_kappa", *(figure.key for figure in agreement_figures(kind, report))]
    return {
        **pick(report, "items", "agreed", "disputed", "agreement"),
        **{key: pick(report[key], *_FIGURE) for key in keys if key in report},
        "by_language": {},
        "notes": [],
    }
