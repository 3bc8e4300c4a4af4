"""The audit log of a project, and of the whole site."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.views.decorators.http import require_safe

from accounts.models import AuditEntry
from annotation.access import Access
from annotation.models import Role
from frontend.common.views import admin_view, project_view

PAGE_SIZE = 50


@require_safe
@project_view(Role.LEAD)
def project_log(request: HttpRequest, access: Access) -> HttpResponse:
    entries = AuditEntry.objects.filter(project=access.project.slug)
    # A deleted project may have had the same short name, and other leads.
    return _render_log(request, entries.filter(created_at__gte=access.project.created_at))


@require_safe
@admin_view
def site_log(request: HttpRequest) -> HttpResponse:
    return _render_log(request, AuditEntry.objects.all())


def _render_log(request: HttpRequest, entries: QuerySet[AuditEntry]) -> HttpResponse:
    if (event := request.GET.get("event")) in AuditEntry.Event.values:
        entries = entries.filter(event=event)
    page = Paginator(entries, PAGE_SIZE).get_page(request.GET.get("page"))
    context: dict[str, Any] = {
        "events": AuditEntry.Event.choices,
        "chosen": event,
        "page": page,
        "rows": [(entry, *_roles_gained_and_lost(entry)) for entry in page],
    }
    return TemplateResponse(request, "frontend/administration/audit.html", context)


def _roles_gained_and_lost(entry: AuditEntry) -> tuple[list[Role], list[Role]]:
    before, after = entry.detail.get("before", []), entry.detail.get("after", [])
    return [Role(r) for r in after if r not in before], [Role(r) for r in before if r not in after]
