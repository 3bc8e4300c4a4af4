"""An import writes in short transactions, and still saves everything or nothing."""

import json
from itertools import count
from unittest.mock import patch

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts.models import User
from annotation import jobs
from annotation.db import pacing
from annotation.models import Answer, Job, Seat, Subject
from annotation.queue.answering import submit
from annotation.queue.conflicts import PausedError
from annotation.tasks import sweep
from exports.releases import start_release
from imports import gold, save_imported_gold
from imports.answers import import_path
from tests.support.factories import answer, make_project, member, pairs, take
from twinread_site.cli.site import open_project

REPORTS = 7
"""One while reading, and then one for each of three images while reserving and while saving."""
RESERVED, HALF_SAVED = 3, 5


@pytest.fixture
def project():
    return make_project(images=4)


@pytest.fixture
def job(project, tmp_path, monkeypatch):
    """An import of two equal answers to three of the four images, an image at a time."""
    monkeypatch.setattr(pacing, "MAX_BATCH", 1)
    rows = (
        {"image": f"{n}.png", "annotator": who, "answer": pairs()} for n in "123" for who in "ab"
    )
    (tmp_path / "answers.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return import_path(project, tmp_path / "answers.jsonl")


def at_report(number, action):
    numbers = count()
    return lambda done, total: next(numbers) == number and action()


def interrupt(job, number, error=SystemExit):
    def stop():
        raise error

    with pytest.raises(error):
        jobs.run(job.pk, at_report(number, stop))
    Job.objects.update(heartbeat_at=timezone.now() - 2 * jobs.SILENCE)


def outcome():
    """Return the numbers of answers and of seats on offer, once nothing is reserved."""
    assert not Subject.objects.filter(reserved=True).exists()
    assert not Job.objects.filter(exclusive=True).exists()
    return Answer.objects.count(), Seat.objects.filter(on_offer=True).count()


NOTHING, EVERYTHING = (0, 8), (6, 2)


@pytest.mark.parametrize("number", range(REPORTS))
def test_an_import_that_dies_at_any_point_is_finished_by_its_next_attempt(job, number):
    interrupt(job, number)

    assert jobs.run(job.pk).state == "done"
    assert outcome() == EVERYTHING


@pytest.mark.parametrize("number", range(REPORTS))
def test_ctrl_c_leaves_nothing_or_the_next_command_saves_the_rest(job, number, monkeypatch):
    monkeypatch.setattr("twinread_site.cli.site.open_site", lambda: None)
    interrupt(job, number, KeyboardInterrupt)

    open_project(job.project.slug)

    assert outcome() == (NOTHING if number <= RESERVED else EVERYTHING)
    assert User.objects.count() == (0 if number <= RESERVED else 2)


@pytest.mark.usefixtures("transactional_db")
def test_batches_in_their_own_transactions_save_everything(job):
    assert jobs.run(job.pk).state == "done"
    assert outcome() == EVERYTHING


def test_a_committed_import_cannot_be_cancelled(job):
    assert jobs.run(job.pk, at_report(HALF_SAVED, lambda: jobs.cancel(job))).state == "done"
    assert outcome() == EVERYTHING


def test_annotators_get_other_images_while_an_import_is_unfinished(project, job):
    interrupt(job, HALF_SAVED)

    assert take(member(project, "ana")).item.name == "4.png"


def test_a_seat_that_is_taken_before_it_is_reserved_refuses_the_whole_import(project, job):
    ana = member(project, "ana")

    job = jobs.run(job.pk, at_report(1, lambda: answer(ana, pairs())))

    [problem] = jobs.report_of(job).problems
    assert "line 4: b is a third annotator" in str(problem)
    assert outcome() == (1, 7)


def test_an_imported_annotator_cannot_submit_another_answer_once_it_is_reserved(project, job):
    assignment = take(member(project, "a"))

    def submit_another():
        with pytest.raises(PausedError):
            submit(assignment, pairs(("teh", "the")))

    assert jobs.run(job.pk, at_report(RESERVED, submit_another)).state == "done"
    assert project.items.filter(state="gold").count() == 3


def test_a_release_first_finishes_an_interrupted_import(project, job):
    interrupt(job, HALF_SAVED)

    release = start_release(project, "1")
    jobs.run(release.job.pk)

    release.refresh_from_db()
    assert release.facts["counts"]["released"] == 3


def test_an_import_that_cannot_be_finished_says_so_and_frees_its_seats(job, tmp_path):
    interrupt(job, HALF_SAVED)
    (tmp_path / "answers.jsonl").unlink()

    assert "Only a part" in str(jobs.report_of(jobs.run(job.pk)).problems[-1])
    sweep()

    assert outcome() == (4, 4)


def gold_job(project, tmp_path, **options):
    rows = ({"image": f"{n}.png", "annotator": "a", "answer": pairs()} for n in "123")
    (path := tmp_path / "gold.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return gold.import_path(project, path, options={"as_gold": True}, **options)


@pytest.mark.parametrize("number", range(3))
def test_an_import_of_gold_that_dies_is_finished_too(project, tmp_path, monkeypatch, number):
    monkeypatch.setattr(pacing, "MAX_BATCH", 1)
    interrupt(job := gold_job(project, tmp_path), number)
    assert project.items.filter(state="gold").count() == number

    assert jobs.run(job.pk).state == "done"
    assert (project.items.filter(state="gold").count(), outcome()) == (3, (0, 2))


def test_imported_gold_keeps_what_a_lead_edits_meanwhile(project, tmp_path, monkeypatch):
    def fill_in(entry, original=save_imported_gold._fill_in_item):
        entry.item.source = "the file"
        return original(entry)

    monkeypatch.setattr(save_imported_gold, "_fill_in_item", fill_in)
    monkeypatch.setattr(pacing, "MAX_BATCH", 1)
    withhold = at_report(1, lambda: project.items.update(redistributable=False))

    assert jobs.run(gold_job(project, tmp_path).pk, withhold).state == "done"
    assert project.items.filter(source="the file", redistributable=False).count() == 3


def test_a_resumed_import_of_gold_saves_the_rest_in_spite_of_a_conflict(project, tmp_path):
    with patch.object(pacing, "MAX_BATCH", 1):
        interrupt(job := gold_job(project, tmp_path), 1)
    project.items.filter(name="2.png").update(state="rejected")

    assert jobs.run(job.pk).state == "failed"
    assert project.items.filter(state="gold").count() == 2


@pytest.mark.parametrize("as_gold", [False, True])
def test_a_dry_run_writes_only_to_its_job(project, job, tmp_path, as_gold):
    answers = import_path(project, tmp_path / "answers.jsonl", dry_run=True)
    dry_run = gold_job(project, tmp_path, dry_run=True) if as_gold else answers

    with CaptureQueriesContext(connection) as queries:
        summary = jobs.report_of(jobs.run(dry_run.pk)).summary

    assert ("imported gold: 3" if as_gold else "Answers to add: 6") in summary

    writes = [query["sql"] for query in queries if "SELECT " not in query["sql"]]
    assert {sql.split(" SET ")[0] for sql in writes} == {'UPDATE "annotation_job"'}
