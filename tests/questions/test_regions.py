from collections import Counter

import pytest

from annotation.images import flags
from annotation.queue.answering import submit
from annotation.queue.conflicts import ChangedError
from questions import funnel
from questions.wordings import write
from tests.questions.support import ACCEPT, change_gold, fresh, gold, lines, review
from tests.support.factories import (
    Api,
    add_images,
    answer,
    answer_twice,
    make_project,
    member,
    pairs,
    take,
)


def answers(project, state):
    return [question.answer for question in project.questions.filter(state=state).order_by("pk")]


def test_only_regions_whose_text_can_be_scored_get_a_question(project):
    assert [q.answer for q in gold(project, "OPEN", "", "###", "营业中")] == ["OPEN", "营业中"]


def test_other_kinds_have_no_questions():
    project = make_project("corrections", images=1, slug="typos")

    assert not answer_twice(project, pairs(("teh", "the"))).questions.exists()


def test_questions_follow_polygons_and_ignored_regions_get_none(project, lead, reviewers):
    slanted = {"polygon": [[10, 14], [110, 10], [110, 36], [10, 40]], "text": "OPEN", "labels": []}
    unreadable = [{"box": [200, 10, 300, 90]}]
    add_images(project, 2)
    question = answer_twice(project, {"regions": [slanted], "ignored": unreadable}).questions.get()
    blank = answer_twice(project, {"regions": [], "ignored": unreadable})
    write(question, "What does the sign say?", lead.user)

    reply = Api(reviewers[0].user).post("projects/signs/next", stage="review").json()

    shown = reply["assignment"]["question"]
    assert (shown["box"], shown["polygon"]) == ([10, 10, 110, 40], slanted["polygon"])
    assert shown["ignored"] == blank.golds.get().body["ignored"] == unreadable
    assert (blank.state, blank.questions.count()) == ("gold", 0)


def test_a_revision_reopens_the_questions_on_its_image(project, lead, reviewers):
    add_images(project, 1)
    first, second = (answer(member(project, n), lines("OPEN", "SALE")) for n in ("a1", "a2"))
    kept, changed = project.questions.order_by("number")
    write(kept, "What does the upper sign say?", lead.user)
    review(reviewers[0], ACCEPT)
    write(changed, "What does the lower sign say?", lead.user)
    held = take(reviewers[0], "review")

    submit(first, lines("OPEN", "SOLD"))
    assert (answers(project, "stale"), take(reviewers[1], "review")) == (["OPEN", "SALE"], None)
    with pytest.raises(ChangedError):
        submit(held, ACCEPT)
    submit(second, lines("OPEN", "SOLD"))

    assert (fresh(kept).state, answers(project, "undrafted")) == ("in_review", ["SOLD"])
    review(reviewers[0], ACCEPT)
    assert fresh(kept).state == "accepted"


@pytest.mark.parametrize(
    ("texts", "state"),
    [
        (("OPEN", "SALE", "EXIT"), "in_review"),
        (("OPEN", "open"), "in_review"),
        (("OPEN",), "accepted"),
    ],
)
def test_a_question_that_may_have_become_ambiguous_is_reviewed_again(
    project, lead, reviewers, texts, state
):
    question, _ = gold(project, "OPEN", "SALE")
    write(question, "What does the sign say?", lead.user)
    review(reviewers[0], ACCEPT)

    change_gold(question.item, lines(*texts))

    assert fresh(question).state == state
    assert bool(take(reviewers[0], "review")) == (state == "in_review")


def test_a_changed_region_makes_its_own_question_stale_and_no_other(project, lead, reviewers):
    kept, changed = gold(project, "OPEN", "SALE")
    write(kept, "What does the upper sign say?", lead.user)
    review(reviewers[0], ACCEPT)
    write(changed, "What does the lower sign say?", lead.user)
    take(reviewers[0], "review")

    change_gold(kept.item, lines("OPEN", "SOLD"))

    assert (fresh(kept).state, fresh(changed).state) == ("accepted", "stale")
    assert project.questions.get(state="undrafted").key == f"{kept.item.key}-3"
    assert [take(reviewer, "review") for reviewer in reviewers] == [None] * 3


def test_a_revised_review_cannot_bring_a_stale_question_back(project, lead, reviewers):
    [question] = gold(project, "OPEN")
    write(question, "What does the sign say?", lead.user)
    assignment = review(reviewers[0], {"verdict": "reject"})
    change_gold(question.item, lines("SHUT"))

    with pytest.raises(ChangedError):
        submit(assignment, ACCEPT)

    assert fresh(question).state == "stale"


def test_the_counts_are_of_the_questions_that_are_listed(project, lead):
    worded, _, _ = gold(project, "OPEN", "SALE", "EXIT")
    write(worded, "What does the upper sign say?", lead.user)
    change_gold(worded.item, lines("SHUT", "SOLD", "EXIT"))
    [excluded] = gold(project, "PUSH")
    change_gold(excluded.item, lines("PULL"))
    flags.exclude(excluded.item, lead.user)

    listed = Counter(funnel.listed(project).values_list("state", flat=True))

    assert funnel.count_states(project) == listed == {"undrafted": 3, "stale": 1}
