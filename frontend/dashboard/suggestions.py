"""The dashboard's panel that compares work with and without model suggestions."""

from django.utils.translation import gettext as _

from adjudication.stats.assistance import ASSISTED, CONTROL, OTHER, Group
from adjudication.stats.overview import Overview
from frontend.dashboard.panel import Panel, Row, figure_headings, figure_values


def titled_groups(overview: Overview) -> list[tuple[str, Group]]:
    """Return the groups to show, each with its title. The last one only if it has answers."""
    titles = {
        ASSISTED: _("With a suggestion"),
        CONTROL: _("Without: the random tenth"),
        OTHER: _("Without: other images"),
    }
    return [
        (titles[group.name], group)
        for group in overview.assistance
        if group.name != OTHER or group.report["items"] or group.seconds["n"]
    ]


def suggestions(overview: Overview) -> Panel:
    rows = []
    for title, (_name, report, seconds) in titled_groups(overview):
        figures = report["agreement_interval"], report["kappa"], seconds
        values = [value for figure in figures for value in figure_values(figure)]
        rows.append(Row("", [title, report["items"], *values]))
    titles = _("Agreement"), "κ", _("Seconds an image")
    return Panel(
        "suggestions",
        _("Do suggestions help?"),
        _(
            "The random tenth is the fair comparison. Times are medians, and with a suggestion "
            "only the assisted annotator’s count. Intervals are 95%."
        ),
        [_("Group"), _("Images"), *(text for title in titles for text in figure_headings(title))],
        rows,
    )
