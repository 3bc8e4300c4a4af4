import csv
from datetime import datetime

import pytest

from annotation.models import Answer, Recruit
from annotation.projects.members import remove_member
from annotation.queue.answering import submit
from annotation.queue.leases import skip
from tests.support.factories import answer, make_project, member, pairs, signed_in, take

PATH = "/projects/signs/timesheet"
COLUMNS = (
    "day",
    "person",
    "participant_id",
    "tasks",
    "annotate",
    "active_seconds",
    "untimed_tasks",
)


def dated(moment, **changes):
    """Move the latest answer to a moment in UTC."""
    latest = Answer.objects.filter(pk=Answer.objects.latest("pk").pk)
    latest.update(created_at=datetime.fromisoformat(f"2025-03-{moment}Z"), **changes)


@pytest.fixture
def lead(settings):
    """In Shanghai, 16:00 UTC is midnight."""
    settings.TIME_ZONE = "Asia/Shanghai"
    project = make_project(images=5)
    ada, formula = member(project, "ada"), member(project, "=1+1")
    Recruit.objects.create(project=project, user=ada.user, participant_id="p1")
    answer(ada, pairs(), seconds=3600)
    dated("01T01:00")
    revised = answer(ada, pairs(), seconds=61.5)
    dated("01T15:59")
    revised.refresh_from_db()
    submit(revised, pairs(("teh", "the")), seconds=4)
    dated("01T16:01")
    answer(ada, pairs(), seconds=99)
    dated("01T16:02", imported=True)
    skip(take(ada))
    answer(formula, pairs())
    dated("02T03:00")
    remove_member(project.memberships.get(user=ada.user))
    return signed_in(member(project, "lead", "lead").user)


def rows(lead, columns=COLUMNS, **period):
    lines = lead.get(f"{PATH}.csv", period).content.decode("utf-8-sig").splitlines()
    return [tuple(row[name] for name in columns) for row in csv.DictReader(lines)]


def test_a_task_counts_once_on_its_local_day_and_a_revision_adds_only_time(lead):
    assert rows(lead) == [
        ("2025-03-02", "'=1+1", "", "1", "1", "0.0", "1"),
        ("2025-03-02", "ada", "p1", "0", "0", "4.0", "0"),
        ("2025-03-01", "ada", "p1", "2", "2", "3661.5", "0"),
    ]
    assert rows(lead, ("active_hours", "first_answer", "last_answer"), end="2025-03-01") == [
        ("1.0171", "2025-03-01T09:00:00+08:00", "2025-03-01T23:59:00+08:00")
    ]
    assert rows(lead, start="2025-03-02") == rows(lead)[:2]


def test_the_page_has_totals_and_the_method(lead):
    page = lead.get(PATH)

    totals = [(row["entry"].name, row["tasks"], row["time"]) for row in page.context["totals"]]
    assert totals == [("=1+1", [1], "0:00:00"), ("ada", [2], "1:01:06")]
    assert "Asia/Shanghai" in page.text
    assert "longer than 30 seconds" in page.text


def test_a_refused_answer_adds_its_time_once_and_no_task(lead):
    assignment = Answer.objects.latest("pk").assignment
    for seconds in (10, 12):
        assignment.answers.create(body={}, guideline_version=0, outcome="late", seconds=seconds)

    assert rows(lead, ("tasks", "active_seconds"), start="2025-03-03") == [("0", "12.0")]


@pytest.mark.parametrize(
    "period",
    [{"start": "soon"}, {"start": "0001-01-01"}, {"start": "2025-03-02", "end": "2025-03-01"}],
)
def test_a_bad_period_is_refused(lead, period):
    assert [lead.get(path, period).status_code for path in (PATH, f"{PATH}.csv")] == [400, 400]
