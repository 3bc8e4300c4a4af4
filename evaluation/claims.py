"""How workers share a run. Each claims calls in the database, and a silent one's claims lapse.

A place serves one worker at a time. An endpoint is one place, so its limit on calls holds across
all workers. A local model has a place on each device, so every GPU joins in and loads it once.
"""

import os
import socket
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation import jobs
from annotation.messages import stored
from evaluation.models import Call, Prediction, Transcription
from evaluation.steps import Step
from inference.models import VisionModel
from twinread.backends import Reply
from twinread.strategies import Case

_UNCLAIMED = {"claim": None, "place": "", "claimed_at": None}


def place_of(model: VisionModel) -> str:
    device = f"{socket.gethostname()} {os.environ.get('CUDA_VISIBLE_DEVICES', '')}"
    return str(model.pk) if model.settings.url else f"{model.pk} {device}"


def holders(place: str) -> set[object]:
    """The live claims at a place, in any run: a cancelled one may still have calls under way."""
    live = Q(claim__isnull=False, place=place, claimed_at__gte=timezone.now() - jobs.SILENCE)
    return {
        claim
        for table in (Prediction, Transcription)
        for claim in table.objects.filter(live).values_list("claim", flat=True)
    }


class Claims:
    """One worker's share of a step."""

    def __init__(self, step: Step) -> None:
        self._step, self._id, self._place = step, uuid4(), place_of(step.model)

    @transaction.atomic
    def take(self, most: int, under_way: list[Case]) -> list[Case]:
        """Claim up to `most` cases, or none while another worker has the place."""
        VisionModel.objects.select_for_update(no_key=True).filter(pk=self._step.model.pk).first()
        if holders(self._place) - {self._id}:
            return []
        now = timezone.now()
        free = self._step.rows.filter(
            Q(claim=None) | Q(claimed_at__lt=now - jobs.SILENCE), state=Call.State.WAITING
        ).exclude(case_id__in=[case.id for case in under_way])
        ids = list(free.order_by("pk").values_list("case_id", flat=True)[:most])
        # An image may have been flagged or withheld since the run was planned.
        cases = self._step.allowed([self._step.cases[id_] for id_ in ids])
        taken = [case.id for case in cases]
        if len(taken) < len(ids):
            self._step.rows.filter(case_id__in=ids).exclude(case_id__in=taken).delete()
        self._step.rows.filter(case_id__in=taken).update(
            claim=self._id, place=self._place, claimed_at=now
        )
        return cases

    def renew(self) -> None:
        self._mine.update(claimed_at=timezone.now())

    def release(self) -> None:
        self._mine.update(**_UNCLAIMED)

    def save_reply(self, case: Case, reply: Reply, answer: object) -> None:
        """It counts even if the claim has lapsed, unless another reply came first."""
        row = self._step.rows.filter(case_id=case.id, fingerprint=case.fingerprint)
        row.exclude(state=Call.State.DONE).update(
            state=Call.State.DONE,
            reply=reply.raw,
            reasoning=reply.reasoning,
            answer=answer,
            seconds=reply.seconds,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            cut_off=reply.cut_off,
            error=None,
            answered_at=timezone.now(),
            **_UNCLAIMED,
        )

    def save_failure(self, case: Case, cause: str) -> None:
        failed = self._mine.filter(case_id=case.id)
        failed.update(state=Call.State.FAILED, error=stored(cause), **_UNCLAIMED)

    @property
    def _mine(self) -> QuerySet[Any]:
        return self._step.table.objects.filter(claim=self._id)
