"""What a release says about itself is true."""

import pytest

from adjudication import rechecks
from adjudication.models import Gold
from annotation import jobs
from annotation.images.flags import exclude
from exports.delivery import write_release
from exports.releases import start_release
from study import checks
from tests.exports.test_releases import benchmark_of, files_of, freeze
from tests.study.support import OTHER, TYPO
from tests.support.factories import answer, answer_twice, make_project, member, region, signed_in
from twinread.agreement import measure_file
from twinread.formats.statements import methods

SLANTED = {"polygon": [[10, 14], [110, 10], [110, 36], [10, 40]], "text": "OPEN"}
UNREADABLE = {"box": [200, 10, 390, 90]}


def datasheet_of(release):
    return files_of(release)["README.md"].decode()


def test_a_release_keeps_polygons_and_ignored_regions_and_states_its_unit():
    project = make_project("regions", images=2, unit="word")
    answer_twice(project, {"regions": [SLANTED], "ignored": [UNREADABLE]})
    answer_twice(project, {"regions": []})

    benchmark, datasheet = benchmark_of(release := freeze(project)), datasheet_of(release)

    gold = benchmark["items"][0]["answer"]
    assert (gold["regions"][0]["polygon"], gold["ignored"]) == (SLANTED["polygon"], [UNREADABLE])
    assert (benchmark["protocol"]["unit"], benchmark["counts"]["ignored_regions"]) == ("word", 1)
    for sentence in ("Each region is one word.", "has 1 ignored region,", "missed or misread"):
        assert sentence in datasheet


def test_boxes_without_text_or_labels_report_box_f1_and_no_text_figure():
    project = make_project("regions", images=2)
    answer_twice(project, {"regions": [region("")]})
    answer_twice(project, {"regions": [region("")]}, {"regions": []})

    datasheet = datasheet_of(freeze(project))

    assert "box F1 is the main figure" in datasheet
    assert "Same text 1.000" not in datasheet
    assert "Same text | 1.000" not in datasheet


@pytest.mark.parametrize("is_old_gold", [False, True])
def test_dropping_leaves_an_image_fully_annotated_unless_its_gold_is_old(is_old_gold):
    project = make_project("regions", images=1, on_disagreement="drop")
    missed = region("SALE", (40, 100, 220, 160))
    answer_twice(project, {"regions": [region(), missed]}, {"regions": [region()]})
    if is_old_gold:
        Gold.objects.update(body={"regions": [region()]})

    facts = freeze(project).facts

    assert facts["counts"]["partly_annotated"] == is_old_gold
    assert ("each image is fully annotated" in methods(facts)) != is_old_gold
    assert ("may be more text" in methods(facts)) == is_old_gold


def test_changes_have_names_and_a_new_protocol_key_is_no_change():
    project = make_project("regions", images=3)
    gone, _ = (answer_twice(project, {"regions": []}) for _ in range(2))
    earlier = freeze(project)
    del earlier.facts["protocol"]["unit"]
    earlier.save()
    exclude(gone, member(project, "lead", "lead").user)
    answer_twice(project, {"regions": []})

    benchmark = benchmark_of(release := freeze(project, "2"))

    changes = [(change["name"], change["change"]) for change in benchmark["changes"]]
    assert changes == [("1.png", "removed"), ("3.png", "added")]
    assert f"| {gone.key} | 1.png | removed |" in datasheet_of(release)
    assert benchmark["since"]["settings"] == []


def test_the_methods_paragraph_reports_second_looks():
    project = make_project(images=3)
    suspect, control, sent_back = (answer_twice(project, TYPO) for _ in range(3))
    judge = member(project, "judge", "adjudicator")
    freeze(project)
    rechecks.send(project, [suspect], [control])
    checks.send_back(project, [sent_back.pk])
    answer(judge, TYPO, "recheck"), answer(judge, TYPO, "recheck"), answer(judge, OTHER, "check")

    paragraph = methods(freeze(project, "2").facts)

    assert "second look at 1 image whose gold several models had contradicted" in paragraph
    assert "1 other image as controls, drawn at random, and changed 0" in paragraph
    assert "1 image was sent back for a second look, which changed 1." in paragraph


def test_without_questions_predictions_need_an_items_id():
    project = make_project(images=1)
    answer_twice(project, TYPO)
    freeze(project)

    page = signed_in(member(project, "lead", "lead").user).get("/projects/signs/releases")

    assert "has an item’s “id”" in page.text


def test_region_kappa_can_be_recomputed_without_a_hash_of_unreleased_text(tmp_path):
    project = make_project("regions", images=3)
    answer_twice(project, {"regions": [region("OPEN")]})
    answer_twice(project, {"regions": [region("SALE")]}, {"regions": [region("OPEN")]})
    withheld = answer_twice(project, {"regions": [region("0123 456")]})
    exclude(withheld, member(project, "lead", "lead").user)
    jobs.run(start_release(project, "1", blind_answers=True).job_id)
    write_release(release := project.releases.get(), tmp_path / "out")

    recomputed = measure_file(tmp_path / "out")

    assert recomputed["kappa"] == release.facts["agreement"]["kappa"]
    [[category, _]] = withheld.comparisons.get().units
    assert category.encode() not in files_of(release)["benchmark.json"]
