"""Images on which several different models give the same answer against the gold."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from accounts.models import User
from adjudication import rechecks
from evaluation.benchmarks import benchmark_of
from evaluation.leaderboard import kept, key_of, marks_of, scorer_name
from evaluation.models import Run
from exports.models import Release
from twinread import scoring
from twinread.boxes import iou
from twinread.kinds.scorers import Marked
from twinread.text import bare, fold

FEWEST_MODELS = 2
SAME_PLACE = 0.5
"""The IoU from which two models' boxes are one answer."""


@dataclass
class Objection:
    """What some models have and the gold lacks or, for an `omission`, what they all leave out."""

    parts: list[Marked]
    omission: bool
    run_id: int
    """The first run to have made it."""
    models: set[str] = field(default_factory=set)

    @property
    def weight(self) -> tuple[bool, int]:
        """Models miss the same hard text far more often than they invent the same text."""
        return not self.omission, len(self.models)


class Suspect(NamedTuple):
    """An image, by the case of it that is most in doubt."""

    item_id: str
    case_id: str
    objections: list[Objection]
    backers: set[str]
    """The other models that answered as the gold has it."""


def runs_by_model(release: Release) -> dict[str, list[Run]]:
    """Under a title for each model. Its strategies, and uploads in its name, are not others."""
    runs = list(release.runs.finished().exclude(source=Run.Source.PEOPLE).order_by("pk"))
    ids = {fold(run.title): fold(run.model_id) for run in runs if run.model_id}
    alike = defaultdict(list)
    for run in runs:
        alike[fold(run.model_id) or ids.get(fold(run.title), fold(run.title))].append(run)
    titled = defaultdict[str, list[Run]](list)
    for own in alike.values():
        titled[own[0].title] += own
    return dict(titled)


def suspects_of(release: Release, fewest: int = FEWEST_MODELS) -> list[Suspect]:
    """The most doubtful first."""
    models = runs_by_model(release)
    key = key_of(f"suspects/{fewest}", *chain(*models.values()))
    return kept(key, lambda: _find(models, fewest))


def send_suspects(
    release: Release, fewest: int = FEWEST_MODELS, *, by: User | None = None
) -> tuple[int, int]:
    """As `rechecks.send`, with controls from the other images that models were asked about."""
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
        [items[suspect.item_id] for suspect in suspects_of(release, fewest)],
        [items[key] for key in asked - doubted],
        by=by,
    )


def _find(models: dict[str, list[Run]], fewest: int) -> list[Suspect]:
    cases: dict[str, Suspect] = {}
    backers = defaultdict(set)
    for model, runs in models.items() if len(models) >= fewest else ():
        for run in runs:
            for mark in (marks := marks_of(run, run.case_ids)):
                case = mark.case
                if marks.is_right(mark):
                    backers[case.id].add(model)
                    continue
                gold, given = marks.sides(mark)
                blank = Suspect(case.item.id, case.id, [], backers[case.id])
                known = cases.setdefault(case.id, blank).objections
                for objection in _objections(run, mark, gold, given):
                    _joined(objection, known, gold).models.add(model)

    images: dict[str, Suspect] = {}
    shared = (_shared(suspect, fewest) for suspect in cases.values())
    for suspect in sorted(filter(None, shared), key=_doubt, reverse=True):
        images.setdefault(suspect.item_id, suspect)
    return list(images.values())


def _objections(
    run: Run, mark: scoring.Mark, gold: Sequence[Marked], given: Sequence[Marked]
) -> Iterator[Objection]:
    """A missing or unreadable reply makes none, and nor does a question left unanswered."""
    added = [part for part in given if not part.matched]
    yield from (Objection([part], False, run.pk) for part in added if any(_gist(part)))
    missed = [part for part in gold if not part.matched]
    if missed and not added and mark.state == "parsed" and mark.case.id == mark.case.item.id:
        yield Objection(missed, True, run.pk)


def _joined(objection: Objection, known: list[Objection], gold: Sequence[Marked]) -> Objection:
    """The known objection that says the same, which is this one if there was none."""
    part, gist = objection.parts[0], _gist(objection.parts[0])
    # Where the gold has the text too, only the box is at issue.
    is_about_place = any(gist[0] == _gist(other)[0] and other.box for other in gold)

    def says_the_same(other: Objection) -> bool:
        if objection.omission or other.omission:
            return (other.omission, other.parts) == (objection.omission, objection.parts)
        if _gist(first := other.parts[0]) != gist:
            return False
        return not is_about_place or bool(
            part.box and first.box and iou(part.box, first.box) >= SAME_PLACE
        )

    if (same := next(filter(says_the_same, known), None)) is None:
        known.append(same := objection)
    return same


def _gist(part: Marked) -> tuple[str, tuple[str, ...]]:
    return bare(part.text) or fold(part.text), tuple(part.labels)


def _shared(suspect: Suspect, fewest: int) -> Suspect | None:
    objections = [one for one in suspect.objections if len(one.models) >= fewest]
    objections.sort(key=lambda one: one.weight, reverse=True)
    backers = suspect.backers.difference(*(one.models for one in objections))
    return suspect._replace(objections=objections, backers=backers) if objections else None


def _doubt(suspect: Suspect) -> tuple[object, ...]:
    return suspect.objections[0].weight, -len(suspect.backers), suspect.case_id
