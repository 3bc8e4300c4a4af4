"""The checklist in the sidebar of every Set-up page."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from adjudication.disputes import Adjudicate
from annotation.access import Access, members_of
from annotation.models import Item, Project
from annotation.queue.eligibility import can_work_at
from annotation.stages.annotate import BLIND_ANSWERS, Annotate
from annotation.stages.base import STAGES
from frontend.common.display import language_title
from imports.previews import has_imported
from twinread.languages import UNDETERMINED, base_language


class Step(NamedTuple):
    url: str
    title: str
    status: str
    done: bool
    needed: bool = True


def render_setup_page(
    request: HttpRequest, project: Project, name: str, context: dict[str, Any]
) -> TemplateResponse:
    steps = _list_steps(project)
    ready = all(step.done for step in steps if step.needed)
    context = context | {"steps": steps, "ready": ready}
    return TemplateResponse(request, f"frontend/setup/{name}.html", context)


def _list_steps(project: Project) -> list[Step]:
    def url(name: str) -> str:
        return reverse(name, args=[project.slug])

    images, version, taxonomy = project.items.count(), project.guideline_version, project.taxonomy
    offered = sum(not label.retired for label in taxonomy.labels.values()) if taxonomy else 0
    missing = _describe_missing_members(project)
    return [
        Step(
            url("setup"),
            _("Images"),
            _("%s imported") % f"{images:,}" if images else _("None yet"),
            done=images > 0,
        ),
        Step(
            url("setup-answers"),
            _("Earlier answers"),
            _("Optional: from Label Studio, CVAT or a table"),
            done=has_imported(project),
            needed=False,
        ),
        Step(url("setup-members"), _("Members"), missing or _("Enough to start"), not missing),
        Step(
            url("setup-taxonomy"),
            _("Taxonomy"),
            _("Labels: %s") % offered if taxonomy else _("Optional"),
            done=taxonomy is not None,
            needed=False,
        ),
        Step(
            url("setup-guidelines"),
            _("Guidelines"),
            _("Version %s") % version if version else _("Optional, but they raise agreement"),
            done=version > 0,
            needed=False,
        ),
        Step(url("setup-settings"), _("Settings"), project.get_on_disagreement_display(), True),
    ]


def _describe_missing_members(project: Project) -> str:
    """Return which people the project still needs, or an empty string if it has enough."""
    members = members_of(project)
    if missing := _describe_missing_roles(project, members, UNDETERMINED):
        return missing
    waiting = project.items.filter(
        state__in=[Item.State.CANDIDATE, *Item.UNFINISHED], excluded=False
    )
    for tag, state in sorted(waiting.values_list("language", "state").distinct()):
        if state != Item.State.DISPUTED:
            missing = _describe_missing_roles(project, members, tag)
        elif not any(can_work_at(member, STAGES[Adjudicate.name], tag) for member in members):
            missing = _("Needs a third person to adjudicate")
        if missing:
            return f"{language_title(base_language(tag))}: {missing}"
    return ""


def _describe_missing_roles(project: Project, members: Sequence[Access], tag: str) -> str:
    annotators, adjudicators = (
        {member.user.pk for member in members if can_work_at(member, STAGES[stage.name], tag)}
        for stage in (Annotate, Adjudicate)
    )
    if len(annotators) < BLIND_ANSWERS:
        return _("Needs two annotators")
    if project.on_disagreement == Project.OnDisagreement.ADJUDICATE and (
        not adjudicators or len(annotators | adjudicators) <= BLIND_ANSWERS
    ):
        return _("Needs a third person to adjudicate")
    return ""
