"""The registry of stages: what a seat's holder sees, what they must answer, and what follows."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from django.db.models import Q, QuerySet
from django.utils.functional import Promise
from pydantic import BaseModel, ValidationError

from annotation.models import Answer, Assignment, Role, Seat
from annotation.queue.seats import LockedSubject, lock_subject, lock_with_item
from twinread import kinds
from twinread.errors import InputError

if TYPE_CHECKING:
    from annotation.access import Access

_Shape = TypeVar("_Shape", bound=BaseModel)


class Stage(ABC):
    name: ClassVar[str]
    title: ClassVar[Promise]
    role: ClassVar[Role]
    occasional: ClassVar[bool] = False
    """Whether it stays out of sight of those for whom it has no work."""
    shows_name: ClassVar[bool] = True
    """Whether the holder is told the name of the image's file."""
    blind: ClassVar[bool] = True
    """Whether it is closed to a lead who has opened the image's answers."""
    shows_gold: ClassVar[bool] = False
    """Whether the holder sees the image's gold, or a part of it."""
    keeps_drafts: ClassVar[bool] = False
    """Whether a draft is still of use after the gold that was shown has changed."""
    needs_admission: ClassVar[bool] = False
    """Whether a project's entry test comes before it."""
    max_held: ClassVar[int] = 2
    displayed_as: ClassVar[str] = ""
    """Another stage, among whose seats its own are dealt, and from which nobody can tell them."""

    @property
    def roles(self) -> tuple[Role, ...]:
        """The roles that may work at this stage. `role` is the usual one."""
        return (self.role,)

    def is_due(self, access: "Access") -> bool:
        """For a stage that poses as another: whether the next seat is to be one of its own."""
        return False

    def is_open_to(self, access: "Access") -> bool:
        """Return whether a member who has the role may do any work at this stage."""
        return True

    def restriction_filter(self, access: "Access") -> Q:
        """Return a condition on rows with a `subject`: this stage never offers it to the person."""
        return Q()

    def ineligible_users(self, seats: QuerySet[Seat]) -> Iterable[tuple[int, int | None]]:
        """Return `restriction_filter` for everybody at once, as pairs of a seat id and a user id.

        Only the search for unassignable work uses it, so the stages that it ignores need none.
        """
        return ()

    def lock(self, assignment: Assignment) -> LockedSubject:
        """Lock whatever an answer may change, and return the assignment's own table."""
        subject = assignment.subject
        # Only the first round's subject comes before all whose locks a change of gold takes.
        return lock_subject(subject.pk) if subject.round == 1 else lock_with_item(subject)

    def present(self, assignment: Assignment) -> dict[str, Any]:
        """Return what the holder sees besides the image. It takes no lock.

        Raises `ChangedError` if a revision has just taken that away, and so ended the assignment.
        """
        return {}

    def clean(self, assignment: Assignment, raw: object) -> kinds.Answer:
        """The answer as it will be stored. Raises `InputError`."""
        project = assignment.project
        return project.kind.clean(raw, project.taxonomy, assignment.item.image.size)

    def feedback(self, assignment: Assignment) -> dict[str, Any]:
        """What the holder is told once they have answered."""
        return {}

    def explain_empty(self, access: "Access", asked: "Stage") -> dict[str, Any]:
        """Return what this stage adds to the reply when there is no work at the stage `asked`."""
        return {}

    def has_seen_results(self, table: LockedSubject, assignment: Assignment) -> bool:
        """Return whether the holder has learnt something that rules out revising this answer."""
        return self.blind and table.is_ineligible(assignment.holder_id, self.name)

    @abstractmethod
    def answered(self, table: LockedSubject, answer: Answer) -> None:
        """Act on a first answer."""

    def revised(self, table: LockedSubject, answer: Answer, earlier: Answer) -> None:
        """Act on a changed answer, and reopen whatever rests on `earlier`.

        All of the image's subjects are locked.
        """
        self.answered(table, answer)

    def note_revised(self, table: LockedSubject, answer: Answer) -> None:  # noqa: B027
        """Act on a revision that changes only the note, and so reopens nothing."""


def validated(shape: type[_Shape], raw: object) -> _Shape:
    """For a stage whose answer is not in the shape of the project's kind."""
    try:
        return shape.model_validate(raw)
    except ValidationError as error:
        raise InputError.from_validation(error) from None


STAGES: dict[str, Stage] = {}
"""Every stage, by name. `annotation.stages.registry` lists their classes."""


def register(stage: Stage) -> None:
    STAGES[stage.name] = stage


def open_stages() -> list[Stage]:
    """Those that a person can ask for."""
    return [stage for stage in STAGES.values() if not stage.displayed_as]


def get_displayed_stage(name: str) -> Stage:
    """The stage that the holder of a seat believes it to be."""
    return STAGES[STAGES[name].displayed_as or name]


def stages_displayed_as(stage: Stage) -> list[Stage]:
    return [each for each in STAGES.values() if get_displayed_stage(each.name) is stage]
