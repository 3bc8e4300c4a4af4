"""Who has answered how much, how fast, and on which days."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from math import nan
from typing import NamedTuple

import numpy as np
from django.db.models import QuerySet
from django.utils import timezone
from numpy.typing import NDArray

from accounts.models import User
from adjudication.disputes import Adjudicate
from adjudication.stats.blocks import Row, Source
from annotation.models import Project, Seat
from annotation.stages.annotate import Annotate
from annotation.stages.screening import Screen

STAGES = (Screen.name, Annotate.name, Adjudicate.name)
PACE_WINDOW = timedelta(days=7)
_DAY = timedelta(days=1)
_ZONE_STEP = 15 * 60
"""Every time zone's day starts at a multiple of this many seconds."""
_ANSWER = np.dtype(
    [
        *[("stage", "i1"), ("user", "i8"), ("item", "i8")],
        *[("seconds", "f8"), ("imported", "?"), ("time", "f8")],
    ]
)

Answers = NDArray[np.void]


class Volume(NamedTuple):
    answers: int = 0
    seconds: float | None = None
    """The median active time, of those answers that have one."""
    images: int = 0
    """Fewer than the answers, if the person answered an image again in a later round."""


class Effort(NamedTuple):
    """Figures by stage. An imported answer counts in a volume, but not in the pace."""

    volumes: dict[str, dict[str, Volume]]
    daily: dict[str, Counter[date]]
    per_day: dict[str, float]
    images_by_day: Counter[date]
    """How many images had a blind answer on each day."""


def answered_seats(project: Project) -> QuerySet[Seat]:
    return project.seats.filter(stage__in=STAGES, answer__isnull=False)


def effort_of(blocks: Sequence[Answers], now: datetime) -> Effort:
    """Return the figures for the blocks of `ANSWERS`."""
    answers = np.concatenate(blocks, dtype=_ANSWER)
    users = User.objects.filter(pk__in=np.unique(answers["user"]).tolist())
    names = dict(users.values_list("pk", "username"))
    effort = Effort({}, {}, {}, Counter())
    for index, stage in enumerate(STAGES):
        own = answers.compress(answers["stage"] == index)
        volumes = {names[user]: _volume(rows) for user, rows in _group(own, own["user"])}
        effort.volumes[stage] = dict(sorted(volumes.items()))
        own = own.compress(~own["imported"])
        days = {date.fromordinal(day): rows for day, rows in _group(own, _days(own["time"]))}
        effort.daily[stage] = Counter({day: len(rows) for day, rows in days.items()})
        effort.per_day[stage] = _per_day(own["time"], now)
        if stage == Annotate.name:
            effort.images_by_day.update({day: _count_images(rows) for day, rows in days.items()})
    return effort


def _group(answers: Answers, keys: NDArray[np.int64]) -> Iterable[tuple[int, Answers]]:
    order = np.argsort(keys)
    distinct, starts = np.unique(keys[order], return_index=True)
    return zip(distinct.tolist(), np.split(answers.take(order), starts)[1:], strict=True)


def _days(times: NDArray[np.float64]) -> NDArray[np.int64]:
    """Return the ordinal of each timestamp's local date."""
    steps, step_of = np.unique(times // _ZONE_STEP, return_inverse=True)
    zone = timezone.get_current_timezone()
    days = [datetime.fromtimestamp(n * _ZONE_STEP, zone).toordinal() for n in steps.tolist()]
    return np.array(days, np.int64)[step_of]


def _volume(answers: Answers) -> Volume:
    known = answers["seconds"][~np.isnan(answers["seconds"])]
    median = float(np.median(known)) if len(known) else None
    return Volume(len(answers), median, _count_images(answers))


def _count_images(answers: Answers) -> int:
    return int(np.count_nonzero(np.diff(np.sort(answers["item"])))) + 1


def _per_day(times: NDArray[np.float64], now: datetime) -> float:
    """Return the answers per day in the window, or since work began if that is later.

    A first hour counts as a whole day, since nobody keeps up that pace.
    """
    first = datetime.fromtimestamp(times.min(), UTC) if len(times) else now
    since = max(first, now - PACE_WINDOW)
    return int((times >= since.timestamp()).sum()) / (max(now - since, _DAY) / _DAY)


def _summarise(project: Project, rows: Iterable[Row]) -> Answers:
    answers = [
        (
            STAGES.index(stage),
            user,
            item,
            nan if seconds is None else seconds,
            imported,
            at.timestamp(),
        )
        for stage, user, item, seconds, imported, at in rows
    ]
    return np.array(answers, _ANSWER)


ANSWERS = Source(
    "answers",
    rows=answered_seats,
    position="answer_id",
    ids=("answer_id", "holder_id"),
    columns=(
        *("stage", "holder_id", "subject__item_id"),
        *("answer__seconds", "answer__imported", "answer__created_at"),
    ),
    summarise=_summarise,
)
