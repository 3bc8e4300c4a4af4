"""Targets, how far the gold falls short of them, and the selections that releases can take."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db import connection, transaction
from django.db.models import Value

from adjudication.releasable import releasable_items
from adjudication.stats.freshness import Figures
from adjudication.stats.tallies import profiles_of
from annotation.db.chunks import id_list
from annotation.images.batches import plain_name
from annotation.models import Item, Project
from study.models import SavedSelection, Target
from twinread import balance
from twinread.errors import InputError, Message
from twinread.kinds.base import resolve_labels
from twinread.languages import language_tag

MAX_TARGETS = 200


class TargetProgress(NamedTuple):
    target: Target
    gold: int
    coming: int
    """Kept images without gold yet, going by the label that their screener thought likely."""

    @property
    def short(self) -> int:
        return max(self.target.wanted - self.gold, 0)


@transaction.atomic
def set_target(
    project: Project,
    wanted: int,
    *,
    label: str = "",
    language: str = "",
    marked: bool | None = None,
) -> None:
    """Set the target for these conditions, replacing any earlier one. Zero removes it."""
    if label and marked is False:
        raise InputError(Message("An image with nothing marked has no label."))
    conditions: dict[str, Any] = {
        "label": label and resolve_labels([label], project.taxonomy)[0],
        "language": language and language_tag(language),
        "marked": None if label else marked,
    }
    project.lock()
    if not wanted:
        project.targets.filter(**conditions).delete()
        return
    project.targets.update_or_create(**conditions, defaults={"wanted": wanted})
    if project.targets.count() > MAX_TARGETS:
        raise InputError(Message("A project has at most %(most)s targets.", most=MAX_TARGETS))


def target_progress(project: Project, figures: Figures | None) -> list[TargetProgress]:
    """Return each target's progress according to the dashboard's figures, if there are any yet."""
    gold, coming = (figures.overview.profiles, figures.unfinished) if figures else ({}, {})
    # An image without a screener's label is not necessarily clean.
    return [
        TargetProgress(
            t, t.terms.count_in(gold), 0 if t.marked is False else t.terms.count_in(coming)
        )
        for t in project.targets.all()
    ]


@transaction.atomic
def save_selection(
    project: Project, name: str, item_ids: Sequence[int], **sample: Any
) -> SavedSelection:
    if not (name := plain_name(name)) or not item_ids:
        raise InputError(Message("A selection needs a name, and at least one image."))
    project.lock()
    if project.selections.filter(name=name).exists():
        raise InputError(Message("There is a selection “%(name)s” already.", name=name))
    selection = project.selections.create(name=name, **sample)
    # One statement, since SQLite's write lock is held: a row at a time takes several times longer.
    table = SavedSelection.items.through._meta.db_table
    rows = Item.objects.filter(pk__in=id_list(item_ids)).values_list("pk", Value(selection.pk))
    select, parameters = rows.query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {table} (item_id, savedselection_id) {select}", parameters)
    return selection


def draw_sample(project: Project, name: str, seed: int) -> SavedSelection:
    """Save a seeded sample of the images that a release would take now."""
    if not (targets := [target.terms for target in project.targets.all()]):
        raise InputError(Message("A sample needs a target to meet."))
    ids = dict(releasable_items(project).values_list("key", "pk"))
    profiles = {key: profile for key, profile in profiles_of(project) if key in ids}
    if not (drawn := balance.sample(profiles, targets, seed)):
        raise InputError(Message("No gold image meets any of the targets."))
    held = Counter(profiles[key] for key in drawn)
    met = [target._asdict() | {"got": target.count_in(held)} for target in targets]
    return save_selection(project, name, [ids[key] for key in drawn], seed=seed, targets=met)


def selection_named(project: Project, name: str) -> SavedSelection:
    if selection := project.selections.filter(name=plain_name(name)).first():
        return selection
    raise InputError(Message("There is no selection “%(name)s”.", name=name))
