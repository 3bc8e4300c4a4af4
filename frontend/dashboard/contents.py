"""The panels that say what disputes and gold are made of."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from adjudication.stats.overview import Overview
from adjudication.stats.tallies import Occurrences
from frontend.common.display import Wording, language_title
from frontend.dashboard import charts
from frontend.dashboard.agreement import MOST_IN_MATRIX, with_limit
from frontend.dashboard.panel import HALF, WHOLE, Panel, Row
from study.balance import Standing
from study.selections import Outcome

_MOST_BAR_COLUMNS = 3


def causes(words: Wording, overview: Overview) -> Panel:
    return _differences(
        "causes",
        _("Causes of disputes"),
        _("One difference can have several causes."),
        _("Cause"),
        overview.causes,
        lambda cause: (words.causes[cause], words.images(cause=cause)),
        _("No two answers have differed so far."),
    )


def dropped_by_cause(words: Wording, overview: Overview) -> Panel:
    return _differences(
        "dropped-by-cause",
        _("Dropped, by cause"),
        _("Differences that were dropped in all: %(count)s.")
        % {"count": f"{overview.losses.differences:,}"},
        _("Cause"),
        overview.losses.by_cause,
        lambda cause: (words.causes[cause], words.images(outcome=Outcome.DROPPED, cause=cause)),
        _("No two answers have differed so far."),
    )


def dropped_by_label(words: Wording, overview: Overview) -> Panel:
    return _differences(
        "dropped-by-label",
        _("Dropped, by label"),
        _("A label that is often dropped is rarer in a release than in your images."),
        _("Label"),
        overview.losses.by_label,
        lambda label: (words.label(label), words.images(outcome=Outcome.DROPPED, at_stake=label)),
        _("Nothing with a label has been dropped."),
    )


def gold_labels(words: Wording, overview: Overview) -> Panel:
    by_label, by_language = Counter[str](), Counter[str]()
    for (label, tag), found in overview.gold_labels.items():
        by_label[label] += found.times
        by_language[tag] += found.times
    labels = {label: n for n, (label, _times) in enumerate(by_label.most_common(MOST_IN_MATRIX))}
    tags = sorted(by_language)
    rows, cells = [], {}
    for (label, tag), found in overview.gold_labels.items():
        names, url = (
            [words.label(label), language_title(tag)],
            words.images(label=label, language=tag),
        )
        rows.append(Row(url, [*names, *found]))
        if label in labels:
            cells[labels[label], tags.index(tag)] = charts.Amount(
                "", found.times, f"{found.times:,}", f"{', '.join(names)}: {_count(found)}", url
            )
    chart = charts.matrix if len(tags) > _MOST_BAR_COLUMNS else charts.bars
    are_types = words.project.kind.relabelable
    return Panel(
        "gold-labels",
        _("Error types by language") if are_types else _("Labels by language"),
        with_limit(_("In the gold, as a release would hold it now."), len(by_label)),
        [_("Label"), _("Language"), _("Times"), _("Images")],
        rows,
        partial(chart, [*map(words.label, labels)], [*map(language_title, tags)], cells),
        "" if rows else _("This appears once some gold has a label."),
        width=WHOLE if len(tags) > _MOST_BAR_COLUMNS else HALF,
    )


def shortfall(words: Wording, standings: Sequence[Standing]) -> Panel:
    rows, cells = [], {}
    for place, one in enumerate(sorted(standings, key=lambda one: -one.short)):
        name, url = words.target(one.target.terms), words.images_for(one.target.terms)
        rows.append(Row(url, [name, one.target.wanted, one.gold, one.short, one.coming]))
        text = _("%(short)s short of %(wanted)s") if one.short else _("%(wanted)s: met")
        text %= {"short": f"{one.short:,}", "wanted": f"{one.target.wanted:,}"}
        cells[place, 0] = charts.Amount(name, one.short, text, f"{name}: {text}", url)
    return Panel(
        "shortfall",
        _("Shortfall"),
        _("Gold images that each target still lacks."),
        [_("Target"), _("Wanted"), _("Gold"), _("Short"), _("Likely to come")],
        rows,
        partial(charts.bars, [cell.name for cell in cells.values()], [], cells),
    )


def _differences(
    name: str,
    title: str,
    hint: str,
    head: str,
    tallied: Mapping[str, Occurrences],
    title_and_url: Callable[[str], tuple[str, str]],
    why_empty: str,
) -> Panel:
    rows, cells = [], {}
    for place, (key, found) in enumerate(tallied.items()):
        (what, url), count = title_and_url(key), _count(found)
        rows.append(Row(url, [what, *found]))
        if place < MOST_IN_MATRIX:
            cells[place, 0] = charts.Amount(what, found.times, count, f"{what}: {count}", url)
    draw = partial(charts.bars, [cell.name for cell in cells.values()], [], cells)
    heads = [head, _("Differences"), _("Images")]
    return Panel(
        name, title, with_limit(hint, len(rows)), heads, rows, draw, "" if rows else why_empty
    )


def _count(found: Occurrences) -> str:
    text = ngettext(
        "%(times)s, in %(images)s image", "%(times)s, in %(images)s images", found.images
    )
    return text % {"times": f"{found.times:,}", "images": f"{found.images:,}"}
