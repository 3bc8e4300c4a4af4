"""The workspace page, and the configuration that its script reads."""

from itertools import chain
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.template.response import TemplateResponse
from django.utils.translation import get_language
from django.views.decorators.http import require_safe

from annotation.access import Access
from annotation.images.languages import languages_in
from annotation.messages import translated
from annotation.models import Flag, Item
from annotation.queue.answering import count_today
from annotation.queue.caps import finished_by
from annotation.stages.base import STAGES
from annotation.stages.screening import Screen
from frontend.common.display import language_title
from frontend.common.views import project_view
from twinread.languages import UNDETERMINED
from twinread.taxonomy import Taxonomy

_REJECTION_KEYS = "NTRDP"


@require_safe
@project_view()
def workspace(request: HttpRequest, access: Access, stage_name: str) -> HttpResponse:
    project, stage = access.project, STAGES[stage_name]
    access.require(*stage.roles)
    get_token(request)  # Sets the cookie that the page's requests read.
    cap = access.max_tasks if stage.counts_towards_cap else None
    config = {
        "project": {"slug": project.slug, "kind": project.kind_name, "unit": project.unit},
        "user": access.user.pk,
        "stage": stage.name,
        # A new database reuses ids, so it must not receive an old database's unsent answers.
        "scope": f"{project.slug}/{project.created_at.timestamp()}/{access.user.pk}",
        "api": "/api/v1/",
        "field": project.kind.field,
        "causes": {cause: translated(title) for cause, title in project.kind.causes.items()},
        "taxonomy": project.taxonomy and _serialise_taxonomy(project.taxonomy),
        "today": count_today(access, stage),
        "cap": cap,
        "finished": finished_by(access) if cap else 0,
    }
    context = {
        "config": config,
        "stage": stage,
        "flag_reasons": [reason for reason in Flag.Reason if reason != Flag.Reason.GOLD],
    }
    if stage.name == Screen.name:
        context |= _get_screening_context(access)
        return TemplateResponse(request, "frontend/workspace/screening.html", context)
    return TemplateResponse(request, "frontend/workspace/workspace.html", context)


def _get_screening_context(access: Access) -> dict[str, Any]:
    used = languages_in(access.project)
    member_languages = access.project.memberships.values_list("languages", flat=True)
    tags = {"en", "zh", *used, *chain.from_iterable(member_languages)} - {UNDETERMINED}
    return {
        "languages": [(tag, language_title(tag)) for tag in sorted(tags)],
        "rejections": list(zip(_REJECTION_KEYS, Item.Rejection, strict=True)),
    }


def _serialise_taxonomy(taxonomy: Taxonomy) -> dict[str, Any]:
    language = str(get_language())
    categories = [
        {
            "name": category.name_in(language),
            "labels": [
                {
                    "id": label.id,
                    "name": label.name_in(language),
                    "definition": label.definition_in(language),
                    "retired": label.retired,
                }
                for label in category.labels
            ],
        }
        for category in taxonomy.categories
    ]
    return {"multiple": taxonomy.multiple, "categories": categories}
