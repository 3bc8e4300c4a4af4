"""The leaderboard's three answers in words, and its reasons for doubt."""

from collections.abc import Iterator
from typing import NamedTuple

from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotation.messages import translated
from frontend.leaderboard.names import column_of
from frontend.leaderboard.tables import Tables
from twinread.figures import score_figures
from twinread.leaderboard import Cell


class Verdict(NamedTuple):
    question: str
    answer: str
    detail: str
    url: str = ""


class Caveat(NamedTuple):
    runs: list[tuple[str, str]]
    """The name and address of each run that it is true of, or none where that is all of them."""
    sentence: str


def verdicts(tables: Tables) -> Iterator[Verdict]:
    best = tables.ranking.order[0]
    [figure] = score_figures([tables.headline], tables.reports[best])
    cell = Cell(figure.value or 0, figure.low, figure.high)
    detail = f"{column_of(tables.headline)} {cell.text} ({cell.interval})"
    if figure.value is None:
        detail = _("Its predictions have no text, so only detection is scored.")
    yield Verdict(_("Highest score"), str(tables.board.entries[best]), detail)
    yield _lead(tables, best)
    yield _weakness(tables, best)


def caveats(tables: Tables) -> list[Caveat]:
    slug, found = tables.board.release.project.slug, dict[str, list[tuple[str, str]]]()
    for run in tables.ranking.order:
        entry = tables.board.entries[run]
        for warning in tables.reports[run]["warnings"]:
            link = str(entry), reverse("run", args=[slug, entry.run.pk])
            found.setdefault(translated(warning), []).append(link)
    everyone = len(tables.reports)
    return [Caveat(runs * (len(runs) < everyone), sentence) for sentence, runs in found.items()]


def _lead(tables: Tables, best: int) -> Verdict:
    question, others = _("Is its lead real?"), tables.ranking.order[1:]
    if not others:
        return Verdict(question, _("Nothing to compare yet"), _("That takes a second run."))
    tied = [other for other in others if not tables.ranking.is_real(best, other)]
    nearest = (tied or others)[0]
    gap = tables.gap(best, nearest)
    detail = _("%(gap)s over %(run)s, %(p)s") % {
        "gap": gap.text,
        "run": tables.board.entries[nearest],
        "p": gap.p_text.replace(" ", "\N{NO-BREAK SPACE}"),
    }
    if not tied:
        return Verdict(question, _("Yes, over every other run"), detail, gap.url)
    ties = ngettext("Tied with %(count)s run.", "Tied with %(count)s runs.", len(tied))
    detail = f"{ties % {'count': len(tied)}} {detail}"
    return Verdict(question, _("Too close to call"), detail, gap.url)


def _weakness(tables: Tables, best: int) -> Verdict:
    """The label whose interval ends lowest, so that a label with one case seldom wins by luck."""
    question, report = _("Where does it fail?"), tables.reports[best]
    figures = {
        label: score_figures([tables.label_headline], scores)[0]
        for label, scores in report["by_label"].items()
    }
    if not (lost := [label for label, figure in figures.items() if figure.value not in (1, None)]):
        detail = _("No label stands out.") if figures else _("This release has no labels.")
        return Verdict(question, _("See its mistakes"), detail, tables.mistakes_url(best))
    figure = figures[label := min(lost, key=lambda label: figures[label].high or 0)]
    cell = Cell(figure.value or 0, figure.low, figure.high)
    detail = f"{column_of(tables.label_headline)} {cell.text} ({cell.interval}), n = {figure.n:,}"
    url = tables.mistakes_url(best, label=label)
    return Verdict(question, tables.names.label(label), detail, url)
