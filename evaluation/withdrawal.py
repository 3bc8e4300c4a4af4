"""Stopping and cleaning up the runs on a withdrawn release."""

from collections.abc import Sequence

from django.db.models import Q

from annotation.models import Item, Subject
from annotation.queue.seats import lock_all
from evaluation import runs
from evaluation.models import Prediction, PublicEntry, Run, Transcription
from evaluation.public.submissions import delete_files
from exports.models import Release


def end_runs(releases: Sequence[Release], item: Item, **_: object) -> None:
    """Stop the releases' runs and baselines, and delete their replies about the erased image.

    Replies about other images are not deleted, so that they carry over to the next version.
    Submitted files are deleted whole.
    """
    delete_files(PublicEntry.objects.filter(release__in=releases))
    affected = Run.objects.filter(release__in=releases)
    for run in affected.filter(finished_at=None).select_related("job"):
        runs.cancel(run)
    for locked in lock_all(Subject.objects.filter(sampledcase__run__release__in=releases)):
        locked.close()
    imported_ids = item.questions.exclude(given_key="").values("given_key")
    about = (
        Q(case_id=item.key) | Q(case_id__startswith=f"{item.key}-") | Q(case_id__in=imported_ids)
    )
    for calls in (Prediction, Transcription):
        calls.objects.filter(about, run__in=affected).delete()
