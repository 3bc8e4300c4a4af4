"""Images on which several different models give the same answer against the gold."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from django.utils.translation import gettext_lazy as _

from accounts.models import User
from adjudication import rechecks
from annotation import jobs
from annotation.jobs.arguments import Arguments
from annotation.models import Job
from evaluation.benchmarks import benchmark_of
from evaluation.leaderboard import marks_of, scorer_name
from evaluation.models import Run
from evaluation.results import Result
from exports.models import Release
from exports.release_index import is_large
from twinread import scoring
from twinread.boxes import iou
from twinread.errors import Message
from twinread.kinds.scorers import Marked
from twinread.text import bare, fold

FEWEST_MODELS = 2
SAME_BOX_IOU = 0.5
"""The IoU from which two models' boxes are one answer."""


@dataclass
class Objection:
    """Parts that some models predict and the gold lacks or, if `omission`, that they leave out."""

    parts: list[Marked]
    omission: bool
    run_id: int
    """The first run that has it."""
    models: set[str] = field(default_factory=set)

    @property
    def weight(self) -> tuple[bool, int]:
        """Return a sort key that ranks additions above omissions.

        Models miss the same hard text far more often than they invent the same text.
        """
        return not self.omission, len(self.models)


class Suspect(NamedTuple):
    """An image whose gold may be wrong, represented by its most doubtful case."""

    item_id: str
    case_id: str
    objections: list[Objection]
    backers: set[str]
    """The other models whose answers match the gold."""


def runs_by_model(release: Release) -> dict[str, list[Run]]:
    """Group the finished runs by model, under a title for each.

    A model's different strategies, and uploads under its name, count as the same model.
    """
    runs = list(release.runs.finished().exclude(source=Run.Source.PEOPLE).order_by("pk"))
    ids = {fold(run.title): fold(run.model_id) for run in runs if run.model_id}
    alike = defaultdict(list)
    for run in runs:
        alike[fold(run.model_id) or ids.get(fold(run.title), fold(run.title))].append(run)
    titled = defaultdict[str, list[Run]](list)
    for group in alike.values():
        titled[group[0].title] += group
    return dict(titled)


def suspects_of(release: Release, min_models: int = FEWEST_MODELS) -> list[Suspect]:
    """Return the images on which `min_models` models contradict the gold, most doubtful first."""
    return suspects_result(release, min_models).get()


def suspects_result(release: Release, min_models: int) -> Result[list[Suspect]]:
    models = runs_by_model(release)
    runs = chain(*models.values())
    return Result(release, f"suspects/{min_models}", runs, lambda: _find(models, min_models))


class SendArguments(Arguments, frozen=True):
    release_id: int
    min_models: int


def start_sending(release: Release, min_models: int, by: User) -> Message | Job:
    """Do `send_suspects` and return what was sent or, for a large release, the job that will."""
    if not is_large(release):
        return _describe_sent(*send_suspects(release, min_models, by=by))
    arguments = SendArguments(release_id=release.pk, min_models=min_models)
    jobs.send(job := jobs.new_job(release.project, SEND, arguments, release.version, by))
    return job


def send_suspects(
    release: Release, min_models: int = FEWEST_MODELS, *, by: User | None = None
) -> tuple[int, int]:
    """Send the suspects for a recheck, and return the result of `rechecks.send`.

    The controls are drawn from the other images that models were asked about.
    """
    items = {item.key: item for item in release.project.items.all()}
    doubted = {suspect.item_id for suspect in suspects_of(release)}
    runs = chain(*runs_by_model(release).values())
    asked = {
        case.item.id
        for name in set(map(scorer_name, runs))
        for case in scoring.scorer_of(benchmark_of(release), name).cases()
    }
    return rechecks.send(
        release.project,
        [items[suspect.item_id] for suspect in suspects_of(release, min_models)],
        [items[key] for key in asked - doubted],
        by=by,
    )


def _find(models: dict[str, list[Run]], min_models: int) -> list[Suspect]:
    cases: dict[str, Suspect] = {}
    backers = defaultdict(set)
    for model, runs in models.items() if len(models) >= min_models else ():
        for run in runs:
            for mark in (marks := marks_of(run, run.case_ids)):
                case = mark.case
                if marks.is_right(mark):
                    backers[case.id].add(model)
                    continue
                gold, predicted = marks.sides(mark)
                blank = Suspect(case.item.id, case.id, [], backers[case.id])
                known = cases.setdefault(case.id, blank).objections
                for deviation in _find_deviations(run, mark, gold, predicted):
                    _get_or_add(deviation, known, gold).models.add(model)

    images: dict[str, Suspect] = {}
    shared = (_keep_shared(suspect, min_models) for suspect in cases.values())
    for suspect in sorted(filter(None, shared), key=_rank_key, reverse=True):
        images.setdefault(suspect.item_id, suspect)
    return list(images.values())


def _find_deviations(
    run: Run, mark: scoring.Mark, gold: Sequence[Marked], predicted: Sequence[Marked]
) -> Iterator[Objection]:
    """Yield a prediction's deviations. A missing, unreadable or blank reply has none."""
    added = [part for part in predicted if not part.matched]
    yield from (Objection([part], False, run.pk) for part in added if any(_content(part)))
    missed = [part for part in gold if not part.matched]
    if missed and not added and mark.state == "parsed" and mark.case.id == mark.case.item.id:
        yield Objection(missed, True, run.pk)


def _get_or_add(deviation: Objection, known: list[Objection], gold: Sequence[Marked]) -> Objection:
    """Return the equivalent deviation in `known`. If there is none, add this one first."""
    part, content = deviation.parts[0], _content(deviation.parts[0])
    # Where the gold has the text too, only the box is at issue.
    is_about_box = any(content[0] == _content(other)[0] and other.box for other in gold)

    def is_equivalent(other: Objection) -> bool:
        if deviation.omission or other.omission:
            return (other.omission, other.parts) == (deviation.omission, deviation.parts)
        if _content(first := other.parts[0]) != content:
            return False
        return not is_about_box or bool(
            part.box and first.box and iou(part.box, first.box) >= SAME_BOX_IOU
        )

    if (same := next(filter(is_equivalent, known), None)) is None:
        known.append(same := deviation)
    return same


def _content(part: Marked) -> tuple[str, tuple[str, ...]]:
    return bare(part.text) or fold(part.text), tuple(part.labels)


def _keep_shared(suspect: Suspect, min_models: int) -> Suspect | None:
    """Return the suspect with only the deviations that enough models share, or None."""
    objections = [
        deviation for deviation in suspect.objections if len(deviation.models) >= min_models
    ]
    objections.sort(key=lambda deviation: deviation.weight, reverse=True)
    backers = suspect.backers.difference(*(deviation.models for deviation in objections))
    return suspect._replace(objections=objections, backers=backers) if objections else None


def _rank_key(suspect: Suspect) -> tuple[object, ...]:
    return suspect.objections[0].weight, -len(suspect.backers), suspect.case_id


def _describe_sent(suspects: int, controls: int) -> Message:
    if not suspects:
        return Message("Every suspect has been sent already, or is flagged.")
    return Message(
        "Sent for a second look. Suspects: %(suspects)s. Controls: %(controls)s.",
        suspects=suspects,
        controls=controls,
    )


def _send(job: Job, arguments: SendArguments, progress: jobs.Progress) -> jobs.Report:
    release = job.project.releases.get(pk=arguments.release_id)
    release.require_not_withdrawn()
    return jobs.Report(_describe_sent(*send_suspects(release, arguments.min_models, by=job.author)))


SEND = jobs.JobType("send_suspects", _("Send suspects for a second look"), SendArguments, _send)
