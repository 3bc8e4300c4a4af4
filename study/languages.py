"""Updating a study when the language of images is corrected."""

from collections.abc import Sequence
from functools import partial

from django.db import transaction

from annotation.models import Project
from study.entry_test import admit_those_who_passed


def follow_language(project: Project, item_ids: Sequence[int], tag: str, **_: object) -> None:
    """Count the images' comparisons under the new language, and mark the entry test again."""
    project.comparisons.filter(item__in=item_ids).update(language=tag)
    if project.items.filter(pk__in=item_ids, practice__isnull=False).exists():
        # After the commit, since a membership must be locked before a subject.
        transaction.on_commit(partial(admit_those_who_passed, project))
