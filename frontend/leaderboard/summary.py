"""The three findings at the top of the leaderboard, and its warnings."""

from collections.abc import Iterator
from typing import NamedTuple

from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotation.messages import translated
from evaluation.models import Run
from frontend.leaderboard.names import metric_column
from frontend.leaderboard.tables import Tables
from twinread.figures import score_figures
from twinread.leaderboard import Cell


class Finding(NamedTuple):
    question: str
    answer: str
    detail: str
    url: str = ""


class Caveat(NamedTuple):
    runs: list[tuple[str, str]]
    """The name and URL of each run that it applies to. Empty if it applies to all."""
    sentence: str


def list_findings(tables: Tables) -> Iterator[Finding]:
    best = tables.ranking.order[0]
    [figure] = score_figures([tables.headline], tables.reports[best])
    cell = Cell(figure.value or 0, figure.low, figure.high)
    detail = f"{metric_column(tables.headline)} {cell.text} ({cell.interval})"
    if figure.value is None:
        detail = _("Its predictions have no text, so only detection is scored.")
    entry = tables.board.entries[best]
    if entry.run.source == Run.Source.UPLOAD:
        detail = f"{_('Self-reported')} · {detail}"
    yield Finding(_("Highest score"), str(entry), detail)
    yield _describe_lead(tables, best)
    yield _describe_weakest_label(tables, best)


def list_caveats(tables: Tables) -> list[Caveat]:
    slug, by_warning = tables.board.release.project.slug, dict[str, list[tuple[str, str]]]()
    for run in tables.ranking.order:
        entry = tables.board.entries[run]
        for warning in tables.reports[run]["warnings"]:
            link = str(entry), reverse("run", args=[slug, entry.run.pk])
            by_warning.setdefault(translated(warning), []).append(link)
    run_count = len(tables.reports)
    return [
        Caveat(runs * (len(runs) < run_count), sentence) for sentence, runs in by_warning.items()
    ]


def _describe_lead(tables: Tables, best: int) -> Finding:
    question, others = _("Is its lead real?"), tables.ranking.order[1:]
    if not others:
        return Finding(question, _("Nothing to compare yet"), _("That takes a second run."))
    tied = [other for other in others if not tables.ranking.is_real(best, other)]
    nearest = (tied or others)[0]
    gap = tables.gap(best, nearest)
    detail = _("%(gap)s over %(run)s, %(p)s") % {
        "gap": gap.text,
        "run": tables.board.entries[nearest],
        "p": gap.p_text.replace(" ", "\N{NO-BREAK SPACE}"),
    }
    if not tied:
        return Finding(question, _("Yes, over every other run"), detail, gap.url)
    ties = ngettext("Tied with %(count)s run.", "Tied with %(count)s runs.", len(tied))
    detail = f"{ties % {'count': len(tied)}} {detail}"
    return Finding(question, _("Too close to call"), detail, gap.url)


def _describe_weakest_label(tables: Tables, best: int) -> Finding:
    """Describe the label with the lowest upper bound, which is seldom a rare label by chance."""
    question, report = _("Where does it fail?"), tables.reports[best]
    figures = {
        label: score_figures([tables.label_headline], scores)[0]
        for label, scores in report["by_label"].items()
    }
    if not (
        imperfect := [label for label, figure in figures.items() if figure.value not in (1, None)]
    ):
        detail = _("No label stands out.") if figures else _("This release has no labels.")
        return Finding(question, _("See its mistakes"), detail, tables.mistakes_url(best))
    figure = figures[label := min(imperfect, key=lambda label: figures[label].high or 0)]
    cell = Cell(figure.value or 0, figure.low, figure.high)
    detail = (
        f"{metric_column(tables.label_headline)} {cell.text} ({cell.interval}), n = {figure.n:,}"
    )
    url = tables.mistakes_url(best, label=label)
    return Finding(question, tables.names.label(label), detail, url)
