"""The lead's Study pages, but for rounds."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from adjudication.releasable import Hold, held_items
from adjudication.stats.overview import last_standing
from annotation.access import Access
from annotation.images import batches
from annotation.images.rights import count_licences
from annotation.models import Batch, Item, Role
from frontend.common.actions import Action, act
from frontend.common.display import Wording
from frontend.common.views import errors_shown_above, lead_view, project_view
from frontend.study.forms import DrawSample, DrawSpotChecks, PracticePlan, SetTarget, Steps
from study import entry_test, practice
from study.balance import standings
from study.checks import spot_check_of
from study.models import Practice
from study.oracle import count_checked
from study.summary import count_rejections, funnel_of
from twinread.rights import is_known

MOST_LISTED = 100


@require_http_methods(["GET", "POST"])
@lead_view
def funnel(request: HttpRequest, access: Access) -> HttpResponse:
    project, reasons = access.project, dict(Item.Rejection.choices)
    if act(request, actions := [Steps(request, project)]):
        return redirect(request.path)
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
    return _page(request, "funnel", actions, context)


@require_http_methods(["GET", "POST"])
@lead_view
def balance(request: HttpRequest, access: Access) -> HttpResponse:
    project, words = access.project, Wording(access.project)
    if act(request, actions := [SetTarget(request, project), DrawSample(request, project)]):
        return redirect(request.path)
    _states, overview, is_current = last_standing(project)
    waiting = Q(items__state__in=[Item.State.CANDIDATE, *Item.UNFINISHED], items__excluded=False)
    context = {
        "standings": [
            (words.target(one.target.terms), words.images_for(one.target.terms), one)
            for one in standings(project, overview.profiles if overview else {})
        ],
        "batches": project.batches.annotate(
            size=Count("items"), waiting=Count("items", filter=waiting)
        ).order_by("name"),
        "figures_from": overview.made_at if overview and not is_current else None,
        "turns": Batch.Turn.choices,
        "selections": [
            (selection, sum(target["got"] < target["wanted"] for target in selection.targets))
            for selection in project.selections.annotate(size=Count("items")).order_by("-pk")
        ],
    }
    return _page(request, "balance", actions, context)


@require_POST
@project_view(Role.LEAD)
def set_turn(request: HttpRequest, access: Access, batch_id: int) -> HttpResponse:
    batch = get_object_or_404(access.project.batches, pk=batch_id)
    if (turn := request.POST.get("turn", "")) not in Batch.Turn.values:
        raise BadRequest
    batches.set_turn(batch, Batch.Turn(turn))
    return redirect("study-balance", access.project.slug)


@require_http_methods(["GET", "POST"])
@lead_view
def quality(request: HttpRequest, access: Access) -> HttpResponse:
    project = access.project
    if act(request, actions := [PracticePlan(request, project), DrawSpotChecks(request, project)]):
        return redirect(request.path)
    images = Practice.objects.filter(item__project=project).select_related("item")
    context = {
        "spot_check": spot_check_of(project),
        "sent_back": held_items(project).filter(status=Hold.SENT_BACK).count(),
        "records": entry_test.records_of(project),
        "practice": images.annotate(
            tried=Count("attempts"), right=Count("attempts", filter=Q(attempts__right=True))
        ).order_by("use", "pk"),
    }
    return _page(request, "quality", actions, context)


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
    found = get_object_or_404(Practice, item__project=access.project, item__key=key)
    with errors_shown_above(request):
        practice.correct(found, access.user)
        return redirect(practice.Known.name, access.project.slug)
    return redirect("study-quality", access.project.slug)


@require_safe
@project_view(Role.LEAD)
def rights(request: HttpRequest, access: Access) -> HttpResponse:
    project, licences = access.project, count_licences(access.project)
    known = [(name, images) for name, images in licences.most_common() if is_known(name)]
    context = {
        "licences": known[:MOST_LISTED],
        "unknown": licences.total() - sum(images for _name, images in known),
        "withheld": project.items.filter(redistributable=False).count(),
        "erasures": project.erasures.select_related("author").order_by("-pk")[:MOST_LISTED],
    }
    return _page(request, "rights", [], context)


def _page(
    request: HttpRequest, name: str, actions: Sequence[Action], context: dict[str, Any]
) -> HttpResponse:
    forms = {action.name: action for action in actions}
    return TemplateResponse(request, f"frontend/study/{name}.html", context | {"actions": forms})
