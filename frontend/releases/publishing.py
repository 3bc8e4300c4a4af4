"""The pages on which a lead sets splits, writes the datasheet, and previews and publishes."""

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_safe

from annotation import jobs
from annotation.access import Access
from annotation.models import Job, Role
from evaluation.public.participants import is_sign_up_open
from evaluation.public.submissions import remove_entry
from exports import publishing
from exports.delivery import DEFAULT
from exports.models import Datasheet, Publication, Release, sections_of
from exports.public_downloads import public_download
from exports.splits import count_by_split
from frontend.common.actions import apply_posted_action
from frontend.common.job_status import redirect_when_done
from frontend.common.views import (
    errors_as_message,
    errors_on_form,
    get_release_or_404,
    post_data,
    project_view,
)
from frontend.public.contents import PublicPage
from frontend.releases.forms import DatasheetForm, DrawSplits, PreviewForm, RowForm


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def splits(request: HttpRequest, access: Access) -> HttpResponse:
    action = DrawSplits(request, access.project)
    if done := apply_posted_action(request, [action]):
        return done
    context = {"action": action, "counts": count_by_split(access.project).items()}
    return TemplateResponse(request, "frontend/releases/splits.html", context)


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def datasheet(request: HttpRequest, access: Access) -> HttpResponse:
    form = DatasheetForm(post_data(request), sections_of(access.project))
    if form.is_valid():
        with transaction.atomic():
            sections = form.applied_to(sections_of(access.project.lock()))
            Datasheet.objects.update_or_create(
                project=access.project, defaults={"sections": sections}
            )
        messages.success(request, _("Saved. New releases and new previews will have it."))
        return redirect(request.path)
    return TemplateResponse(request, "frontend/releases/datasheet.html", {"form": form})


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def publish(request: HttpRequest, access: Access, version: str) -> HttpResponse:
    release = get_release_or_404(access, version)
    live, draft = release.publications.live().first(), _find_draft(release)
    form = PreviewForm(post_data(request, "preview"), release, draft or live)
    if form.is_valid():
        with errors_on_form(form):
            values = form.cleaned_data
            job = publishing.start_publishing(
                release,
                values.get("hide", []),
                access.user,
                daily_limit=values["daily_limit"],
                preview=True,
            ).job
            jobs.send(job)
            return redirect_when_done(request, job, request.path)
    elif request.method == "POST" and not form.is_bound:
        with errors_as_message(request):
            _press_button(request, access, release)
        return redirect(request.path)
    context = {
        "release": release,
        "form": form,
        "live": live,
        "draft": draft,
        "warnings": publishing.warnings_of(shown) if (shown := draft or live) else [],
        "boards": [
            (table.title, list(zip(table.rows, (row.score for row in board.rows), strict=True)))
            for board, table in (PublicPage(shown).boards if shown else ())
        ],
        "is_sign_up_open": is_sign_up_open(),
    }
    return TemplateResponse(request, "frontend/releases/publish.html", context)


@require_safe
@project_view(Role.LEAD)
def preview(request: HttpRequest, access: Access, version: str) -> HttpResponse:
    if (draft := _find_draft(get_release_or_404(access, version))) is None:
        return redirect("publish", access.project.slug, version)
    context = {"public": PublicPage(draft), "warnings": publishing.warnings_of(draft)}
    return TemplateResponse(request, "frontend/public/benchmark.html", context)


@require_safe
@project_view(Role.LEAD)
def preview_download(request: HttpRequest, access: Access, version: str) -> HttpResponseBase:
    if draft := _find_draft(get_release_or_404(access, version)):
        with errors_as_message(request):
            return public_download(draft, request.GET.get("format") or DEFAULT)
    return redirect("publish", access.project.slug, version)


def _find_draft(release: Release) -> Publication | None:
    drafts = release.publications.with_files().filter(published_at=None, job__state=Job.State.DONE)
    return drafts.first()


def _press_button(request: HttpRequest, access: Access, release: Release) -> None:
    pressed = RowForm(request.POST)
    if not pressed.is_valid():
        raise Http404
    if publication_id := pressed.cleaned_data["publish"]:
        # The button names the copy that was previewed, so an old tab cannot publish another.
        prepared = release.publications.filter(job__state=Job.State.DONE).defer("open_ids")
        publishing.publish(get_object_or_404(prepared, pk=publication_id), access.user)
        messages.success(request, _("It is public."))
    elif entry_id := pressed.cleaned_data["remove"]:
        remove_entry(get_object_or_404(release.public_entries, pk=entry_id), access.user)
        messages.success(request, _("The entry is off the public leaderboard."))
    elif "unpublish" in request.POST:
        publishing.unpublish(release, access.user)
        messages.success(request, _("It is no longer public."))
