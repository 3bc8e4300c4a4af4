"""How workers share a run. Each claims calls in the database, and a dead worker's claims expire.

A location serves one worker at a time. An endpoint is one location, so its limit on calls holds
across all workers. A local model has one for each device, so every GPU loads it once and takes
part. The location is stored in `Call.place`.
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


def get_location(model: VisionModel) -> str:
    device = f"{socket.gethostname()} {os.environ.get('CUDA_VISIBLE_DEVICES', '')}"
    return str(model.pk) if model.settings.url else f"{model.pk} {device}"


def live_claims(location: str) -> set[object]:
    """Return the live claims at a location in any run: a cancelled one may still be calling."""
    live = Q(claim__isnull=False, place=location, claimed_at__gte=timezone.now() - jobs.SILENCE)
    return {
        claim
        for row_model in (Prediction, Transcription)
        for claim in row_model.objects.filter(live).values_list("claim", flat=True)
    }


class Claims:
    """One worker's share of a step."""

    def __init__(self, step: Step, device: str = "") -> None:
        self._device = device
        self._step, self._id, self._location = step, uuid4(), get_location(step.model)

    @transaction.atomic
    def take(self, limit: int, in_progress: list[Case]) -> list[Case]:
        """Claim up to `limit` cases, or none while another worker is using the location."""
        VisionModel.objects.select_for_update(no_key=True).filter(pk=self._step.model.pk).first()
        if live_claims(self._location) - {self._id}:
            return []
        now = timezone.now()
        free = self._step.rows.filter(
            Q(claim=None) | Q(claimed_at__lt=now - jobs.SILENCE), state=Call.State.WAITING
        ).exclude(case_id__in=[case.id for case in in_progress])
        ids = list(free.order_by("pk").values_list("case_id", flat=True)[:limit])
        # An image may have been flagged or withheld since the run was planned.
        cases = self._step.allowed([self._step.cases[id_] for id_ in ids])
        taken = [case.id for case in cases]
        if len(taken) < len(ids):
            self._step.rows.filter(case_id__in=ids).exclude(case_id__in=taken).delete()
        self._step.rows.filter(case_id__in=taken).update(
            claim=self._id, place=self._location, claimed_at=now, device=self._device
        )
        return cases

    def renew(self) -> None:
        self._claimed.update(claimed_at=timezone.now())

    def release(self) -> None:
        self._claimed.update(**_UNCLAIMED)

    def save_reply(self, case: Case, reply: Reply, answer: object) -> None:
        """Save a reply, even if the claim has expired, unless another worker's came first."""
        row = self._step.rows.filter(case_id=case.id, fingerprint=case.fingerprint)
        row.exclude(state=Call.State.DONE).update(
            state=Call.State.DONE,
            answer=answer,
            error=None,
            answered_at=timezone.now(),
            **_fields_of(reply),
            **_UNCLAIMED,
        )

    def save_failure(self, case: Case, cause: str, cut_off: Reply | None = None) -> None:
        """Save why a call failed. A reply that was cut off is kept for people to read."""
        failed = self._claimed.filter(case_id=case.id)
        fields = _fields_of(cut_off) if cut_off else {}
        failed.update(state=Call.State.FAILED, error=stored(cause), **fields, **_UNCLAIMED)

    @property
    def _claimed(self) -> QuerySet[Any]:
        return self._step.row_model.objects.filter(claim=self._id)


def _fields_of(reply: Reply) -> dict[str, object]:
    names = ("reasoning", "seconds", "input_tokens", "output_tokens", "cut_off")
    return {"reply": reply.raw, **{name: getattr(reply, name) for name in names}}
