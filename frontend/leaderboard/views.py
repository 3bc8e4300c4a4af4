"""The leaderboard, its downloads, and a run's mistakes."""

from dataclasses import replace

from django.core.files.storage import default_storage
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from annotation.access import RELEASE_READERS, Access
from evaluation.leaderboard import Entry, Leaderboard, scorer_name
from evaluation.mistakes import released_item, split
from evaluation.preparation import prepare_page
from evaluation.runs import run_in
from evaluation.uploads import BEING_SAVED
from exports.hidden_images import hidden_among
from exports.models import Release
from frontend.common.preparing import wait_for
from frontend.common.views import download_response, get_release_or_404, project_view
from frontend.leaderboard.cases import build_cases
from frontend.leaderboard.forms import MistakesForm
from frontend.leaderboard.summary import list_caveats, list_findings
from frontend.leaderboard.tables import Sections
from twinread.leaderboard import as_csv, as_latex, as_markdown

PAGE_SIZE = 12

FORMATS = {
    "csv": (as_csv, "text/csv"),
    "md": (as_markdown, "text/markdown"),
    "tex": (as_latex, "application/x-tex"),
}


@require_safe
@project_view(*RELEASE_READERS)
def leaderboard(request: HttpRequest, access: Access) -> HttpResponse:
    """Show the requested version, or else the latest one that has a finished run."""
    releases = access.project.releases.frozen()
    versions = list(releases.values_list("version", flat=True))
    context: dict[str, object] = {"versions": versions}
    release: Release | None
    if version := request.GET.get("version"):
        release = get_release_or_404(access, version)
    else:
        release = releases.filter(runs__finished_at__isnull=False).first() or releases.first()
    if release:
        scorer = _known_scorer(access, request.GET.get("scorer", ""))
        if waiting := wait_for(request, prepare_page(release, "leaderboard", scorer=scorer)):
            return waiting
        sections = Sections(board := Leaderboard(release, scorer))
        context |= {
            "release": release,
            "leaderboard": board,
            "scorer": board.scorer.name,
            "unfinished": release.runs.exclude(pk__in=release.runs.ranked())
            .exclude(BEING_SAVED)
            .count(),
            "tables": sections.tables,
        }
        if main := sections.main:
            context |= {"findings": list(list_findings(main)), "caveats": list_caveats(main)}
    return TemplateResponse(request, "frontend/leaderboard/leaderboard.html", context)


@require_safe
@project_view(*RELEASE_READERS)
def table_file(
    request: HttpRequest, access: Access, version: str, scorer: str, name: str, extension: str
) -> HttpResponse:
    board = Leaderboard(release := get_release_or_404(access, version), scorer)
    if board.scorer.name != scorer or extension not in FORMATS:
        raise Http404
    if prepare_page(release, "leaderboard", scorer=scorer):
        return redirect(
            reverse(
                "leaderboard",
                args=[access.project.slug],
                query={"version": version, "scorer": scorer},
            )
        )
    if (table := Sections(board).table(name)) is None:
        raise Http404
    write, content_type = FORMATS[extension]
    content = write(replace(table, title=f"{access.project.name} {version} · {table.title}"))
    file_name = f"{release}-{scorer}-{name}.{extension}"
    return download_response(content, f"{content_type}; charset=utf-8", file_name)


@require_safe
@project_view(*RELEASE_READERS)
def mistakes(request: HttpRequest, access: Access, run_id: int) -> HttpResponse:
    template = "frontend/leaderboard/mistakes.html"
    run = run_in(access.project, run_id)
    context: dict[str, object] = {"run": run, "release": run.release}
    if run.finished_at is None:
        return TemplateResponse(request, template, context)

    entries = {e.run.pk: e for e in Leaderboard(run.release, scorer_name(run)).entries}
    own = entries.pop(run.pk, Entry(run, run.strategy))  # A run with failed calls is not ranked.
    run_ids = [run.pk, *(pk for pk in entries if str(pk) == request.GET.get("beside"))]
    if waiting := wait_for(request, prepare_page(run.release, "mistakes", run_ids=run_ids)):
        return waiting
    form = MistakesForm(request.GET, own, list(entries.values()))
    context |= {"own": own, "form": form, "scorer": scorer_name(run)}
    if not form.is_valid():
        return TemplateResponse(request, template, context, status=400)
    values = form.cleaned_data
    other = entries.get(values["beside"])
    shown = [own, other] if other else [own]
    cases = split(own.run, other.run if other else None, values["label"], values["language"])
    wrong = (other and values["wrong"]) or next(
        (k for k, v in cases._asdict().items() if v), "first"
    )
    page = Paginator(getattr(cases, wrong), PAGE_SIZE).get_page(request.GET.get("page"))
    listed = build_cases(run.release, [e.run for e in shown], list(page), [*map(str, shown)])
    context |= {
        "other": other,
        "split": cases,
        "wrong": wrong,
        "page": page,
        "cases": listed,
        "hidden_images": hidden_among(access, [case.exhibit.item for case in listed]),
    }
    return TemplateResponse(request, template, context)


@require_safe
@project_view(*RELEASE_READERS)
def release_image(request: HttpRequest, access: Access, version: str, key: str) -> FileResponse:
    """Serve an image of a release, unless it is hidden from this reader."""
    item = released_item(get_release_or_404(access, version), key)
    if item is None or hidden_among(access, [item]):
        raise Http404
    response = FileResponse(default_storage.open(item.image.path))
    response["Cache-Control"] = "private, max-age=3600"
    return response


def _known_scorer(access: Access, name: str) -> str:
    return name if any(name == scorer.name for scorer in access.project.kind.scorers) else ""
