"""Simulated questions in every state, written and reviewed through the real queue."""

from itertools import groupby

from accounts.users import ensure_user
from adjudication.gold import record_gold
from adjudication.models import Gold
from annotation.access import Access, get_project_access
from annotation.models import Project, Role
from annotation.projects.members import add_member
from annotation.queue.answering import submit
from annotation.queue.taking import take_next
from annotation.stages.base import STAGES
from questions.models import Question
from questions.wordings import STAGE, write
from twinread.languages import base_language

REVIEWED, WAITING = 24, 16
OBJECTIONS = {5: "wrong_gold", 8: "reject", 17: "reject"}
HIGHEST = {"en": "What does the highest line of text say?", "zh": "图中最上面一行文字写的是什么？"}
LOWEST = {"en": "What does the lowest line of text say?", "zh": "图中最下面一行文字写的是什么？"}
QUOTING = {"en": "Which line reads “%s”?", "zh": "哪一行写着“%s”？"}


def add_questions(project: Project) -> None:
    """Write questions about the top and bottom lines of gold images, and review some."""
    if not project.kind.has_questions:
        return
    writer, reviewer = _join(project, "simulated-6"), _join(project, "simulated-7")
    worded = _question_texts(project)
    for index, (question, text) in enumerate(worded[:REVIEWED]):
        write(question, text, writer.user, insist=True)
        for assignment in take_next(reviewer, STAGES[STAGE]):
            submit(assignment, {"verdict": OBJECTIONS.get(index, "accept")}, note="Simulated.")
    for index, (question, text) in enumerate(worded[REVIEWED : REVIEWED + WAITING]):
        careless = QUOTING[_language(question)] % question.answer
        write(question, careless if index % 5 == 1 else text, writer.user, insist=True)
    _move_gold_region(worded[0][0])


def _join(project: Project, name: str) -> Access:
    add_member(project, user := ensure_user(name), [Role.REVIEWER])
    return get_project_access(user, project.slug)


def _question_texts(project: Project) -> list[tuple[Question, str]]:
    questions = project.questions.filter(state=Question.State.UNDRAFTED).select_related("item")
    worded = []
    for _, group in groupby(questions.order_by("item"), key=lambda question: question.item_id):
        highest, *rest = sorted(group, key=lambda question: question.region["box"][1])
        worded.append((highest, HIGHEST[_language(highest)]))
        worded += [(lowest, LOWEST[_language(lowest)]) for lowest in rest[-1:]]
    return worded


def _language(question: Question) -> str:
    return base_language(question.item.language)


def _move_gold_region(question: Question) -> None:
    """Move the question's gold region by a pixel, so that the question becomes outdated."""
    project, old = question.project, Gold.objects.current().get(item=question.item)
    left, top, right, bottom = question.region["box"]
    moved = question.region | {"box": [left + 1, top, right, bottom]}
    moved.pop("polygon", None)
    field = project.kind.field
    body = old.body | {
        field: [moved if region == question.region else region for region in old.body[field]]
    }
    new = Gold(item=old.item, subject=old.subject, body=body, decided_by=old.decided_by)
    record_gold(project, [new])
