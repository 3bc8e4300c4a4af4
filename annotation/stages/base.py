"""The base class of a stage: what a seat's holder sees, what they answer, and what follows."""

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

_Model = TypeVar("_Model", bound=BaseModel)


class Stage(ABC):
    name: ClassVar[str]
    title: ClassVar[Promise]
    role: ClassVar[Role]
    occasional: ClassVar[bool] = False
    """Whether it is hidden from people who have no work at it."""
    shows_name: ClassVar[bool] = True
    """Whether the holder is told the name of the image's file."""
    blind: ClassVar[bool] = True
    """Whether it is closed to a lead who has opened the image's answers."""
    shows_gold: ClassVar[bool] = False
    """Whether the holder sees the image's gold, or a part of it."""
    keeps_drafts: ClassVar[bool] = False
    """Whether a draft is still of use after the gold that was shown has changed."""
    needs_entry_test: ClassVar[bool] = False
    """Whether a project's entry test comes before it."""
    counts_towards_cap: ClassVar[bool] = True
    """Whether its tasks use up a member's cap."""
    max_held: ClassVar[int] = 2
    displayed_as: ClassVar[str] = ""
    """The stage that its tasks are mixed into and look like, as hidden practice does."""

    @property
    def roles(self) -> tuple[Role, ...]:
        """Return the roles that may work at this stage. `role` is the usual one."""
        return (self.role,)

    def is_due(self, access: "Access") -> bool:
        """Return whether the next task should be this stage's. Only used with `displayed_as`."""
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
        """Lock whatever an answer may change, and return the assignment's own subject."""
        subject = assignment.subject
        # Only the first round's subject comes before all whose locks a change of gold takes.
        return lock_subject(subject.pk) if subject.round == 1 else lock_with_item(subject)

    def present(self, assignment: Assignment) -> dict[str, Any]:
        """Return what the holder sees besides the image. It takes no lock.

        Raises `ChangedError` if a revision has just taken that away, and so ended the assignment.
        """
        return {}

    def clean(self, assignment: Assignment, raw: object) -> kinds.Answer:
        """Validate an answer and return it as it will be stored. Raises `InputError`."""
        project = assignment.project
        return project.kind.clean(raw, project.taxonomy, assignment.item.image.size)

    def feedback(self, assignment: Assignment) -> dict[str, Any]:
        """Return what the holder is told after they have answered."""
        return {}

    def explain_empty(self, access: "Access", asked: "Stage") -> dict[str, Any]:
        """Return what this stage adds to the reply when there is no work at the stage `asked`."""
        return {}

    def has_seen_results(self, locked: LockedSubject, assignment: Assignment) -> bool:
        """Return whether the holder has learnt something that rules out revising this answer."""
        return self.blind and locked.is_ineligible(assignment.holder_id, self.name)

    @abstractmethod
    def answered(self, locked: LockedSubject, answer: Answer) -> None:
        """Act on a first answer."""

    def revised(self, locked: LockedSubject, answer: Answer, earlier: Answer) -> None:
        """Act on a changed answer, and reopen whatever rests on `earlier`.

        All of the image's subjects are locked.
        """
        self.answered(locked, answer)

    def note_revised(self, locked: LockedSubject, answer: Answer) -> None:  # noqa: B027
        """Act on a revision that changes only the note, and so reopens nothing."""


def validated(model: type[_Model], raw: object) -> _Model:
    """Validate an answer with a stage's own model, in place of the project's kind."""
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        raise InputError.from_validation(error) from None


STAGES: dict[str, Stage] = {}
"""Every stage, by name. `annotation.stages.registry` lists their classes."""


def open_stages() -> list[Stage]:
    """Return the stages that a person can ask for."""
    return [stage for stage in STAGES.values() if not stage.displayed_as]


def get_displayed_stage(name: str) -> Stage:
    """Return the stage as which this one is shown to its holder."""
    return STAGES[STAGES[name].displayed_as or name]


def stages_displayed_as(stage: Stage) -> list[Stage]:
    return [each for each in STAGES.values() if get_displayed_stage(each.name) is stage]
