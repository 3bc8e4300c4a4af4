"""Creating a project and changing its settings."""

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction

from accounts.models import User
from annotation.models import Item, Project, Role
from annotation.projects.members import add_member
from twinread.errors import InputError, Message, Problem
from twinread.kinds import kind_named
from twinread.taxonomy import Taxonomy, preset


@transaction.atomic
def create_project(
    slug: str,
    kind_name: str,
    *,
    name: str = "",
    taxonomy: Taxonomy | None = None,
    on_disagreement: str = Project.OnDisagreement.ADJUDICATE,
    unit: str = Project.Unit.ANY,
    screens: bool = False,
    lead: User | None = None,
) -> Project:
    """Create a project. Without a `taxonomy`, it gets its kind's default."""
    kind = kind_named(kind_name)
    if taxonomy is None and kind.default_taxonomy:
        taxonomy = preset(kind.default_taxonomy)
    project = Project(
        slug=slug,
        name=name or slug,
        kind_name=kind.name,
        taxonomy_json=taxonomy.model_dump_json() if taxonomy else "",
        on_disagreement=on_disagreement,
        unit=unit,
        screens=screens,
    )
    validate(project)
    try:
        project.save()
    except IntegrityError:
        raise InputError(Message("There is a project “%(slug)s” already.", slug=slug)) from None
    if lead:
        add_member(project, lead, [Role.LEAD], by=lead)
    return project


def project_named(slug: str) -> Project:
    if project := Project.objects.filter(slug=slug).exclude(status=Project.Status.DELETING).first():
        return project
    raise InputError(Message("There is no project “%(slug)s”.", slug=slug))


def rules_are_fixed(project: Project) -> bool:
    """Return whether answers have been compared. New rules would then mix two standards in κ."""
    compared = project.items.filter(state__in=Item.COMPARED)
    return compared.filter(subjects__seats__stage="annotate").exists()


@transaction.atomic
def change_settings(
    project: Project,
    *,
    name: str | None = None,
    on_disagreement: str | None = None,
    min_iou: float | None = None,
    edge_tolerance: float | None = None,
    text_tolerance: str | None = None,
    unit: str | None = None,
) -> None:
    """Change the settings that are given."""
    before = project.on_disagreement, project.rules
    project.name = name or project.name
    project.on_disagreement = on_disagreement or project.on_disagreement
    project.min_iou = project.min_iou if min_iou is None else min_iou
    project.edge_tolerance = project.edge_tolerance if edge_tolerance is None else edge_tolerance
    project.text_tolerance = text_tolerance or project.text_tolerance
    project.unit = unit or project.unit
    validate(project)
    changes_rules = (project.on_disagreement, project.rules) != before
    if changes_rules and rules_are_fixed(project):
        raise InputError(
            Message(
                "Answers have been compared, so the rules of comparison cannot change here. "
                "Tolerances can, with a preview, under Set-up, Settings."
            )
        )
    rule_fields = ["on_disagreement", "min_iou", "edge_tolerance", "text_tolerance"]
    # Unchanged rules are not written, since a job may have changed them meanwhile.
    project.save(update_fields=["name", "unit", *(rule_fields if changes_rules else [])])


def validate(project: Project) -> None:
    if project.unit != Project.Unit.ANY and not project.kind.has_tolerances:
        raise InputError(Message("Only a project of regions has a unit."))
    try:
        project.clean_fields()
    except ValidationError as error:
        raise InputError(
            *(Problem(field, causes[0]) for field, causes in error.message_dict.items())
        ) from None
