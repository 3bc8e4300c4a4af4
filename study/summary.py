"""The summary of a study that its page and its releases show."""

from collections import Counter
from typing import Any

from django.db.models import Count

from adjudication.models import Gold, Recheck
from adjudication.rechecks import findings
from adjudication.stats.agreement import Report
from adjudication.stats.trends import later_rounds
from annotation.models import Item, Project
from study import pilots
from study.checks import spot_check_of


def funnel_of(project: Project) -> dict[str, int]:
    """Count the images at each step from import to gold, including excluded ones."""
    states = Counter(dict(project.items.values_list("state").annotate(Count("pk"))))
    golds = Gold.objects.current().filter(item__project=project)
    decided = Counter(dict(golds.values_list("decided_by").annotate(Count("pk"))))
    return {
        "collected": states.total() + project.erasures.filter(whole=True).count(),
        "kept": states.total() - states[Item.State.CANDIDATE] - states[Item.State.REJECTED],
        "agreed": decided[Gold.DecidedBy.AGREEMENT],
        "adjudicated": decided[Gold.DecidedBy.ADJUDICATION],
        "imported": decided[Gold.DecidedBy.IMPORTED],
        "dropped": states[Item.State.DROPPED],
    }


def count_rejections(project: Project) -> Counter[str]:
    """Count the rejected images that are not excluded, by reason. A typed reason counts as none."""
    items = project.items.filter(state=Item.State.REJECTED, excluded=False)
    rejected = items.values_list("rejected_for")
    counts = Counter[str]()
    for reason, images in rejected.annotate(Count("pk")):
        counts[reason if reason in Item.Rejection.values else ""] += images
    return counts


def study_facts(project: Project, first_round: Report) -> dict[str, Any]:
    """Return what a release says about pilots, rounds and checks of gold. It names nobody."""
    repeats = {repeat.round: repeat.report for repeat in later_rounds(project)}
    spot_check = spot_check_of(project)
    return {
        "pilots": [
            {
                "pilot": pilot.number,
                "guideline_version": pilot.guideline_version,
                "images": pilot.subjects.count(),
                "annotators": pilots.count_annotators(pilot),
                "alpha": pilots.report_of(pilot)["alpha"],
            }
            for pilot in project.pilots.all()
        ],
        "rounds": [
            {"round": 1, **_figures(first_round)},
            *(
                {"round": r.number, "guideline_version": r.guideline_version}
                | _figures(repeats[r.number])
                for r in project.rounds.filter(number__in=repeats)
            ),
        ],
        "spot_check": spot_check if spot_check["checked"] else None,
        "second_look": _second_looks(project),
    }


def _second_looks(project: Project) -> dict[str, dict[str, int]]:
    """Return how many images were checked and changed, for each reason other than a spot check."""
    reasons = [reason for reason in Recheck.Reason if reason != Recheck.Reason.SPOT]
    return {
        reason.value: {"checked": found.decided, "changed": found.changed}
        for reason in reasons
        if (found := findings(project, reason)).decided
    }


def _figures(report: Report) -> dict[str, Any]:
    return {"images": report["items"], "agreement": report["agreement"], "kappa": report["kappa"]}
