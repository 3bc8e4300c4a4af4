"""Changing any of a project's settings together, for `project set` and the API."""

from django.db import transaction

from accounts.models import User
from annotation.images.rights import allow_restricted_images
from annotation.models import Project
from annotation.projects.configuration import change_settings
from annotation.projects.guidelines import revise_guidelines
from annotation.projects.taxonomies import set_taxonomy
from study.plan import change_plan
from twinread.taxonomy import Taxonomy


@transaction.atomic
def change_project(
    project: Project,
    *,
    by: User | None = None,
    name: str | None = None,
    taxonomy: Taxonomy | None = None,
    guidelines: str | None = None,
    on_disagreement: str | None = None,
    min_iou: float | None = None,
    edge_tolerance: float | None = None,
    text_tolerance: str | None = None,
    unit: str | None = None,
    screen: bool | None = None,
    oracle: bool | None = None,
    send_restricted_images: bool | None = None,
) -> Project:
    """Change all of the settings that are given, or none, and return the project as it now is."""
    project = project.lock()
    change_settings(
        project,
        name=name,
        on_disagreement=on_disagreement,
        min_iou=min_iou,
        edge_tolerance=edge_tolerance,
        text_tolerance=text_tolerance,
        unit=unit,
    )
    change_plan(project, screens=screen, has_oracle=oracle)
    if send_restricted_images is not None:
        allow_restricted_images(project, send_restricted_images, by=by)
    if taxonomy:
        set_taxonomy(project, taxonomy)
    if guidelines is not None:
        revise_guidelines(project, guidelines, by)
    return project
