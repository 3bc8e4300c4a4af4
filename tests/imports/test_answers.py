import json
import sys
from functools import partial
from importlib import import_module

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts.models import User
from adjudication.models import Comparison
from adjudication.stats.agreement import agreement_of
from annotation import jobs
from annotation.db import pacing
from annotation.models import Answer, Assignment, Item
from imports import answers
from imports.answer_rows import Row, Rows
from imports.answers import import_path
from tests.support.factories import (
    add_images,
    answer,
    make_project,
    member,
    pairs,
    region,
    take,
    together,
)
from twinread.agreement import measure_file

CLEAN, TYPO = pairs(), pairs(("teh", "the"))


@pytest.fixture
def project():
    return make_project(images=3)


@pytest.fixture
def file(tmp_path):
    def file(*rows, name="answers.jsonl"):
        lines = (dict(zip(("image", "annotator", "answer"), row, strict=True)) for row in rows)
        (tmp_path / name).write_text("\n".join(map(json.dumps, lines)))
        return tmp_path / name

    return file


def run(project, path):
    """Return the summary of a job that was done, or the problems of one that failed."""
    job = jobs.run(import_path(project, path).pk)
    summary, problems = jobs.report_of(job)
    return summary if job.state == "done" else list(map(str, problems))


def summary(added, present=0):
    return f"Answers added: {added}. Already here: {present}."


def states(project):
    return list(project.items.order_by("pk").values_list("state", flat=True))


def both_on(numbers):
    return [(f"{n}.png", who, body) for n in numbers for who, body in [("a", CLEAN), ("b", TYPO)]]


def test_an_import_creates_comparisons_gold_and_disputes(project, file):
    path = file(("1.png", "a", TYPO), ("1.png", "b", TYPO), *both_on([2]), ("3.png", "a", CLEAN))

    assert run(project, path) == summary(5)
    assert states(project) == ["gold", "disputed", "started"]
    assert Answer.objects.filter(imported=True).count() == 5
    assert agreement_of(project)["kappa"] == measure_file(path)["kappa"]


def test_the_queue_continues_from_the_imported_answers(project, file):
    run(project, file(*both_on([1]), ("2.png", "a", CLEAN)))

    author = member(project, "a", "annotator", "adjudicator")
    assert take(author).item.name == "3.png"
    assert take(author, "adjudicate") is None
    assert take(member(project, "judge", "adjudicator"), "adjudicate").item.name == "1.png"
    answer(member(project, "c"), CLEAN)
    assert states(project)[1] == "gold"


def test_an_unknown_annotator_becomes_an_account_that_cannot_sign_in(project, file):
    known = member(project, "Ana").user

    run(project, file(("1.png", "ANA", CLEAN), ("1.png", "李雷", CLEAN)))

    new = User.objects.exclude(pk=known.pk).get()
    assert (new.username, new.has_usable_password()) == ("李雷", False)
    assert {a.holder for a in Assignment.objects.all()} == {known, new}


def test_importing_again_adds_nothing_even_in_another_order(project, file):
    two = [("teh", "the"), ("adn", "and")]
    run(project, file(("1.png", "a", pairs(*two))))

    again = file(("1.png", "a", pairs(*reversed(two))), *[("1.png", "b", CLEAN)] * 2)

    assert run(project, again) == summary(1, present=2)
    assert run(project, again) == summary(0, present=3)
    assert (Answer.objects.count(), Comparison.objects.count()) == (2, 1)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (("3.png", "c", CLEAN), "c is a third annotator on this image, after “a”, “b”"),
        (("3.png", "a", TYPO), "a has given another answer"),
        (("9.png", "a", CLEAN), "no image named “9.png”"),
        (("3.png", "x" * 151, CLEAN), "at most 150 characters"),
        (("3.png", "a", {"labels": []}), "pairs: Field required"),
        (("3.png", "a", {"pairs": [TYPO["pairs"][0] | {"box": [0, 0, 401, 9]}]}), "outside"),
        (("3.png", "a", {"pairs": [TYPO["pairs"][0] | {"type": "odd"}]}), "“odd” is not a label"),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_imported(project, file, monkeypatch, row, cause):
    monkeypatch.setattr(answers, "BATCH", 1)

    problems = run(project, file(*both_on([1, 2, 3]), row))

    assert all(problem.startswith("answers.jsonl, line 7") for problem in problems)
    assert cause in problems[0]
    assert states(project) == ["new"] * 3
    assert not any(model.objects.exists() for model in (Answer, Assignment, Comparison, User))


def test_an_answer_given_here_counts_towards_the_two(project, file):
    answer(member(project, "ana"), CLEAN)

    assert run(project, file(*both_on([1]))) == [
        "answers.jsonl, line 2: b is a third annotator on this image, after “a”, “ana”."
    ]
    assert run(project, file(("1.png", "a", CLEAN))) == summary(1)
    assert states(project)[0] == "gold"


def test_a_held_seat_is_not_filled_until_its_assignment_expires(project, file):
    take(member(project, "ana"))
    path = file(*both_on([1]))

    assert "Somebody is annotating" in run(project, path)[0]
    Assignment.objects.update(expires_at=timezone.now())
    assert run(project, path) == summary(2)


def test_an_answer_fills_the_seat_that_its_annotator_holds(project, file):
    author = member(project, "a")
    take(author)

    assert run(project, file(*both_on([1]))) == summary(2)
    assert take(author).item.name == "2.png"


def test_an_unknown_label_is_named_in_its_own_row_of_a_table(tmp_path):
    path = tmp_path / "answers.csv"
    path.write_text("image,annotator,label\n1.png,a,Tiny\n1.png,a,huge\n")

    assert run(make_project("labels", 1), path) == [
        "answers.csv, row 3: “huge” is not a label of this taxonomy."
    ]


def test_regions_are_stored_as_they_would_be_from_the_editor(file):
    project = make_project("regions", 1, taxonomy="advspot")
    path = file(("1.png", "a", {"regions": [region(box=(1.0, 2.5, 30, 40), labels=["Tiny"])]}))

    run(project, path)

    assert Answer.objects.get().body == {"regions": [region(box=(1, 2.5, 30, 40), labels=["tiny"])]}
    assert run(project, path) == summary(0, present=1)


@pytest.mark.parametrize("typed", ["set/a/Café.png", "./SET\\a\\cafe\u0301.PNG", "a/Café.png"])
def test_an_image_is_found_by_its_name_in_any_spelling_or_by_its_suffix(project, file, typed):
    project.items.filter(name="2.png").update(name="set/a/Café.png")
    project.items.filter(name="3.png").update(name="set/b/Café.png")

    assert run(project, file((typed, "a", CLEAN))) == summary(1)
    assert states(project) == ["new", "started", "new"]


def test_images_with_the_same_name_are_distinguished_by_id(project, file):
    project.items.update(name="1.png")
    second = Item.objects.order_by("pk")[1]

    assert f"1.png ({second.key})" in run(project, file(("1.png", "a", CLEAN)))[0]
    assert run(project, file((second.key, "a", CLEAN))) == summary(1)
    assert states(project) == ["new", "started", "new"]


def test_a_cancelled_import_adds_nothing(project, file):
    job = import_path(project, file(*both_on([1, 2])))

    assert jobs.run(job.pk, lambda done, total: jobs.cancel(job)).state == "cancelled"
    assert not Answer.objects.exists()


@pytest.mark.usefixtures("transactional_db")
def test_concurrent_imports_share_accounts_and_compare_each_image_once(project, file):
    rows = both_on([1, 2, 3])
    paths = [file(*rows[:4], name="one.jsonl"), file(*rows[:1:-1], name="two.jsonl")]

    outcomes = together(*(partial(run, project, path) for path in paths))

    assert sorted(outcomes) == [summary(2, present=2), summary(4)]
    assert (User.objects.count(), Answer.objects.count(), Comparison.objects.count()) == (2, 6, 3)


def test_queries_do_not_grow_with_the_rows_of_a_batch(project, file, monkeypatch):
    monkeypatch.setattr(pacing, "FIRST_BATCH", 30)

    def queries(numbers):
        disputed, agreed = numbers[::2], numbers[1::2]
        path = file(*both_on(disputed), *((f"{n}.png", who, TYPO) for n in agreed for who in "ab"))
        with CaptureQueriesContext(connection) as captured:
            assert run(project, path) == summary(2 * len(numbers))
        return len(captured)

    add_images(project, 27, size=(8, 8))
    queries(range(1, 3))

    assert queries(range(3, 5)) == queries(range(5, 31))


def test_rows_come_back_by_image_as_they_were_added():
    ids, rows = range(40, -1, -1), Rows()
    added = [(pk, Row(f"\udcff, line {pk}", who, {"box": [0.1, pk]})) for who in "ba" for pk in ids]
    for pk, row in (added := added[:-1]):
        rows.add(pk, row)

    assert list(rows.by_image()) == [(i, [r for pk, r in added if pk == i]) for i in sorted(ids)]
    assert rows.count_images() == (41, 40)


def test_scipy_is_not_first_imported_under_sqlites_write_lock(tmp_path, monkeypatch):
    project, loaded = make_project("regions", images=1), []
    rows = ({"image": "1.png", "annotator": who, "answer": {"regions": []}} for who in "ab")
    (path := tmp_path / "answers.jsonl").write_text("\n".join(map(json.dumps, rows)))
    monkeypatch.setattr("scipy.optimize", import_module("scipy.optimize"))  # To restore it.
    monkeypatch.delitem(sys.modules, "scipy.optimize")
    monkeypatch.setattr(
        "imports.save_imported_answers.advance",
        lambda *_: loaded.append("scipy.optimize" in sys.modules),
    )

    assert run(project, path) == summary(2)
    assert loaded == [connection.vendor == "sqlite"]
