"""Changing a taxonomy, the members or the settings loses and orphans nothing."""

import pytest

from adjudication.stats.agreement import agreement_of
from annotation.projects.configuration import change_settings
from annotation.projects.members import change_member, remove_member
from annotation.projects.taxonomies import set_taxonomy
from annotation.queue.answering import submit
from tests.support.factories import Api, answer, answer_twice, make_project, member, pairs, take
from twinread.errors import InputError
from twinread.taxonomy import Taxonomy


def taxonomy(*ids, multiple=False):
    labels = [{"id": id_} for id_ in ids]
    return Taxonomy.read({"multiple": multiple, "categories": [{"id": "all", "labels": labels}]})


def test_a_removed_label_is_retired_so_that_answers_and_disputes_keep_it():
    project = make_project("labels", 1, taxonomy=taxonomy("neon", "chalk"))
    answer_twice(project, {"labels": ["neon"]}, {"labels": ["chalk"]})

    set_taxonomy(project, taxonomy("chalk", "paint"))

    assert [id_ for id_, label in project.taxonomy.labels.items() if label.retired] == ["neon"]
    decided = answer(member(project, "judge", "adjudicator"), {"labels": ["neon"]}, "adjudicate")
    assert decided.item.golds.get().body == {"labels": ["neon"]}
    assert agreement_of(project)["by_label"]["neon"]["used"] == 1


def test_before_any_work_a_taxonomy_is_simply_replaced():
    project = make_project("labels", 1)

    set_taxonomy(project, taxonomy("paint"))

    assert list(project.taxonomy.labels) == ["paint"]


@pytest.mark.parametrize("replacement", [None, taxonomy("neon")])
def test_a_taxonomy_cannot_change_so_that_earlier_answers_become_invalid(replacement):
    project = make_project("regions", 1, taxonomy=taxonomy("neon", multiple=True))
    take(member(project, "a1"))

    with pytest.raises(InputError, match="Work has begun"):
        set_taxonomy(project, replacement)


def test_a_removed_members_answers_still_count_and_their_seats_are_freed():
    project = make_project(images=2)
    answer_twice(project, pairs())
    leaver = member(project, "a1")
    unfinished = take(leaver)

    remove_member(project.memberships.get(user=leaver.user))

    assert Api(leaver.user).post(f"assignments/{unfinished.pk}/skip").status_code == 404
    assert answer_twice(project, pairs(), names=("a2", "a3")) == unfinished.item
    assert agreement_of(project)["items"] == 2


def test_losing_one_role_frees_only_its_seats():
    project = make_project(images=2)
    answer_twice(project, pairs(("teh", "the")), pairs())
    both = member(project, "both", "annotator", "adjudicator")
    annotating, judging = take(both), take(both, "adjudicate")

    change_member(project.memberships.get(user=both.user), ["annotator"], [])

    assert take(member(project, "judge", "adjudicator"), "adjudicate").item == judging.item
    submit(annotating, pairs())
    assert annotating.answers.get().outcome == "counted"


def test_the_rules_of_comparison_are_fixed_by_the_first_comparison():
    project = make_project("regions", 1)
    change_settings(project, min_iou=0.7)
    answer_twice(project, {"regions": []})

    change_settings(project, name="Renamed", min_iou=0.7)
    with pytest.raises(InputError, match="cannot change"):
        change_settings(project, min_iou=0.3)

    project.refresh_from_db()
    assert (project.name, project.min_iou) == ("Renamed", 0.7)
