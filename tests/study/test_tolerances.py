import random

import pytest

from adjudication import gold, recomparing
from adjudication.models import Gold
from adjudication.stats.agreement import agreement_of
from adjudication.stats.freshness import refresh
from annotation import jobs
from annotation.models import Project
from annotation.queue.answering import submit
from annotation.queue.conflicts import ChangedError
from exports.releases import start_release
from study import tolerances
from tests.support.factories import (
    answer,
    answer_twice,
    make_project,
    member,
    region,
    signed_in,
    take,
)
from twinread.errors import InputError


def said(text, shift=0):
    return {"regions": [region(text, (40 + shift, 12, 140 + shift, 64))]}


def fresh(project):
    return Project.objects.get(pk=project.pk)


def change(project, **values):
    preview = tolerances.start_preview(fresh(project), values)
    job = tolerances.start_change(preview)
    assert job.state == "done", job.summary
    return preview.arguments.get("counts", {})


def states(project):
    return list(project.items.order_by("pk").values_list("state", flat=True))


def figures(project):
    report = agreement_of(fresh(project))
    return report["items"], report["agreement"]


def test_gold_follows_the_tolerances_unless_a_person_decided_it():
    project = make_project("regions", 4)
    judge = member(project, "judge", "adjudicator")
    decided = answer_twice(project, said("OPEN"), said("open"))
    decision = answer(judge, said("Opens"), "adjudicate")
    answer_twice(project, said("LATE"), said("late"))
    held = take(judge, "adjudicate")
    answer_twice(project, said("BAR"), said("BAR", 20))
    corrected = answer_twice(project, said("PUB"), said("PUB", 20))
    gold.correct(corrected, corrected.golds.get().pk, said("CLUB"), "Why", judge.user)
    assert figures(project) == (4, 0.5)

    counts = change(project, text_tolerance="case", min_iou=0.9)

    assert (counts["now_agrees"], counts["now_differs"], counts["kept"]) == (1, 1, 2)
    assert states(project) == ["gold", "gold", "disputed", "gold"]
    assert Gold.objects.current().get(item=decided).body == said("Opens")
    assert Gold.objects.current().get(item=corrected).body == said("CLUB")
    with pytest.raises(ChangedError):
        submit(held, said("LATE"))
    submit(decision, said("Opened"))

    change(project, text_tolerance="exact", min_iou=0.5)

    assert states(project) == ["gold", "disputed", "gold", "gold"]
    assert Gold.objects.current().get(item=decided).body == said("Opened")
    assert take(judge, "adjudicate").item.name == "2.png"


@pytest.mark.parametrize("on_disagreement", ["adjudicate", "drop"])
def test_the_result_is_that_of_a_project_which_always_had_the_tolerances(on_disagreement):
    values, results = {"text_tolerance": "case", "min_iou": 0.8}, []
    for slug in ("late", "always"):
        project = make_project("regions", 12, slug=slug, on_disagreement=on_disagreement)
        if slug == "always":
            change(project, **values)
        rng = random.Random(3)
        for _ in range(12):
            rows = [
                (y, rng.choice(["up", "UP", "up", "no"]), rng.choice([0, 0, 25])) for y in (0, 99)
            ]
            first = [region("up", (40, y, 140, y + 50)) for y, _, _ in rows]
            second = [region(text, (40 + x, y, 140 + x, y + 50)) for y, text, x in rows]
            answer_twice(project, {"regions": first}, {"regions": second})
        refresh(fresh(project))  # Stored figures must not outlive the change.
        if slug == "late":
            assert change(project, **values)["same"] < 12
        overview = refresh(fresh(project)).overview
        golds = Gold.objects.current().filter(item__project=project).order_by("item")
        boxes = [[r["box"] for r in each.body["regions"]] for each in golds]
        results.append((states(project), boxes, figures(project), overview.causes, overview.losses))
    assert results[0] == results[1]


def test_an_unfinished_change_mixes_no_standards_and_blocks_releases(monkeypatch):
    project = make_project("regions", 3)
    for _ in range(2):
        answer_twice(project, said("OPEN"), said("open"))
    answer(member(project, "a1"), said("OPEN"))
    loaded_before = take(member(project, "a2"))
    with monkeypatch.context() as patch:
        patch.setattr(recomparing, "recompare", None)
        preview = tolerances.start_preview(project, {"text_tolerance": "case"})
        assert tolerances.start_change(preview).state == "failed"

    submit(loaded_before, said("open"))

    assert figures(project) == (1, 1)
    assert jobs.run(start_release(fresh(project), "1").job_id).state == "failed"
    change(project)
    assert figures(project) == (3, 1)


def test_an_answer_that_is_revised_during_a_change_is_compared_as_revised(monkeypatch):
    project = make_project("regions", 1)
    answer(member(project, "a1"), said("OPEN"))
    second = answer(member(project, "a2"), said("open"))
    compare_ahead = recomparing.compare_ahead

    def revise_meanwhile(*arguments):
        compared = compare_ahead(*arguments)
        assert [result.agreed for result in compared.values()] == [True]
        submit(second, said("SHUT"))
        return compared

    monkeypatch.setattr(recomparing, "compare_ahead", revise_meanwhile)
    change(project, text_tolerance="case")

    assert (states(project), figures(project)) == (["disputed"], (1, 0))


def test_an_old_preview_is_refused():
    project = make_project("regions", 1)
    old = tolerances.start_preview(project, {"min_iou": 0.3})
    change(project, min_iou=0.8)
    with pytest.raises(InputError, match="since this preview"):
        tolerances.start_change(old)


def test_a_lead_previews_and_applies_tolerances():
    project = make_project("regions", 1)
    answer_twice(project, said("OPEN"), said("open"))
    client = signed_in(member(project, "lead", "lead").user)
    values = {"min_iou": 0.5, "edge_tolerance": 3, "text_tolerance": "case"}

    page = client.post("/projects/signs/setup/tolerances", values, follow=True)

    assert "1 of 1 comparisons would change" in page.text
    assert states(project) == ["disputed"]
    assert "that changed: 1." in client.post(page.redirect_chain[-1][0], follow=True).text
    assert states(project) == ["gold"]
