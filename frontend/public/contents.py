"""What a benchmark's public page shows. It reads only the public copy, and never the release."""

import hashlib
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Count, Max, Sum
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from annotation.images.visibility import Audience, hidden_keys
from annotation.messages import translated
from evaluation.public.boards import PublicBoard, list_boards, shown_scores
from evaluation.public.scoring import public_metrics
from exports.assistance import has_assisted
from exports.models import Publication
from frontend.common.display import language_title
from frontend.common.layers import svg_points
from frontend.leaderboard.names import ReleaseNames, metric_column
from frontend.leaderboard.provenance import provenance_of, table_of_runs
from twinread.converters import FORMATS, Format
from twinread.figures import Figure, agreement_figures
from twinread.formats import statements
from twinread.formats.authors_sections import written, written_lines, written_sections
from twinread.leaderboard import Cell, Rank, Row, Table
from twinread.polygons import outline

MAX_VERSIONS = 50
_MAX_OUTLINES, _MAX_CAPTIONS, _MAX_BARS = 200, 4, 12
_SCRIPT_ESCAPES = {ord(sign): f"\\u{ord(sign):04X}" for sign in "<>&"}


class Example(NamedTuple):
    url: str
    item: Mapping[str, Any]
    outlines: list[str]
    captions: list[tuple[str, list[str]]]
    """The text and the labels of its first few parts."""
    more: int


class Bar(NamedTuple):
    title: str
    size: int
    largest: int
    is_hidden: bool = False


class PublicPage:
    """Its properties are lazy, so that a page which is served from the cache computes none."""

    def __init__(self, publication: Publication) -> None:
        self.publication, self.facts = publication, publication.facts
        self.release, self.is_preview = publication.release, publication.published_at is None
        self.slug, self.version = self.release.project.slug, self.release.version
        self.kind = self.release.project.kind

    @cached_property
    def cache_key(self) -> str:
        """Return a text that changes with everything that the page shows."""
        scores = shown_scores(self.publication).aggregate(Count("pk"), Max("pk"), Sum("value"))
        state = [self.publication.folder, self.is_preview, get_language(), scores]
        state += [sorted(self.hidden_examples), self.versions]
        return hashlib.sha256(repr(state).encode()).hexdigest()

    @cached_property
    def hidden_examples(self) -> set[str]:
        """Return the examples that have been flagged or withheld since the copy was made."""
        keys = [example["id"] for example in self.publication.examples]
        return hidden_keys(self.release.project.items.filter(key__in=keys), Audience.PUBLIC)

    @cached_property
    def versions(self) -> list[tuple[str, str]]:
        """Return each published version and the day of its freeze, newest first."""
        live = Publication.objects.live().filter(release__project=self.release.project_id)
        rows = live.order_by("-release_id").values_list("release__version", "release__frozen_at")
        return [(version, f"{frozen_at:%Y-%m-%d}") for version, frozen_at in rows[:MAX_VERSIONS]]

    @property
    def newer_version(self) -> str:
        names = [version for version, _date in self.versions]
        return names[0] if self.version in names[1:] else ""

    @property
    def title(self) -> str:
        return statements.title(self.facts)

    @property
    def description(self) -> str:
        return written(self.facts, "description")

    @property
    def summary(self) -> str:
        return self.description or statements.summary(self.facts)

    @property
    def authors(self) -> list[str]:
        return written_lines(self.facts, "authors")

    @property
    def sections(self) -> list[tuple[str, str]]:
        return [(translated(title), text) for title, text in written_sections(self.facts)]

    @property
    def methods(self) -> str:
        return statements.methods(self.facts)

    @property
    def bibtex(self) -> str:
        return statements.bibtex(self.facts, self.publication.checksum)

    @property
    def croissant(self) -> SafeString:
        """Return the record as JSON in which no text can end its script element."""
        return mark_safe(self.publication.croissant.translate(_SCRIPT_ESCAPES))

    @property
    def download_url(self) -> str:
        route = "preview-download" if self.is_preview else "api-benchmark-download"
        return reverse(route, args=[self.slug, self.version])

    @property
    def formats(self) -> list[Format]:
        return [format_ for format_ in FORMATS.values() if not format_.refusal(self.facts)]

    @cached_property
    def agreement(self) -> list[Figure]:
        figures = agreement_figures(self.kind, self.facts["agreement"])
        return [figure for figure in figures if figure.value is not None]

    @property
    def main_agreement(self) -> list[Figure]:
        return [f for f in self.agreement if f.key in ("kappa", *list(self.kind.ratios)[:1])]

    @cached_property
    def examples(self) -> list[Example]:
        shown = (e for e in self.publication.examples if e["id"] not in self.hidden_examples)
        return [self._example(example) for example in shown]

    @property
    def charts(self) -> list[tuple[str, list[Bar]]]:
        counts, hidden = self.facts["counts"], self.publication.hidden_splits
        splits = _bars(counts.get("by_split", {}), {})
        languages = {tag: language_title(tag) for tag in counts["by_language"]}
        labels = {id_: self._names.label(id_) for id_ in counts["by_label"]}
        charts = [
            (_("Splits"), [bar._replace(is_hidden=bar.title in hidden) for bar in splits]),
            (_("Languages"), _bars(counts["by_language"], languages)),
            (_("Licences"), _bars(self.facts["rights"]["licences"], {})),
            (_("Sources"), _bars(self.facts["rights"]["sources"], {})),
            (_("Most common labels in the open splits"), _bars(counts["by_label"], labels)),
        ]
        return [(title, bars) for title, bars in charts if bars]

    @cached_property
    def boards(self) -> list[tuple[PublicBoard, Table]]:
        return [(board, self._table(board)) for board in list_boards(self.publication)]

    @cached_property
    def _names(self) -> ReleaseNames:
        return ReleaseNames(self.publication)

    def _example(self, item: Mapping[str, Any]) -> Example:
        parts = item["answer"][self.kind.field]
        boxed = [part for part in parts if isinstance(part, dict) and "box" in part]
        route = "release-image" if self.is_preview else "benchmark-example"
        return Example(
            reverse(route, args=[self.slug, self.version, item["id"]]),
            item,
            [svg_points(outline(part)) for part in boxed[:_MAX_OUTLINES]],
            [
                (self.kind.describe(part), list(map(self._names.label, self.kind.labels_of(part))))
                for part in parts[:_MAX_CAPTIONS]
            ],
            max(len(parts) - _MAX_CAPTIONS, 0),
        )

    def _table(self, board: PublicBoard) -> Table:
        metrics = public_metrics(board.scorer)
        values = {"n": f"{board.rows[0].score.cases:,}"}
        caption = _(
            "In percent, with 95%% intervals (n = %(n)s). Ranks follow the first score, so entries "
            "whose intervals overlap may not really differ."
        )

        def rows() -> Iterator[Row]:
            for rank, score in board.rows:
                figures = (score.figures.get(metric.key, {"value": None}) for metric in metrics)
                cells = [None if f["value"] is None else Cell(**f) for f in figures]
                entry = score.entry
                assisted = has_assisted(
                    self.facts, entry.title, entry.run.model_id if entry.run else ""
                )
                provenance = provenance_of(
                    entry.source, entry.author, entry.created_at, has_assisted=assisted
                )
                yield Row(entry.title, cells, Rank(rank, rank), provenance=provenance)

        columns = [metric_column(metric) for metric in metrics]
        title = translated(board.scorer.title)
        return table_of_runs(title, caption % values, columns, list(rows()), _("Rank"))


def _bars(counts: Mapping[str, int], titles: Mapping[str, str]) -> list[Bar]:
    common = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:_MAX_BARS]
    return [Bar(titles.get(name, name), size, common[0][1]) for name, size in common]
