"""The Study pages for the funnel, balance, quality and rights."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from adjudication.releasable import Hold, held_items
from adjudication.stats.freshness import get_figures, request_refresh
from annotation.access import Access
from annotation.images.rights import count_licences
from annotation.models import Batch, Item, Role
from frontend.common.actions import ActionForm, apply_posted_action
from frontend.common.display import ProjectDisplay
from frontend.common.job_status import redirect_when_done
from frontend.common.views import errors_as_message, lead_results_view, project_view
from frontend.study.forms import DrawSample, DrawSpotChecks, OptionalSteps, PracticePlan, SetTarget
from study import bulk, entry_test, practice
from study.balance import target_progress
from study.checks import spot_check_of
from study.models import Practice
from study.oracle import count_checked
from study.summary import count_rejections, funnel_of
from twinread.rights import is_known

MAX_ROWS_SHOWN = 100


@require_http_methods(["GET", "POST"])
@lead_results_view
def funnel(request: HttpRequest, access: Access) -> HttpResponse:
    project, reasons = access.project, dict(Item.Rejection.choices)
    actions = [OptionalSteps(request, project)]
    if done := apply_posted_action(request, actions):
        return done
    checked = count_checked(project)
    context = {
        "funnel": funnel_of(project),
        "latest": project.releases.frozen().first(),
        "rejections": [
            (reasons.get(reason, _("Other")), images)
            for reason, images in count_rejections(project).most_common()
        ],
        "oracle": {"checked": checked[True], "total": checked.total()},
    }
    return _render_page(request, "funnel", actions, context)


@require_http_methods(["GET", "POST"])
@lead_results_view
def balance(request: HttpRequest, access: Access) -> HttpResponse:
    project, display = access.project, ProjectDisplay(access.project)
    actions = [SetTarget(request, project), DrawSample(request, project)]
    if done := apply_posted_action(request, actions):
        return done
    figures, is_current = get_figures(project)
    waiting = Q(items__state__in=[Item.State.CANDIDATE, *Item.UNFINISHED], items__excluded=False)
    context = {
        "targets": [
            (display.target_title(row.target.terms), display.target_url(row.target.terms), row)
            for row in target_progress(project, figures)
        ],
        "batches": project.batches.annotate(
            size=Count("items"), waiting=Count("items", filter=waiting)
        ).order_by("name"),
        "as_of": figures and figures.stamp.time,
        "job": None if is_current or not project.targets.exists() else request_refresh(project),
        "priorities": Batch.Turn.choices,
        "selections": [
            (selection, sum(target["got"] < target["wanted"] for target in selection.targets))
            for selection in project.selections.annotate(size=Count("items")).order_by("-pk")
        ],
    }
    return _render_page(request, "balance", actions, context)


@require_POST
@project_view(Role.LEAD)
def set_priority(request: HttpRequest, access: Access, batch_id: int) -> HttpResponse:
    batch = get_object_or_404(access.project.batches, pk=batch_id)
    if (priority := request.POST.get("turn", "")) not in Batch.Turn.values:
        raise BadRequest
    outcome = bulk.change_turn(batch, Batch.Turn(priority), access.user)
    return redirect_when_done(
        request, outcome, reverse("study-balance", args=[access.project.slug])
    )


@require_http_methods(["GET", "POST"])
@lead_results_view
def quality(request: HttpRequest, access: Access) -> HttpResponse:
    project = access.project
    actions = [PracticePlan(request, project), DrawSpotChecks(request, project)]
    if done := apply_posted_action(request, actions):
        return done
    images = Practice.objects.filter(item__project=project).select_related("item")
    context = {
        "spot_check": spot_check_of(project),
        "sent_back": held_items(project).filter(status=Hold.SENT_BACK).count(),
        "records": entry_test.records_of(project),
        "practice": images.annotate(
            tried=Count("attempts"), right=Count("attempts", filter=Q(attempts__right=True))
        ).order_by("use", "pk"),
    }
    return _render_page(request, "quality", actions, context)


@require_POST
@project_view(Role.LEAD)
def admit(request: HttpRequest, access: Access, user_id: int) -> HttpResponse:
    user = get_object_or_404(access.project.memberships, user__pk=user_id).user
    entry_test.admit(access.project, user.pk)
    messages.success(request, _("%s may annotate now.") % user)
    return redirect("study-quality", access.project.slug)


@require_POST
@project_view(Role.LEAD)
def retire(request: HttpRequest, access: Access, key: str) -> HttpResponse:
    practice.retire(get_object_or_404(Practice, item__project=access.project, item__key=key))
    return redirect("study-quality", access.project.slug)


@require_POST
@project_view(Role.LEAD)
def correct(request: HttpRequest, access: Access, key: str) -> HttpResponse:
    """Open the workspace in which the lead corrects a practice image's known answer."""
    practice_image = get_object_or_404(Practice, item__project=access.project, item__key=key)
    with errors_as_message(request):
        practice.correct(practice_image, access.user)
        return redirect(practice.Known.name, access.project.slug)
    return redirect("study-quality", access.project.slug)


@require_safe
@project_view(Role.LEAD)
def rights(request: HttpRequest, access: Access) -> HttpResponse:
    project, licences = access.project, count_licences(access.project)
    known = [(name, images) for name, images in licences.most_common() if is_known(name)]
    context = {
        "licences": known[:MAX_ROWS_SHOWN],
        "unknown": licences.total() - sum(images for _name, images in known),
        "withheld": project.items.filter(redistributable=False).count(),
        "erasures": project.erasures.select_related("author").order_by("-pk")[:MAX_ROWS_SHOWN],
    }
    return _render_page(request, "rights", [], context)


def _render_page(
    request: HttpRequest, name: str, actions: Sequence[ActionForm], context: dict[str, Any]
) -> HttpResponse:
    forms = {action.name: action for action in actions}
    return TemplateResponse(request, f"frontend/study/{name}.html", context | {"actions": forms})
