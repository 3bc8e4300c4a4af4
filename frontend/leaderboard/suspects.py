"""The Suspect labels page: images on which several models contradict the gold."""

from typing import NamedTuple

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from adjudication import rechecks
from adjudication.models import Recheck
from adjudication.stats.overview import proportion
from annotation.access import RELEASE_READERS, Access
from annotation.db.chunks import chunks_of
from annotation.models import Project, Role
from evaluation.models import Run
from evaluation.preparation import prepare_page
from evaluation.suspects import FEWEST_MODELS, Suspect, runs_by_model, start_sending, suspects_of
from exports.hidden_images import hidden_among
from exports.models import Release
from frontend.common.job_status import redirect_when_done
from frontend.common.preparing import wait_for
from frontend.common.views import get_release_or_404, project_view
from frontend.leaderboard.cases import ShownCase, build_cases_with_own_run
from frontend.leaderboard.forms import SuspectsForm
from frontend.leaderboard.names import ReleaseNames

PAGE_SIZE = 12


class ShownObjection(NamedTuple):
    omission: bool
    parts: list[str]
    models: list[str]


class Row(NamedTuple):
    case: ShownCase
    objections: list[ShownObjection]
    backers: list[str]
    recheck: Recheck | None


@require_http_methods(["GET", "POST"])
@project_view(*RELEASE_READERS)
def page(request: HttpRequest, access: Access, version: str) -> HttpResponse:
    project = access.project
    release = get_release_or_404(access, version)
    form = SuspectsForm({"fewest": request.GET.get("fewest", FEWEST_MODELS)})
    min_models = form.cleaned_data["fewest"] if form.is_valid() else FEWEST_MODELS
    if request.method == "POST":
        access.require(Role.LEAD)
        outcome = start_sending(release, min_models, access.user)
        return redirect_when_done(request, outcome, request.get_full_path())
    if waiting := wait_for(request, prepare_page(release, "suspects", min_models=min_models)):
        return waiting

    suspects = suspects_of(release, min_models)
    shown = Paginator(suspects, PAGE_SIZE).get_page(request.GET.get("page"))
    findings = [rechecks.findings(project, reason) for reason in rechecks.MODEL_REASONS]
    rows = _build_rows(release, list(shown))
    context = {
        "release": release,
        "form": form,
        "models": len(runs_by_model(release)),
        "page": shown,
        "rows": rows,
        "hidden_images": hidden_among(access, [row.case.exhibit.item for row in rows]),
        "unsent": _count_unsent(project, suspects),
        "findings": [
            (title, counts, proportion(counts.changed, counts.decided))
            for title, counts in zip((_("Suspects"), _("Controls")), findings, strict=True)
        ]
        if any(counts.waiting or counts.decided for counts in findings)
        else [],
        "unassignable": len(rechecks.SecondLook().unassignable(project)),
    }
    return TemplateResponse(request, "frontend/leaderboard/suspects.html", context)


def _count_unsent(project: Project, suspects: list[Suspect]) -> int:
    """Count the suspects that the button would send."""
    count = 0
    for keys in chunks_of([suspect.item_id for suspect in suspects]):
        count += rechecks.sendable(project).filter(key__in=keys).count()
        if count >= rechecks.MAX_SUSPECTS:
            return rechecks.MAX_SUSPECTS
    return count


def _build_rows(release: Release, suspects: list[Suspect]) -> list[Row]:
    names = ReleaseNames(release)
    runs = Run.objects.in_bulk(suspect.objections[0].run_id for suspect in suspects)
    cases = build_cases_with_own_run(
        release, {s.case_id: runs[s.objections[0].run_id] for s in suspects}
    )
    items = [case.exhibit.item for case in cases]
    second_looks = Recheck.objects.filter(item__in=items, reason__in=rechecks.MODEL_REASONS)
    rows, by_item = [], {recheck.item_id: recheck for recheck in second_looks}
    for suspect, case in zip(suspects, cases, strict=True):
        objections = [
            ShownObjection(
                objection.omission,
                [part.text or ", ".join(map(names.label, part.labels)) for part in objection.parts],
                sorted(objection.models),
            )
            for objection in suspect.objections
        ]
        recheck = by_item.get(case.exhibit.item.pk)
        rows.append(Row(case, objections, sorted(suspect.backers), recheck))
    return rows
