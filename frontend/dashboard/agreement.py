"""The dashboard's panels about agreement between annotators."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from django.utils.translation import gettext as _

from adjudication.stats.agreement import Report
from adjudication.stats.overview import Overview, proportion
from adjudication.stats.trends import Period
from annotation.messages import translated
from frontend.common.display import (
    PERCENT_FIGURES,
    ProjectDisplay,
    describe_figure,
    format_number,
    format_short_date,
    language_title,
)
from frontend.dashboard import charts
from frontend.dashboard.panel import (
    FULL_WIDTH,
    HALF_WIDTH,
    Panel,
    Row,
    figure_headings,
    figure_values,
)
from study.selections import Outcome
from twinread.figures import agreement_figures

MAX_CHART_ROWS = 24
_MAX_COLUMNS_AT_HALF_WIDTH = 9


class Tile(NamedTuple):
    """One agreement figure, with a link to its images."""

    title: str
    figure: Report
    is_share: bool
    is_main: bool
    url: str


class _Group(NamedTuple):
    name: str
    report: Report
    url: str


class AgreementPanels:
    """Builds each agreement panel from a project's overview."""

    def __init__(self, display: ProjectDisplay, overview: Overview) -> None:
        self._display, self._overview, self._report = display, overview, overview.report
        kind = display.project.kind
        self._titles = {f.key: translated(f.title) for f in agreement_figures(kind, self._report)}
        # κ does not say how well corrections or boxes match, so the kind's figure is beside it.
        ranked = ["kappa", *list(kind.ratios)[:1], "agreement_interval"]
        self._main = [key for key in ranked if self._report[key]["value"] is not None]

    def tiles(self) -> list[Tile]:
        return [
            Tile(
                self._titles[key],
                self._report[key],
                is_share=key in PERCENT_FIGURES,
                is_main=key in self._main,
                url=self._display.images_url(
                    outcome=Outcome.MARKED if key == "marked_agreement" else Outcome.COMPARED
                ),
            )
            for key in dict.fromkeys([*self._main, *self._titles])
        ]

    def headline(self) -> Panel:
        return Panel(
            "agreement",
            _("Agreement"),
            _("Only the two blind answers count. Intervals are 95%."),
            [_("Figure"), _("Value"), _("Low"), _("High"), "n"],
            [Row(tile.url, [tile.title, *figure_values(tile.figure)]) for tile in self.tiles()],
        )

    def over_time(self) -> Panel:
        periods = self._overview.periods
        groups = [
            _Group(
                _format_period(p), p.report, self._display.images_url(since=p.start, until=p.end)
            )
            for p in periods
        ]
        series, estimates = self._estimates(groups, self._main[:2])
        starts = [period.start.strftime("%Y-%m-%d %H:%M") for period in periods]
        return Panel(
            "over-time",
            _("Agreement over time"),
            _("Each point is a period from that date. Pale bands are intervals (95%)."),
            *self._table(
                _("From"), [g._replace(name=s) for g, s in zip(groups, starts, strict=True)]
            ),
            partial(charts.draw_trend, series, estimates),
            "" if periods[1:] else _("A trend appears once answers span more than one hour."),
        )

    def by_round(self) -> Panel:
        groups = []
        for round, report, before in self._overview.rounds:
            url = self._display.images_url(round=round)
            earlier = self._display.images_url(round=round, counted=1)
            groups.append(_Group(_("Before round %(round)s") % {"round": round}, before, earlier))
            groups.append(_Group(_("Round %(round)s") % {"round": round}, report, url))
        return self._comparison_panel(
            "by-round",
            _("Agreement by round"),
            _(
                "Each round stands beside the first answers to the same images. Images that were "
                "chosen because they differed tend to agree better by chance alone."
            ),
            _("Round"),
            groups,
        )

    def by_guideline(self) -> Panel:
        groups = [
            _Group(
                _("Version %s") % version if version else _("No guidelines"),
                report,
                self._display.images_url(guideline=version),
            )
            for version, report in self._overview.guidelines.items()
        ]
        return self._comparison_panel(
            "by-guidelines",
            _("Agreement by version of the guidelines"),
            _("An image counts under the version that the earlier of its two answers had."),
            _("Guidelines"),
            groups,
        )

    def by_language(self) -> Panel:
        groups = [
            _Group(
                language_title(tag),
                report,
                self._display.images_url(language=tag, outcome="compared"),
            )
            for tag, report in self._report["by_language"].items()
        ]
        return self._comparison_panel(
            "by-language",
            _("Agreement by language"),
            _("Lines are intervals (95%), and n counts images."),
            _("Language"),
            groups,
        )

    def by_label(self) -> Panel:
        used = {
            label: figures for label, figures in self._report["by_label"].items() if figures["used"]
        }
        keys = ["kappa", "alpha", "ac1", "pabak"]
        rows, estimates = [], []
        for label in sorted(used, key=lambda label: used[label]["kappa"]["value"] or 0):
            figures, name = used[label], self._display.rating_title(label)
            url, total = self._display.images_url(rating=label), figures["both"] + figures["one"]
            values = [value for key in keys for value in figure_values(figures[key])]
            rows.append(Row(url, [name, figures["both"], figures["one"], *values]))
            description = f"{name}: {describe_figure('κ', figures['kappa'])}"
            size = f"{figures['both']:,} / {total:,}"
            estimates.append(charts.Estimates(name, [figures["kappa"]], size, description, url))
        titles = self._titles | {"kappa": "κ"}
        headings = [heading for key in keys for heading in figure_headings(titles[key])]
        hint = _(
            "Weakest first. On the right: how often both gave it, of the times that either did."
        )
        return Panel(
            "by-label",
            _("κ by label"),
            add_limit_note(
                hint, len(used), _("The chart shows the %(most)s weakest, and the table shows all.")
            ),
            [_("Label"), _("Given by both"), _("Given by one"), *headings],
            rows,
            partial(charts.draw_intervals, ["κ"], estimates[:MAX_CHART_ROWS]),
            "" if rows else self._no_labels_message(),
        )

    def by_pair(self) -> Panel:
        has_kappa = "kappa" in self._main
        title = self._titles["kappa" if has_kappa else "agreement_interval"]
        busiest = sorted(
            self._overview.annotators, key=lambda annotator: -annotator.report["items"]
        )
        names = sorted(
            annotator.name for annotator in busiest[:MAX_CHART_ROWS] if annotator.report["items"]
        )
        rows, cells = [], {}
        for pair in self._report["by_pair"]:
            a, b = pair["annotators"]
            url = self._display.images_url(annotator=a, partner=b)
            agreement = proportion(pair["agreed"], pair["items"])
            rows.append(Row(url, [a, b, *figure_values(agreement), *figure_values(pair["kappa"])]))
            if a in names and b in names:
                figure = pair["kappa"] if has_kappa else agreement
                shade = max(figure["value"] or 0, 0) ** 3
                description = f"{a}, {b}: {describe_figure(title, figure)}"
                cell = charts.Amount("", shade, format_number(figure["value"]), description, url)
                cells[names.index(a), names.index(b)] = cells[names.index(b), names.index(a)] = cell
        hint = _("%(figure)s of each two, on the images that they shared.") % {"figure": title}
        return Panel(
            "by-pair",
            _("Annotator by annotator"),
            add_limit_note(hint, len(busiest)),
            [
                *(_("Annotator"), _("Partner")),
                *figure_headings(self._titles["agreement_interval"]),
                *figure_headings(self._titles["kappa"]),
            ],
            rows,
            partial(charts.draw_matrix, names, names, cells),
            width=FULL_WIDTH if len(names) > _MAX_COLUMNS_AT_HALF_WIDTH else HALF_WIDTH,
        )

    def confusion(self) -> Panel:
        categories = [category or "" for category in self._report["confusion"]["categories"]]
        counts = self._report["confusion"]["counts"]
        used = [index for index, row in enumerate(counts) if any(row)]
        shown = sorted(sorted(used, key=lambda index: -sum(counts[index]))[:MAX_CHART_ROWS])
        names = [self._display.rating_title(category) for category in categories]
        rows, cells = [], {}
        for i in used:
            for j in filter(counts[i].__getitem__, used):
                url, count = (
                    self._display.images_url(cell=[categories[i], categories[j]]),
                    counts[i][j],
                )
                rows.append(Row(url, [names[i], names[j], count]))
                if i in shown and j in shown:
                    description = f"{names[i]} × {names[j]}: {count:,}"
                    cell = charts.Amount("", count**0.5, f"{count:,}", description, url)
                    cells[shown.index(i), shown.index(j)] = cell
        headings = [names[index] for index in shown]
        hint = _("How often one person gave the row and the other the column. It is symmetric.")
        return Panel(
            "confusion",
            _("Confusion matrix"),
            add_limit_note(hint, len(used)),
            [_("One gave"), _("The other gave"), _("Times")],
            rows,
            partial(charts.draw_matrix, headings, headings, cells),
            "" if any(categories[index] for index in used) else self._no_labels_message(),
            width=FULL_WIDTH if len(shown) > _MAX_COLUMNS_AT_HALF_WIDTH else HALF_WIDTH,
        )

    def _comparison_panel(
        self, name: str, title: str, hint: str, heading: str, groups: Sequence[_Group]
    ) -> Panel:
        chart = partial(charts.draw_intervals, *self._estimates(groups, self._main[:2]))
        return Panel(name, title, hint, *self._table(heading, groups), chart)

    def _estimates(
        self, groups: Iterable[_Group], keys: Sequence[str]
    ) -> tuple[list[str], list[charts.Estimates]]:
        return [self._titles[key] for key in keys], [
            charts.Estimates(
                name,
                [report[key] for key in keys],
                f"n = {report['items']:,}",
                f"{name}: "
                + "; ".join(describe_figure(self._titles[key], report[key]) for key in keys),
                url,
            )
            for name, report, url in groups
        ]

    def _table(self, heading: str, groups: Iterable[_Group]) -> tuple[list[str], list[Row]]:
        headings = [text for key in self._main for text in figure_headings(self._titles[key])]
        return [heading, _("Images"), *headings], [
            Row(
                url,
                [name, report["items"], *(v for k in self._main for v in figure_values(report[k]))],
            )
            for name, report, url in groups
        ]

    @staticmethod
    def _no_labels_message() -> str:
        return _("This appears once two people have labelled the same thing.")


def _format_period(period: Period) -> str:
    day = format_short_date(period.start)
    return f"{day} {period.start:%H:%M}" if period.end - period.start < timedelta(days=1) else day


def add_limit_note(hint: str, count: int, limit: str = "") -> str:
    """Add a sentence to a panel's hint if its chart shows only some of the `count` rows."""
    if count <= MAX_CHART_ROWS:
        return hint
    limit = limit or _("The chart shows the %(most)s with most images, and the table shows all.")
    return f"{hint} {limit % {'most': MAX_CHART_ROWS}}"
