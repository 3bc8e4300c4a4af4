"""The list of published benchmarks, a benchmark's page, and the files that the page links to."""

from dataclasses import replace

from django.contrib.auth.decorators import login_not_required
from django.core.files.storage import default_storage
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import etag, require_safe

from annotation.models import Image
from exports.models import Publication
from frontend.common.views import download_response
from frontend.leaderboard.views import FORMATS
from frontend.public.contents import PublicPage

PAGE_SIZE = 24

# A browser or a proxy asks again each time, so that unpublishing takes effect at once.
_revalidated = cache_control(no_cache=True)


@login_not_required
@require_safe
@_revalidated
def index(request: HttpRequest) -> HttpResponse:
    """List the newest published version of each benchmark."""
    live = Publication.objects.live()
    newer = live.filter(
        release__project=OuterRef("release__project"), release__gt=OuterRef("release")
    )
    newest = live.exclude(Exists(newer)).defer("examples", "croissant")
    page = Paginator(newest, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {"page": page, "benchmarks": [PublicPage(publication) for publication in page]}
    return TemplateResponse(request, "frontend/public/index.html", context)


@login_not_required
@require_safe
@_revalidated
def latest(request: HttpRequest, slug: str) -> HttpResponse:
    live = Publication.objects.live().filter(release__project__slug=slug).order_by("-release_id")
    if (version := live.values_list("release__version", flat=True).first()) is None:
        raise Http404
    return redirect("benchmark", slug, version)


@login_not_required
@require_safe
@_revalidated
def benchmark(request: HttpRequest, slug: str, version: str) -> HttpResponse:
    page = PublicPage(Publication.objects.get_live(slug, version))
    return TemplateResponse(request, "frontend/public/benchmark.html", {"public": page})


@login_not_required
@require_safe
@_revalidated
def croissant(request: HttpRequest, slug: str, version: str) -> HttpResponse:
    record = Publication.objects.get_live(slug, version).croissant
    return HttpResponse(record, "application/ld+json; charset=utf-8")


@login_not_required
@require_safe
@_revalidated
def example(request: HttpRequest, slug: str, version: str, key: str) -> HttpResponse:
    """Serve the thumbnail of an image in the gallery."""
    page = PublicPage(Publication.objects.get_live(slug, version))
    item = next((item for item in page.publication.examples if item["id"] == key), None)
    if item is None or key in page.hidden_examples:
        raise Http404
    image = Image(sha256=item["sha256"])

    @etag(lambda request: image.sha256)
    def serve(request: HttpRequest) -> HttpResponse:
        with default_storage.open(image.thumbnail_path) as file:
            return HttpResponse(file.read(), "image/jpeg")

    return serve(request)


@login_not_required
@require_safe
@_revalidated
def board_file(
    request: HttpRequest, slug: str, version: str, scorer: str, extension: str
) -> HttpResponse:
    page = PublicPage(Publication.objects.get_live(slug, version))
    table = next((table for board, table in page.boards if board.name == scorer), None)
    if table is None or extension not in FORMATS:
        raise Http404
    write, content_type = FORMATS[extension]
    content = write(replace(table, title=f"{page.title} {version} · {table.title}"))
    name = f"{slug}-{version}-{scorer}.{extension}"
    return download_response(content, f"{content_type}; charset=utf-8", name)
