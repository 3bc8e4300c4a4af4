from annotation.blindness import open_answers
from annotation.images.flags import exclude
from annotation.queue.leases import skip
from annotation.queue.unassignable import unassignable_seats
from tests.support.factories import (
    add_images,
    answer,
    answer_twice,
    make_project,
    member,
    pairs,
    take,
)


def unassignable(project):
    return {(seat.subject.item.name, seat.stage) for seat in unassignable_seats(project)}


def test_an_image_in_nobodys_language_is_stranded_until_somebody_reads_it():
    project = make_project()
    for language in ("en", "zh-CN", "und"):
        add_images(project, 1, language)
    member(project, "a1", languages=["en"])
    member(project, "judge", "adjudicator", languages=["zh"])
    assert unassignable(project) == {("2.png", "annotate")}

    member(project, "a2", languages=["zh"])
    assert unassignable(project) == set()


def test_the_only_annotator_cannot_give_the_second_answer():
    project = make_project(images=2)

    answer(member(project, "a1"), pairs())

    assert unassignable(project) == {("1.png", "annotate")}


def test_an_image_is_stranded_once_everybody_has_skipped_it():
    project = make_project(images=2)
    a1, a2 = member(project, "a1"), member(project, "a2")
    skip(take(a1))
    assert unassignable(project) == set()

    skip(take(a2))
    assert unassignable(project) == {("1.png", "annotate")}


def test_a_dispute_needs_an_adjudicator_who_neither_wrote_nor_saw_it():
    project = make_project(images=1)
    item = answer_twice(project, pairs(), pairs(("teh", "the")))
    member(project, "a1", "adjudicator")
    assert unassignable(project) == {("1.png", "adjudicate")}

    lead = member(project, "lead", "lead", "adjudicator")
    assert unassignable(project) == set()

    open_answers(lead, item)
    assert unassignable(project) == {("1.png", "adjudicate")}

    exclude(item, lead.user)
    assert unassignable(project) == set()
