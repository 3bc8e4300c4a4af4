"""Which images a pilot takes and shows, and what that does to the project's agreement."""

from importlib import import_module

import pytest
from django.apps import apps

from adjudication.stats.agreement import agreement_of
from annotation import jobs
from annotation.images.flags import exclude, flag
from exports.releases import start_release
from study import pilots
from tests.exports.test_releases import benchmark_of, files_of
from tests.study.support import OTHER, TYPO, ids
from tests.support.factories import (
    add_images,
    answer,
    answer_twice,
    make_project,
    member,
    region,
    signed_in,
    take,
)
from twinread.errors import InputError


@pytest.fixture
def piloted(project):
    """The first image differed before the pilot, and the second agreed after it."""
    before, after, _ = add_images(project, 3)
    answer_twice(project, TYPO, OTHER)
    pilots.start(project, ids([before, after]))
    answer_twice(project, TYPO), answer_twice(project, TYPO)
    return after


def test_answers_given_after_a_pilot_do_not_count_but_make_gold(project, piloted):
    release = start_release(project, "1", blind_answers=True)
    jobs.run(release.job_id)
    release.refresh_from_db()
    benchmark = benchmark_of(release)

    for report in (agreement_of(project), benchmark["agreement"]):
        assert (report["items"], report["agreed"]) == (2, 1)
    assert ["blind_answers" in item for item in benchmark["items"]] == [False, True]
    assert b"leaves out 1 image that the team had seen" in files_of(release)["README.md"]


def test_the_upgrade_marks_the_images_of_earlier_pilots(project, piloted):
    project.items.update(piloted=False)

    import_module("study.migrations.0002_mark_piloted_items").mark_piloted_items(apps, None)

    assert list(project.items.filter(piloted=True)) == [piloted]


def test_a_pilot_draws_its_size_from_the_images_that_it_can_take(project, lead):
    items = add_images(project, 12)
    for item in items[2:]:
        exclude(item, lead.user)

    assert pilots.start(project, ids(items), size=2).subjects.count() == 2
    with pytest.raises(InputError, match="in an open pilot"):
        pilots.start(project, ids(items), size=2)


def test_an_image_flagged_for_personal_details_leaves_the_pilot(project, lead):
    flagged, other = add_images(project, 2)
    pilots.start(project, ids([flagged, other]))
    client, page = signed_in(lead.user), "/projects/signs/study/rounds/pilots/1"

    flag(take(member(project, "a1")), "personal")

    assert take(member(project, "a2"), "pilot").item == other
    text = client.get(page).text
    assert (flagged.key in text, other.key in text) == (False, True)
    assert "may show personal details: 1." in text
    assert client.get(f"{page}/{flagged.key}").status_code == 404


def test_a_pilot_of_boxes_without_text_has_no_figure_for_text():
    project = make_project("regions", images=1)
    pilots.start(project, ids(project.items.all()))
    for name in ("a1", "a2"):
        answer(member(project, name), {"regions": [region("")]}, "pilot")
    client = signed_in(member(project, "lead", "lead").user)

    figures = client.get("/projects/signs/study/rounds/pilots/1").context["figures"]

    values = {title: figure["value"] for title, figure, _share in figures}
    assert (values["Box F1"], values["Same text"]) == (1, None)


def test_a_candidate_rejected_for_personal_details_leaves_the_pilot():
    project = make_project(images=1, screens=True)
    pilots.start(project, ids(project.items.all()))

    answer(member(project, "a1"), {"keep": False, "reason": "personal"}, "screen")

    assert take(member(project, "a2"), "pilot") is None
