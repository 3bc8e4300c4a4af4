"""The pages for pilots and fresh rounds."""

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from annotation.access import Access
from annotation.blindness import open_answers, would_lose_work
from annotation.images.visibility import Audience, visible_to
from annotation.messages import translated
from annotation.models import Item, Project, Role
from frontend.common.display import PERCENT_FIGURES, ProjectDisplay
from frontend.common.job_status import redirect_when_done
from frontend.common.layers import build_layer
from frontend.common.views import lead_results_view, project_view
from study import bulk, pilots, rounds

_RULE_TITLES = {
    "min_iou": _("Least overlap"),
    "edge_tolerance": _("Edge tolerance"),
    "text_tolerance": _("Two texts agree when they are"),
}


@require_safe
@lead_results_view
def page(request: HttpRequest, access: Access) -> HttpResponse:
    project, unfinished = access.project, rounds.count_unfinished(access.project)
    images = rounds.count_images(project)
    context = {
        "pilots": pilots.summaries(project),
        "rounds": [(r, images[r.number], unfinished[r.number]) for r in project.rounds.all()],
    }
    return TemplateResponse(request, "frontend/study/rounds.html", context)


@require_POST
@project_view(Role.LEAD)
def stop(request: HttpRequest, access: Access, number: int) -> HttpResponse:
    outcome = bulk.stop_round(get_object_or_404(access.project.rounds, number=number), access.user)
    return redirect_when_done(request, outcome, reverse("study-rounds", args=[access.project.slug]))


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def pilot_detail(request: HttpRequest, access: Access, number: int) -> HttpResponse:
    """Show a pilot's results. A POST closes the pilot."""
    pilot = get_object_or_404(access.project.pilots, number=number)
    if request.method == "POST":
        pilots.close(pilot)
        return redirect(request.path)
    results, ratios = pilots.results_of(pilot), access.project.kind.ratios
    columns = [
        ("alpha", gettext("Krippendorff’s α"), False),
        ("agreement", gettext("Agreement"), True),
    ]
    columns += [
        (key, translated(ratio.title), key in PERCENT_FIGURES) for key, ratio in ratios.items()
    ]
    items = _get_visible_items(access).in_bulk([image.item_id for image in results.images])
    tolerances = dict(Project.TextTolerance.choices)
    context = {
        "pilot": pilot,
        "hidden": len(results.images) - len(items),
        "annotators": pilots.count_annotators(pilot),
        "figures": [(title, results.report[key], share) for key, title, share in columns],
        "trials": [
            (
                _RULE_TITLES[trial.rule],
                tolerances.get(trial.value) or f"{trial.value:g}",
                trial.is_current,
                [(trial.report[key], share) for key, _title, share in columns],
            )
            for trial in results.trials
        ],
        "images": [
            (items[image.item_id], image)
            for image in sorted(results.images, key=lambda i: (i.agreement is None, i.agreement))
            if image.item_id in items
        ],
    }
    return TemplateResponse(request, "frontend/study/pilot.html", context)


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def pilot_image(request: HttpRequest, access: Access, number: int, key: str) -> HttpResponse:
    """Show an image's pilot answers. A lead who could still work on it confirms with a POST."""
    pilot, display = (
        get_object_or_404(access.project.pilots, number=number),
        ProjectDisplay(access.project),
    )
    subject = get_object_or_404(pilot.subjects, item__key=key)
    item = get_object_or_404(_get_visible_items(access), key=key)
    hides_answers = request.method != "POST" and would_lose_work(access, item)
    context = {
        "pilot": pilot,
        "item": item,
        "hides_answers": hides_answers,
        "layers": [
            [build_layer(display, "a", str(answer.assignment.holder), answer.body)]
            for answer in ([] if hides_answers else open_answers(access, item))
            if answer.assignment.subject_id == subject.pk and hasattr(answer, "seat")
        ],
    }
    return TemplateResponse(request, "frontend/study/pilot_image.html", context)


def _get_visible_items(access: Access) -> QuerySet[Item]:
    """Return the images that the team may see, since a lead goes through a pilot with the team."""
    return access.items().filter(visible_to(Audience.TEAM))
