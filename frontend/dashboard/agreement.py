"""The panels that say whether the labels are good."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from django.utils.translation import gettext as _

from adjudication.stats.overview import Overview, Period, proportion
from adjudication.stats.trends import Report
from annotation.messages import translated
from frontend.common.display import SHARES, Wording, in_words, language_title, number, short_date
from frontend.dashboard import charts
from frontend.dashboard.panel import HALF, WHOLE, Panel, Row, figure_heads, figure_values
from study.selections import Outcome
from twinread.figures import agreement_figures

MOST_IN_MATRIX = 24
_MOST_IN_HALF = 9


class Tile(NamedTuple):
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
    def __init__(self, wording: Wording, overview: Overview) -> None:
        self._words, self._overview, self._report = wording, overview, overview.report
        kind = wording.project.kind
        self._titles = {f.key: translated(f.title) for f in agreement_figures(kind, self._report)}
        # κ does not say how well corrections or boxes match, so the kind's figure is beside it.
        ranked = ["kappa", *list(kind.ratios)[:1], "agreement_interval"]
        self._main = [key for key in ranked if self._report[key]["value"] is not None]

    def tiles(self) -> list[Tile]:
        return [
            Tile(
                self._titles[key],
                self._report[key],
                is_share=key in SHARES,
                is_main=key in self._main,
                url=self._words.images(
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
            _Group(_name_of(p), p.report, self._words.images(since=p.start, until=p.end))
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
            partial(charts.trend, series, estimates),
            "" if periods[1:] else _("A trend appears once answers span more than one hour."),
        )

    def by_round(self) -> Panel:
        groups = []
        for round, report, before in self._overview.rounds:
            url = self._words.images(round=round)
            earlier = self._words.images(round=round, counted=1)
            groups.append(_Group(_("Before round %(round)s") % {"round": round}, before, earlier))
            groups.append(_Group(_("Round %(round)s") % {"round": round}, report, url))
        return self._side_by_side(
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
                self._words.images(guideline=version),
            )
            for version, report in self._overview.guidelines.items()
        ]
        return self._side_by_side(
            "by-guidelines",
            _("Agreement by version of the guidelines"),
            _("An image counts under the version that the earlier of its two answers had."),
            _("Guidelines"),
            groups,
        )

    def by_language(self) -> Panel:
        groups = [
            _Group(
                language_title(tag), report, self._words.images(language=tag, outcome="compared")
            )
            for tag, report in self._report["by_language"].items()
        ]
        return self._side_by_side(
            "by-language",
            _("Agreement by language"),
            _("Lines are intervals (95%), and n counts images."),
            _("Language"),
            groups,
        )

    def by_label(self) -> Panel:
        used = {label: found for label, found in self._report["by_label"].items() if found["used"]}
        keys = ["kappa", "alpha", "ac1", "pabak"]
        rows, estimates = [], []
        for label in sorted(used, key=lambda label: used[label]["kappa"]["value"] or 0):
            found, name = used[label], self._words.rating(label)
            url, things = self._words.images(rating=label), found["both"] + found["one"]
            values = [value for key in keys for value in figure_values(found[key])]
            rows.append(Row(url, [name, found["both"], found["one"], *values]))
            words = f"{name}: {in_words('κ', found['kappa'])}"
            size = f"{found['both']:,} / {things:,}"
            estimates.append(charts.Estimates(name, [found["kappa"]], size, words, url))
        titles = self._titles | {"kappa": "κ"}
        heads = [head for key in keys for head in figure_heads(titles[key])]
        hint = _(
            "Weakest first. On the right: how often both gave it, of the times that either did."
        )
        return Panel(
            "by-label",
            _("κ by label"),
            with_limit(
                hint, len(used), _("The chart shows the %(most)s weakest, and the table shows all.")
            ),
            [_("Label"), _("Given by both"), _("Given by one"), *heads],
            rows,
            partial(charts.intervals, ["κ"], estimates[:MOST_IN_MATRIX]),
            "" if rows else self._no_labels(),
        )

    def by_pair(self) -> Panel:
        has_kappa = "kappa" in self._main
        title = self._titles["kappa" if has_kappa else "agreement_interval"]
        busiest = sorted(self._overview.annotators, key=lambda one: -one.report["items"])
        names = sorted(one.name for one in busiest[:MOST_IN_MATRIX] if one.report["items"])
        rows, cells = [], {}
        for pair in self._report["by_pair"]:
            a, b = pair["annotators"]
            url = self._words.images(annotator=a, partner=b)
            agreement = proportion(pair["agreed"], pair["items"])
            rows.append(Row(url, [a, b, *figure_values(agreement), *figure_values(pair["kappa"])]))
            if a in names and b in names:
                figure = pair["kappa"] if has_kappa else agreement
                shade = max(figure["value"] or 0, 0) ** 3
                words = f"{a}, {b}: {in_words(title, figure)}"
                cell = charts.Amount("", shade, number(figure["value"]), words, url)
                cells[names.index(a), names.index(b)] = cells[names.index(b), names.index(a)] = cell
        hint = _("%(figure)s of each two, on the images that they shared.") % {"figure": title}
        return Panel(
            "by-pair",
            _("Annotator by annotator"),
            with_limit(hint, len(busiest)),
            [
                *(_("Annotator"), _("Partner")),
                *figure_heads(self._titles["agreement_interval"]),
                *figure_heads(self._titles["kappa"]),
            ],
            rows,
            partial(charts.matrix, names, names, cells),
            width=WHOLE if len(names) > _MOST_IN_HALF else HALF,
        )

    def confusion(self) -> Panel:
        categories = [category or "" for category in self._report["confusion"]["categories"]]
        counts = self._report["confusion"]["counts"]
        used = [place for place, row in enumerate(counts) if any(row)]
        shown = sorted(sorted(used, key=lambda place: -sum(counts[place]))[:MOST_IN_MATRIX])
        names = [self._words.rating(category) for category in categories]
        rows, cells = [], {}
        for i in used:
            for j in filter(counts[i].__getitem__, used):
                url, count = self._words.images(cell=[categories[i], categories[j]]), counts[i][j]
                rows.append(Row(url, [names[i], names[j], count]))
                if i in shown and j in shown:
                    words = f"{names[i]} × {names[j]}: {count:,}"
                    cell = charts.Amount("", count**0.5, f"{count:,}", words, url)
                    cells[shown.index(i), shown.index(j)] = cell
        heads = [names[place] for place in shown]
        hint = _("How often one person gave the row and the other the column. It is symmetric.")
        return Panel(
            "confusion",
            _("Confusion matrix"),
            with_limit(hint, len(used)),
            [_("One gave"), _("The other gave"), _("Times")],
            rows,
            partial(charts.matrix, heads, heads, cells),
            "" if any(categories[place] for place in used) else self._no_labels(),
            width=WHOLE if len(shown) > _MOST_IN_HALF else HALF,
        )

    def _side_by_side(
        self, name: str, title: str, hint: str, head: str, groups: Sequence[_Group]
    ) -> Panel:
        chart = partial(charts.intervals, *self._estimates(groups, self._main[:2]))
        return Panel(name, title, hint, *self._table(head, groups), chart)

    def _estimates(
        self, groups: Iterable[_Group], keys: Sequence[str]
    ) -> tuple[list[str], list[charts.Estimates]]:
        return [self._titles[key] for key in keys], [
            charts.Estimates(
                name,
                [report[key] for key in keys],
                f"n = {report['items']:,}",
                f"{name}: " + "; ".join(in_words(self._titles[key], report[key]) for key in keys),
                url,
            )
            for name, report, url in groups
        ]

    def _table(self, head: str, groups: Iterable[_Group]) -> tuple[list[str], list[Row]]:
        heads = [head for key in self._main for head in figure_heads(self._titles[key])]
        return [head, _("Images"), *heads], [
            Row(
                url,
                [name, report["items"], *(v for k in self._main for v in figure_values(report[k]))],
            )
            for name, report, url in groups
        ]

    @staticmethod
    def _no_labels() -> str:
        return _("This appears once two people have labelled the same thing.")


def _name_of(period: Period) -> str:
    day = short_date(period.start)
    return f"{day} {period.start:%H:%M}" if period.end - period.start < timedelta(days=1) else day


def with_limit(hint: str, count: int, limit: str = "") -> str:
    """Add to a panel's hint that its chart is cut short, if it is."""
    if count <= MOST_IN_MATRIX:
        return hint
    limit = limit or _("The chart shows the %(most)s with most images, and the table shows all.")
    return f"{hint} {limit % {'most': MOST_IN_MATRIX}}"
