"""Changing a project's taxonomy."""

from collections.abc import Callable

from django.db import transaction

from annotation.models import Assignment, Item, Project
from twinread.errors import InputError, Message
from twinread.taxonomy import Taxonomy


def labels_are_in_use(project: Project) -> bool:
    """Return whether an assignment or imported gold may hold one of the project's labels."""
    has_gold = project.items.filter(state=Item.State.GOLD).exists()
    return has_gold or Assignment.objects.filter(project=project).exists()


@transaction.atomic
def change_taxonomy(project: Project, change: Callable[[Taxonomy | None], Taxonomy | None]) -> None:
    """Apply a change to the taxonomy as it is now, so that no concurrent edit is lost."""
    set_taxonomy(project, change(project.lock().taxonomy))


@transaction.atomic
def set_taxonomy(project: Project, taxonomy: Taxonomy | None) -> None:
    """Replace a project's taxonomy.

    Once work has begun, an answer or a draft may hold any label. So a label that is left out is
    retired, not deleted, and a choice of several cannot become a choice of one.
    """
    earlier = project.lock().taxonomy
    if taxonomy is None and project.kind.needs_taxonomy:
        raise InputError(Message("A project of this kind needs a taxonomy."))
    if earlier and labels_are_in_use(project):
        if taxonomy is None:
            raise InputError(Message("Work has begun, so the taxonomy can change but not go."))
        if earlier.multiple and not taxonomy.multiple:
            raise InputError(
                Message("Work has begun with several labels allowed, so that must stay allowed.")
            )
        taxonomy = taxonomy.keeping_labels_of(earlier)
    project.taxonomy_json = taxonomy.model_dump_json() if taxonomy else ""
    project.save(update_fields=["taxonomy_json"])
