"""The dashboard's panels about progress, pace and annotators."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta
from functools import partial

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from adjudication.disputes import Adjudicate
from adjudication.releasable import Hold
from adjudication.stats.overview import Overview
from adjudication.stats.progress import Workload, expected_finish
from annotation.messages import translated
from annotation.models import Item
from annotation.stages.annotate import Annotate
from annotation.stages.base import STAGES
from frontend.common.display import STATE_TITLES, ProjectDisplay, format_short_date
from frontend.dashboard import charts
from frontend.dashboard.panel import Panel, Row, figure_headings, figure_values

DAYS_SHOWN = 14
_COLOURS = {
    Item.State.GOLD: "good",
    Hold.SENT_BACK: "b",
    Hold.FLAGGED: "bad",
    Item.State.DISPUTED: "b",
    Item.State.STARTED: "accent",
    Item.State.NEW: "line",
    Item.State.CANDIDATE: "sunken",
    Item.State.PRACTICE: "text",
    Item.State.DROPPED: "bad",
    Item.State.REJECTED: "edge",
    Hold.EXCLUDED: "muted",
}
_ALWAYS_SHOWN = (Item.State.GOLD, Item.State.STARTED, Item.State.NEW)


def progress(display: ProjectDisplay, states: Counter[str]) -> Panel:
    parts = []
    for state, colour in _COLOURS.items():
        name, n, url = str(STATE_TITLES[state]), states[state], display.images_url(state=state)
        if n or state in _ALWAYS_SHOWN:
            parts.append((colour, charts.Amount(name, n, f"{n:,}", f"{name}: {n:,}", url)))
    rows = [Row(part.url, [part.name, part.value]) for _colour, part in parts]
    headings = [_("State"), _("Images")]
    return Panel(
        "progress", _("Progress"), "", headings, rows, partial(charts.draw_stacked_bar, parts)
    )


def stages(loads: Sequence[Workload], today: date) -> Panel:
    """Build the table of answers by stage. It includes forecasts, so its rows have no links."""
    rows = []
    for load in loads:
        finish = expected_finish([load], today) if load.left else None
        title = str(STAGES[load.stage].title)
        rows.append(Row("", [title, load.done, load.left, load.per_day, finish]))
    return Panel(
        "stages",
        _("Answers by stage"),
        _("Decisions left include the disputes to expect from images that are not compared yet."),
        [_("Stage"), _("Done"), _("Left"), _("Per day"), _("Finish")],
        rows,
    )


def pace(display: ProjectDisplay, overview: Overview) -> Panel:
    today, daily = timezone.localdate(overview.made_at), overview.effort.daily
    rows, days = [], []
    for ago in reversed(range(DAYS_SHOWN)):
        day = today - timedelta(ago)
        name, n, url = (
            format_short_date(day),
            daily[Annotate.name][day],
            display.images_url(day=day),
        )
        images = overview.effort.images_by_day[day]
        rows.append(Row(url, [day, n, daily[Adjudicate.name][day], images]))
        count = ngettext(
            "%(times)s, in %(images)s image", "%(times)s, in %(images)s images", images
        )
        count %= {"times": f"{n:,}", "images": f"{images:,}"}
        text = f"{n:,}" if n < 10_000 else f"{n / 1000:.0f}k"
        days.append(charts.Amount(name, n, text, f"{name}: {count}", url))
    return Panel(
        "pace",
        _("Answers a day"),
        _("Imported answers are left out."),
        [_("Day"), _("Answers"), _("Decisions"), _("Images")],
        rows,
        partial(charts.draw_columns, days),
        "" if any(day.value for day in days) else _("Nobody has annotated in the last two weeks."),
    )


def annotators(display: ProjectDisplay, overview: Overview) -> Panel:
    return Panel(
        "annotators",
        _("Annotators"),
        _("Agreement and κ are of the images that each shared with anybody. Time is the median."),
        [
            *(_("Annotator"), _("Answers"), _("Seconds an image")),
            *figure_headings(_("Agreement")),
            *figure_headings(translated(display.project.kind.kappa_title)),
            *figure_headings(_("Adjudicator sided with them")),
            _("Images"),
        ],
        [
            Row(
                display.images_url(annotator=name),
                [
                    *(name, volume.answers, volume.seconds),
                    *figure_values(report["agreement_interval"]),
                    *figure_values(report["kappa"]),
                    *figure_values(upheld),
                    volume.images,
                ],
            )
            for name, volume, report, upheld in overview.annotators
        ],
    )
