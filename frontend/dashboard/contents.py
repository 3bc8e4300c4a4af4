"""The dashboard's panels about causes of disputes, labels in the gold, and targets."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from adjudication.stats.overview import Overview
from adjudication.stats.tallies import Occurrences
from frontend.common.display import ProjectDisplay, language_title
from frontend.dashboard import charts
from frontend.dashboard.agreement import MAX_CHART_ROWS, add_limit_note
from frontend.dashboard.panel import FULL_WIDTH, HALF_WIDTH, Panel, Row
from study.balance import TargetProgress
from study.selections import Outcome

_MAX_BAR_COLUMNS = 3


def causes(display: ProjectDisplay, overview: Overview) -> Panel:
    return _build_differences_panel(
        "causes",
        _("Causes of disputes"),
        _("One difference can have several causes."),
        _("Cause"),
        overview.causes,
        lambda cause: (display.causes[cause], display.images_url(cause=cause)),
        _("No two answers have differed so far."),
    )


def dropped_by_cause(display: ProjectDisplay, overview: Overview) -> Panel:
    return _build_differences_panel(
        "dropped-by-cause",
        _("Dropped, by cause"),
        _("Differences that were dropped in all: %(count)s.")
        % {"count": f"{overview.losses.differences:,}"},
        _("Cause"),
        overview.losses.by_cause,
        lambda cause: (
            display.causes[cause],
            display.images_url(outcome=Outcome.DROPPED, cause=cause),
        ),
        _("No two answers have differed so far."),
    )


def dropped_by_label(display: ProjectDisplay, overview: Overview) -> Panel:
    return _build_differences_panel(
        "dropped-by-label",
        _("Dropped, by label"),
        _("A label that is often dropped is rarer in a release than in your images."),
        _("Label"),
        overview.losses.by_label,
        lambda label: (
            display.label_title(label),
            display.images_url(outcome=Outcome.DROPPED, at_stake=label),
        ),
        _("Nothing with a label has been dropped."),
    )


def gold_labels(display: ProjectDisplay, overview: Overview) -> Panel:
    by_label, by_language = Counter[str](), Counter[str]()
    for (label, tag), occurrences in overview.gold_labels.items():
        by_label[label] += occurrences.times
        by_language[tag] += occurrences.times
    labels = {label: n for n, (label, _times) in enumerate(by_label.most_common(MAX_CHART_ROWS))}
    tags = sorted(by_language)
    rows, cells = [], {}
    for (label, tag), occurrences in overview.gold_labels.items():
        names, url = (
            [display.label_title(label), language_title(tag)],
            display.images_url(label=label, language=tag),
        )
        rows.append(Row(url, [*names, *occurrences]))
        if label in labels:
            cells[labels[label], tags.index(tag)] = charts.Amount(
                "",
                occurrences.times,
                f"{occurrences.times:,}",
                f"{', '.join(names)}: {_format_occurrences(occurrences)}",
                url,
            )
    chart = charts.draw_matrix if len(tags) > _MAX_BAR_COLUMNS else charts.draw_bars
    are_types = display.project.kind.relabelable
    return Panel(
        "gold-labels",
        _("Error types by language") if are_types else _("Labels by language"),
        add_limit_note(_("In the gold, as a release would hold it now."), len(by_label)),
        [_("Label"), _("Language"), _("Times"), _("Images")],
        rows,
        partial(chart, [*map(display.label_title, labels)], [*map(language_title, tags)], cells),
        "" if rows else _("This appears once some gold has a label."),
        width=FULL_WIDTH if len(tags) > _MAX_BAR_COLUMNS else HALF_WIDTH,
    )


def shortfall(display: ProjectDisplay, target_progress: Sequence[TargetProgress]) -> Panel:
    rows, cells = [], {}
    for index, row in enumerate(sorted(target_progress, key=lambda row: -row.short)):
        name, url = display.target_title(row.target.terms), display.target_url(row.target.terms)
        rows.append(Row(url, [name, row.target.wanted, row.gold, row.short, row.coming]))
        text = _("%(short)s short of %(wanted)s") if row.short else _("%(wanted)s: met")
        text %= {"short": f"{row.short:,}", "wanted": f"{row.target.wanted:,}"}
        cells[index, 0] = charts.Amount(name, row.short, text, f"{name}: {text}", url)
    return Panel(
        "shortfall",
        _("Shortfall"),
        _("Gold images that each target still lacks."),
        [_("Target"), _("Wanted"), _("Gold"), _("Short"), _("Likely to come")],
        rows,
        partial(charts.draw_bars, [cell.name for cell in cells.values()], [], cells),
    )


def _build_differences_panel(
    name: str,
    title: str,
    hint: str,
    heading: str,
    tallied: Mapping[str, Occurrences],
    title_and_url: Callable[[str], tuple[str, str]],
    empty_message: str,
) -> Panel:
    rows, cells = [], {}
    for index, (key, occurrences) in enumerate(tallied.items()):
        (what, url), count = title_and_url(key), _format_occurrences(occurrences)
        rows.append(Row(url, [what, *occurrences]))
        if index < MAX_CHART_ROWS:
            cells[index, 0] = charts.Amount(what, occurrences.times, count, f"{what}: {count}", url)
    draw = partial(charts.draw_bars, [cell.name for cell in cells.values()], [], cells)
    headings = [heading, _("Differences"), _("Images")]
    return Panel(
        name,
        title,
        add_limit_note(hint, len(rows)),
        headings,
        rows,
        draw,
        "" if rows else empty_message,
    )


def _format_occurrences(occurrences: Occurrences) -> str:
    text = ngettext(
        "%(times)s, in %(images)s image", "%(times)s, in %(images)s images", occurrences.images
    )
    return text % {"times": f"{occurrences.times:,}", "images": f"{occurrences.images:,}"}
