"""Builds the leaderboard's tables, for the page and for download."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from django.urls import reverse
from django.utils.http import urlencode
from django.utils.translation import gettext as _

from evaluation.leaderboard import PUBLISHED, Board, Leaderboard, Report, Standings, main_metrics
from exports.assistance import has_assisted
from frontend.common.display import language_title
from frontend.leaderboard.names import ReleaseNames, metric_column, order_columns
from frontend.leaderboard.provenance import provenance_of, table_of_runs
from twinread.figures import score_figures
from twinread.kinds.scorers import Metric
from twinread.leaderboard import Cell, Column, Row, Table
from twinread.scoring import headline_of

_MAX_METRICS_IN_RANKING = 5


class NamedTable(NamedTuple):
    name: str
    """The name in its download URL."""
    style: str
    table: Table


class Tables:
    """The tables of one board, with runs sorted by their headline figure."""

    def __init__(self, board: Board, standings: Standings) -> None:
        self.board, self.scorer, self.names = board, board.scorer, ReleaseNames(board.release)
        self.reports, self.ranking, self._changes = standings
        self.headline = headline_of(board.scorer)
        self.label_headline = headline_of(board.scorer, of_labels=True)
        self._own = [m for m in self.scorer.metrics if not m.key.startswith(PUBLISHED)]
        slug = board.release.project.slug
        self._urls = [reverse("run-errors", args=[slug, entry.run.pk]) for entry in board.entries]

    def ranks(self) -> NamedTable:
        few = len(self._own) <= _MAX_METRICS_IN_RANKING
        others = [m for m in self._own if (few or m.main) and m != self.headline]
        metrics = [self.headline, *others]
        ties = _("Runs that the test cannot tell apart are tied, and share a range of places.")
        caption = f"{_percent_caption()} {ties}"
        size = {"n": f"{self.reports[0]['n']:,}"}
        name, title = "ranks", _("Ranking (n = %(n)s)") % size
        if baseline := self.board.baseline:
            name = f"baseline-{baseline.pk}"
            title = _("On the sample that people answered (n = %(n)s)") % size
            caption += " " + _("Every run is scored on that sample alone, without weights.")
        if count := self.board.images_left_out:
            caption += " " + _(
                "Every run is scored without the images that a hosted model was not sent: "
                "%(count)s."
            ) % {"count": f"{count:,}"}
        rows = [
            self._row(run, _build_cells(metrics, self.reports[run]))._replace(
                rank=self.ranking.rank_of(run)
            )
            for run in self.ranking.order
        ]
        columns = [metric_column(metric) for metric in metrics]
        return NamedTable(name, "ranks", table_of_runs(title, caption, columns, rows, _("Rank")))

    def pairs(self) -> Iterator[NamedTable]:
        order, entries = self.ranking.order, self.board.entries
        if len(order) > 1:
            caption = _(
                "%(figure)s, row minus column, in points. Bold is real: p ≤ 0.05 in a paired test, "
                "after Holm’s correction for all pairs. The rest are ties. The 95%% intervals are "
                "not corrected, so a tie’s may leave out 0."
            ) % {"figure": metric_column(self.headline)}
            columns = [Column(str(entries[run])) for run in order]
            yield self._build_table(
                *("pairs", "pairs", _("Which differences are real"), caption, columns),
                lambda run: [self.gap(run, other) if other != run else None for other in order],
            )

    def strategies(self) -> Iterator[NamedTable]:
        metrics, rows = main_metrics(self.scorer), []
        for first, *others in self.board.strategies():
            for run in (first, *others):
                cells: list[Cell | None] = []
                for metric, score in zip(
                    metrics, _build_cells(metrics, self.reports[run]), strict=True
                ):
                    cells += [score, None if run == first else self._change(metric, run, first)]
                rows.append(self._row(run, cells))
        if rows:
            caption = _(
                "Each change is from the model’s first row, with the 95%% interval of a paired "
                "bootstrap. Only “%(figure)s” is tested, and its real changes are in bold."
            ) % {"figure": metric_column(self.headline)}
            columns = [
                Column(title, own.group or own.title)
                for own in map(metric_column, metrics)
                for title in (own.title if own.group else _("Score"), _("Change"))
            ]
            table = table_of_runs(_("What a strategy changes"), caption, columns, rows)
            yield NamedTable("strategies", "changes", table)

    def groups(self) -> Iterator[NamedTable]:
        by_label, names = self.label_headline, self.names
        languages = {tag: Column(language_title(tag)) for tag in self._groups("language", {})}
        for field, title, known, metric, min_groups in (
            ("split", _("By split"), {}, self.headline, 1),
            ("label", _("By label"), names.labels, by_label, 1),
            ("category", _("By category"), names.categories, by_label, 2),
            ("language", _("By language"), languages, self.headline, 2),
        ):
            if len(groups := self._groups(field, known)) >= min_groups:
                cells = partial(self._by_group, field, groups, metric)
                columns, caption = list(groups.values()), _percent_caption(metric)
                yield self._build_table(f"by-{field}", "heat", title, caption, columns, cells)

    def scores(self) -> Iterator[NamedTable]:
        if len(own := self._own) > _MAX_METRICS_IN_RANKING:
            columns = [metric_column(metric) for metric in own]
            yield self._build_table(
                *("scores", "plain", _("Every figure"), _percent_caption(), columns),
                lambda run: _build_cells(own, self.reports[run]),
            )
        if published := [m for m in self.scorer.metrics if m.key.startswith(PUBLISHED)]:
            yield self._published(published)

    def gap(self, run: int, other: int) -> Cell:
        return Cell(
            *self.ranking.differences[run, other],
            is_difference=True,
            p=self.ranking.p[run, other],
            url=self.mistakes_url(run, beside=self.board.entries[other].run.pk),
        )

    def mistakes_url(self, run: int, **query: str | int) -> str:
        return f"{self._urls[run]}?{urlencode(query)}" if query else self._urls[run]

    def _change(self, metric: Metric, run: int, first: int) -> Cell:
        if metric == self.headline:
            return self.gap(run, first)
        return Cell(*self._changes[metric.key][run, first], is_difference=True)

    def _published(self, metrics: Sequence[Metric]) -> NamedTable:
        """Build the table of the paper's own metrics, with any scores by label first."""
        key = PUBLISHED + self.label_headline.key
        metric = next((m for m in self.scorer.label_metrics if m.key == key), None)
        labels = self._groups("label", self.names.labels) if metric else {}
        columns = [metric_column(m) for m in metrics]
        if labels:
            columns = [*labels.values(), *(Column(str(column), _("Overall")) for column in columns)]

        def cells(run: int) -> list[Cell | None]:
            by_label = self._by_group("label", labels, metric, run) if metric else []
            return [*by_label, *_build_cells(metrics, self.reports[run])]

        use = _("These follow the paper’s own rules, for its table. Ranks do not use them.")
        caption = f"{_percent_caption(metric if labels else None)} {use}"
        return self._build_table(
            "published", "plain", _("As the paper scores it"), caption, columns, cells
        )

    def _groups(self, field: str, known: Mapping[str, Column]) -> dict[str, Column]:
        return order_columns(
            {id_ for report in self.reports for id_ in report.get(f"by_{field}", ())}, known
        )

    def _by_group(
        self, field: str, groups: Iterable[str], metric: Metric, run: int
    ) -> list[Cell | None]:
        has_link = field in ("label", "language") and not metric.key.startswith(PUBLISHED)
        scores = self.reports[run].get(f"by_{field}", {})
        cells = {id_: _build_cells([metric], scores.get(id_, {}))[0] for id_ in groups}
        return [
            cell._replace(url=self.mistakes_url(run, **{field: id_})) if cell and has_link else cell
            for id_, cell in cells.items()
        ]

    def _build_table(
        self,
        name: str,
        style: str,
        title: str,
        caption: str,
        columns: Sequence[Column],
        cells: Callable[[int], Sequence[Cell | None]],
    ) -> NamedTable:
        rows = [self._row(run, cells(run)) for run in self.ranking.order]
        return NamedTable(name, style, table_of_runs(title, caption, columns, rows))

    def _row(self, run: int, cells: Sequence[Cell | None]) -> Row:
        entry = self.board.entries[run]
        assisted = has_assisted(self.board.release.facts, entry.run.title, entry.run.model_id)
        provenance = provenance_of(
            entry.run.source, entry.run.author, entry.run.created_at, has_assisted=assisted
        )
        return Row(entry.run.title, cells, None, entry.note, self.mistakes_url(run), provenance)


class Sections:
    """A leaderboard's tables, in the order of its page."""

    def __init__(self, leaderboard: Leaderboard) -> None:
        tables = list(map(Tables, leaderboard.boards, leaderboard.standings()))
        self.main = tables.pop(0) if leaderboard.board else None
        self.samples = [sample.ranks() for sample in tables]

    @cached_property
    def tables(self) -> dict[str, list[NamedTable]]:
        if not (main := self.main):
            return {"ranking": self.samples}
        return {
            "ranking": [main.ranks(), *self.samples],
            "differences": [*main.pairs(), *main.strategies()],
            "groups": list(main.groups()),
            "figures": list(main.scores()),
        }

    def table(self, name: str) -> Table | None:
        all_tables = (named for tables in self.tables.values() for named in tables)
        return next((named.table for named in all_tables if named.name == name), None)


def _percent_caption(metric: Metric | None = None) -> str:
    figure = metric_column(metric) if metric else _("Scores")
    return _("%(figure)s, in percent, with 95%% intervals.") % {"figure": figure}


def _build_cells(metrics: Sequence[Metric], scores: Report) -> list[Cell | None]:
    figures = score_figures(metrics, scores)
    return [None if f.value is None else Cell(f.value, f.low, f.high, f.n) for f in figures]
