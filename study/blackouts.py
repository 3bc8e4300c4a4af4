"""Oracle text is typed again after a part of its image is blacked out."""

from annotation.models import Item, Subject
from annotation.queue.seats import lock_all
from study.oracle import follow_gold


def retire_transcript(item: Item, whole: bool, **_: object) -> None:
    """Start from an empty text, since nothing says which words lay under the black box."""
    if whole:
        return
    for locked in lock_all(Subject.objects.filter(transcript__item=item, transcript__current=True)):
        locked.outdate(answered=True)
        locked.close()
    item.transcripts.update(current=False, text="")
    follow_gold(item.project, [item.pk])
