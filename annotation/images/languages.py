"""The languages of a project's images."""

from collections.abc import Sequence

from django.db import connection, transaction

from accounts.models import User
from annotation.access import members_of
from annotation.db.chunks import chunks_of
from annotation.models import Assignment, Item, ItemEvent, Project, Seat, Subject
from annotation.queue.eligibility import reads_language
from annotation.queue.seats import lock_all
from annotation.signals import language_changed
from twinread.languages import base_language, language_tag

# Steps through the index from one language to the next, where DISTINCT would read every image.
_LANGUAGES = """
WITH RECURSIVE tags (tag) AS (
    SELECT min(language) FROM annotation_item WHERE project_id = %s
    UNION ALL
    SELECT (SELECT min(language) FROM annotation_item WHERE project_id = %s AND language > tag)
    FROM tags WHERE tag IS NOT NULL
)
SELECT tag FROM tags WHERE tag IS NOT NULL
"""


def languages_in(project: Project) -> list[str]:
    """Return the language tags of the project's images, in order."""
    with connection.cursor() as cursor:
        cursor.execute(_LANGUAGES, [project.pk, project.pk])
        return [tag for (tag,) in cursor.fetchall()]


@transaction.atomic
def set_language(
    project: Project, item_ids: Sequence[int], tag: str, *, by: User | None = None
) -> int:
    """Correct the language of images, and return how many had another.

    Their open work goes to the members who read the new language. Answers stay.
    """
    project.lock()
    return apply_language(project, item_ids, tag, by=by)


def apply_language(
    project: Project, item_ids: Sequence[int], tag: str, *, by: User | None = None
) -> int:
    """Do `set_language` without the project's lock, for a caller that has locked the subjects."""
    tag, changed = language_tag(tag), 0
    others = [member.user for member in members_of(project) if not reads_language(member, tag)]
    for chunk in chunks_of(item_ids):
        wrong = project.items.filter(pk__in=chunk).exclude(language=tag)
        before = dict(wrong.values_list("pk", "language"))
        locked_subjects = lock_all(Subject.objects.filter(item__in=before))
        Item.objects.filter(pk__in=before).update(language=tag)
        Seat.objects.filter(subject__item__in=before).update(language=base_language(tag))
        for locked in locked_subjects:
            if any(seat.holder_id and not seat.answer_id for seat in locked.seats):
                locked.free_seats(
                    Assignment.objects.filter(holder__in=others), Assignment.State.LAPSED
                )
        ItemEvent.objects.bulk_create(
            ItemEvent(item_id=pk, kind=ItemEvent.Kind.LANGUAGE, author=by, note=f"{old} → {tag}")
            for pk, old in before.items()
        )
        language_changed.send(Item, project=project, item_ids=list(before), tag=tag)
        changed += len(before)
    return changed
