"""Which members have the role and the language for some work.

`annotation.queue.searching` applies the same languages, `languages_of`, in the database.
"""

from annotation.access import Access
from annotation.queue.searching import languages_of
from annotation.stages.base import Stage
from twinread.languages import base_language


def reads_language(member: Access, tag: str) -> bool:
    """Return whether a member is offered images with this language tag."""
    return not member.languages or base_language(tag) in languages_of(member)


def can_work_at(member: Access, stage: Stage, tag: str) -> bool:
    """Return whether a member has a role for the stage and reads the language."""
    return not member.roles.isdisjoint(stage.roles) and reads_language(member, tag)
