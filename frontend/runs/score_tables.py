"""A run's score as tables, in the reader's language."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.utils.translation import get_language
from django.utils.translation import gettext as _

from evaluation.leaderboard import PUBLISHED
from evaluation.models import Run
from evaluation.scores import current_report
from frontend.common.display import language_title
from twinread import leaderboard
from twinread.figures import Figure, score_figures
from twinread.kinds import KINDS
from twinread.kinds.scorers import Metric, Scorer
from twinread.scoring import headline_of
from twinread.taxonomy import Taxonomy


class Cell(NamedTuple):
    figure: Figure
    before: Figure | None = None
    """The same figure in the earlier run."""

    @property
    def shown(self) -> leaderboard.Cell:
        return leaderboard.Cell(self.figure.value or 0, low=self.figure.low, high=self.figure.high)

    @property
    def change(self) -> str:
        if not (self.before and self.before.n) or None in (self.before.value, self.figure.value):
            return ""
        difference = self.shown.value - (self.before.value or 0)
        return (
            leaderboard.Cell(difference, is_difference=True).text if round(difference, 3) else "±0"
        )


class Row(NamedTuple):
    title: str
    n: int
    cells: list[Cell]
    query: str
    """The query string that filters mistakes to this row, if there is one."""


class Table(NamedTuple):
    title: str
    metrics: Sequence[Metric]
    rows: list[Row]


def headline_cell(score: Mapping[str, Any]) -> Cell:
    return _build_cells([headline_of(_get_scorer(score))], score, None)[0]


class ScoreTables:
    def __init__(self, run: Run, earlier: Run | None) -> None:
        self.report = current_report(run)
        self.scorer = _get_scorer(self.report)
        self._earlier = current_report(earlier) if earlier else {}
        taxonomy = run.release.facts["taxonomy"]
        self._taxonomy = taxonomy and Taxonomy.model_validate(taxonomy)

    def main(self) -> list[Cell]:
        cells = self._overall([m for m in self.scorer.metrics if m.main and not _is_published(m)])
        return [cell for cell in cells if cell.figure.value is not None]

    def all_figures(self) -> list[tuple[Cell, Cell | None]]:
        """Return each figure, paired with the same figure under the paper's rules."""
        cells = {cell.figure.key: cell for cell in self._overall(self.scorer.metrics)}
        return [
            (c, cells.get(PUBLISHED + k)) for k, c in cells.items() if not _is_published(c.figure)
        ]

    def groups(self) -> Iterator[Table]:
        language = get_language() or ""
        categories = self._taxonomy.categories if self._taxonomy else ()
        category_names = {group.id: group.name_in(language) for group in categories}
        label_names = {x.id: x.name_in(language) for group in categories for x in group.labels}
        own = [metric for metric in self.scorer.metrics if not _is_published(metric)]
        label_metrics = [
            metric._replace(heading=_("As the paper scores it"))
            if _is_published(metric)
            else metric
            for metric in self.scorer.label_metrics
        ]
        tables = [
            self._by("language", _("By language"), own, language_title),
            self._by("category", _("By category"), label_metrics, category_names.get),
            self._by("label", _("By label or error type"), label_metrics, label_names.get),
        ]
        if "by_split" in self.report:
            tables.append(self._by("split", _("By split"), own, str))
        return (table for table in tables if len(table.rows) > (table is tables[0]))

    def _overall(self, metrics: Sequence[Metric]) -> list[Cell]:
        return _build_cells(metrics, self.report, self._earlier)

    def _by(
        self, key: str, title: str, metrics: Sequence[Metric], name: Callable[[str], str | None]
    ) -> Table:
        main = [metric for metric in metrics if metric.main]
        earlier = self._earlier.get(f"by_{key}", {})
        rows = [
            Row(
                name(id_) or id_,
                scores["n"],
                _build_cells(main, scores, earlier.get(id_)),
                "" if key in ("category", "split") else urlencode({key: id_}),
            )
            for id_, scores in self.report[f"by_{key}"].items()
        ]
        return Table(title, main, rows)


def _get_scorer(score: Mapping[str, Any]) -> type[Scorer[Any]]:
    return next(s for s in KINDS[score["kind"]].scorers if s.name == score["scorer"])


def _is_published(figure: Metric | Figure) -> bool:
    return figure.key.startswith(PUBLISHED)


def _build_cells(
    metrics: Sequence[Metric], scores: Mapping[str, Any], earlier: Mapping[str, Any] | None
) -> list[Cell]:
    before = {f.key: f for f in score_figures(metrics, earlier)} if earlier else {}
    return [Cell(f, before.get(f.key)) for f in score_figures(metrics, scores)]
