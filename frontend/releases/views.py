"""The Releases page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_http_methods

from adjudication.releasable import releasable_items
from annotation import jobs
from annotation.access import RELEASE_READERS, Access
from annotation.models import Job, Role
from exports.hidden_images import download_refusal
from exports.models import Publication
from exports.releases import FREEZE, start_release
from exports.rights import warnings_about
from exports.rows import LEFT_OUT
from frontend.common.views import errors_on_form, post_data, project_view
from frontend.releases.forms import ReleaseForm
from twinread.converters import FORMATS
from twinread.figures import agreement_figures
from twinread.formats.statements import bibtex, methods


@require_http_methods(["GET", "POST"])
@project_view(*RELEASE_READERS)
def releases(request: HttpRequest, access: Access) -> HttpResponse:
    project, form = access.project, ReleaseForm(post_data(request), access.project)
    if form.is_bound:
        access.require(Role.LEAD)
    if form.is_valid():
        with errors_on_form(form):
            version, selection = form.cleaned_data["version"], form.cleaned_data.get("selection")
            blind = form.cleaned_data["blind_answers"]
            started = start_release(project, version, access.user, selection, blind_answers=blind)
            jobs.send(started.job)
            return redirect("releases", project.slug)
    frozen = list(project.releases.frozen())
    live = Publication.objects.live().filter(release__project=project)
    public = set(live.values_list("release", flat=True))
    cards = [
        {
            "release": release,
            "counts": (counts := release.facts["counts"]),
            "gained": earlier and counts["released"] - earlier.facts["counts"]["released"],
            "earlier": earlier,
            "is_public": release.pk in public,
            "refusal": (refusal := download_refusal(release, access)),
            "formats": [
                (
                    format_,
                    format_.refusal(release.facts) or (format_.suffix == ".zip" and refusal),
                    format_.warning(release.facts),
                )
                for format_ in FORMATS.values()
            ],
            "methods": methods(release.facts),
            "bibtex": bibtex(release.facts, release.checksum),
            "warnings": warnings_about(release.facts),
            "left_out": [(LEFT_OUT[reason], n) for reason, n in counts["left_out"].items() if n],
            "figures": [
                figure
                for figure in agreement_figures(project.kind, release.facts["agreement"])
                if figure.key in ("agreement_interval", "kappa", *list(project.kind.ratios)[:1])
                and figure.value is not None
            ],
        }
        for release, earlier in zip(frozen, [*frozen[1:], None], strict=False)
    ]
    since = frozen[0].job_id if frozen else 0
    unfrozen = project.jobs.filter(type=FREEZE.name, pk__gt=since).exclude(state=Job.State.DONE)
    context = {
        "form": form,
        "cards": cards,
        "ready": releasable_items(project).count() if access.is_lead else None,
        "withdrawn": project.releases.withdrawn().defer("facts"),
        "jobs": unfrozen[:3] if access.is_lead else [],
    }
    return TemplateResponse(request, "frontend/releases/releases.html", context)
