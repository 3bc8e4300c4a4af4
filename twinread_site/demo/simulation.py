"""Ten days of simulated work, done through the real queue."""

from datetime import datetime, timedelta
from random import Random

from django.utils import timezone

from accounts.users import ensure_user
from adjudication.models import Comparison, Gold
from annotation.access import Access, get_project_access
from annotation.images.flags import flag
from annotation.models import Assignment, Flag, Project, Role
from annotation.projects.members import add_member
from annotation.queue.answering import submit
from annotation.queue.taking import take_next
from annotation.stages.base import STAGES
from twinread.kinds import Answer
from twinread_site.demo.mistakes import ADD_MISTAKES

DAYS = 10
MISTAKE_RATES = {"simulated-1": 0.04, "simulated-2": 0.06, "simulated-3": 0.08, "simulated-4": 0.3}


class Team:
    """Four simulated annotators, one of them careless, and an adjudicator who is always right."""

    def __init__(self, project: Project, truths: dict[str, Answer]) -> None:
        self.project, self.truths = project, truths
        self.random = Random(project.slug)
        self.annotators = [self._join(name, Role.ANNOTATOR) for name in MISTAKE_RATES]
        self.adjudicator = self._join("simulated-5", Role.ADJUDICATOR)

    def work(self, days: range, images_a_day: int, *, adjudicate: bool = True) -> None:
        for day in days:
            moment = timezone.now() - timedelta(days=DAYS - 1 - day, hours=1)
            for _ in range(images_a_day + self.random.randint(-1, 1)):
                for access in self.random.sample(self.annotators, 2):
                    moment += timedelta(minutes=1)
                    self._annotate(access, moment)
            while adjudicate and (assignment := _take(self.adjudicator, "adjudicate")):
                self._answer(assignment, self.truths[assignment.item.name], moment)

    def leave_unfinished_work(self) -> None:
        """Add a flag for the lead, and images that still need their second answer."""
        if assignment := _take(self.annotators[1], "annotate"):
            flag(assignment, Flag.Reason.UNREADABLE, "A simulated flag.")
        for _ in range(6):
            self._annotate(self.annotators[0], timezone.now())

    def _join(self, name: str, role: Role) -> Access:
        add_member(self.project, user := ensure_user(name), [role])
        return get_project_access(user, self.project.slug)

    def _annotate(self, access: Access, moment: datetime) -> None:
        if assignment := _take(access, "annotate"):
            item, rate = assignment.item, MISTAKE_RATES[access.user.username]
            add_mistakes = ADD_MISTAKES[self.project.kind_name]
            body = add_mistakes(self.truths[item.name], item.image.size, rate, self.random)
            self._answer(assignment, body, moment)

    def _answer(self, assignment: Assignment, body: Answer, moment: datetime) -> None:
        parts = len(body[self.project.kind.field])
        submit(assignment, body, seconds=(5 + 7 * parts) * self.random.lognormvariate(0, 0.3))
        assignment.answers.update(created_at=moment)
        Assignment.objects.filter(pk=assignment.pk).update(taken_at=moment, revisable_until=moment)
        Gold.objects.filter(subject=assignment.subject_id).update(created_at=moment)
        if assignment.stage == "annotate":
            Comparison.objects.filter(subject=assignment.subject_id).update(compared_at=moment)


def _take(access: Access, stage: str) -> Assignment | None:
    return next(iter(take_next(access, STAGES[stage])), None)
