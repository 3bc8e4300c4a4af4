"""Gold is validated when it is written."""

import pytest

from adjudication.gold import record_gold
from adjudication.models import Gold
from annotation.models import Answer
from annotation.projects.taxonomies import set_taxonomy
from tests.support.factories import answer, answer_twice, make_project, member, region
from twinread.errors import InputError
from twinread.taxonomy import preset


def rewrite(item, body):
    subject = item.golds.current().get().subject
    record_gold(item.project, [Gold(item=item, subject=subject, body=body)])


@pytest.mark.parametrize(
    "part",
    [region(labels=["no such label"]), region(box=(0, 0, 900, 50)), region() | {"ignored": True}],
)
def test_invalid_gold_is_refused_and_the_old_gold_stands(part):
    item = answer_twice(make_project("regions", 1, taxonomy="advspot"), {"regions": [region()]})

    with pytest.raises(InputError):
        rewrite(item, {"regions": [part]})

    assert item.golds.current().get().body == {"regions": [region()]}


def test_gold_text_is_trimmed():
    item = answer_twice(make_project("regions", 1), {"regions": [region()]})

    rewrite(item, {"regions": [region(" EXIT ")]})

    assert item.golds.current().get().body == {"regions": [region("EXIT")]}


def test_a_label_that_was_retired_between_two_answers_still_becomes_gold():
    project = make_project("regions", 1, taxonomy="advspot")
    body = {"regions": [region(labels=["tiny"])]}
    first = answer(member(project, "a1"), body)
    set_taxonomy(project, preset("revico").model_copy(update={"multiple": True}))

    answer(member(project, "a2"), body)

    assert project.taxonomy.labels["tiny"].retired
    assert first.item.golds.get().body == body


def test_agreement_on_an_invalid_stored_answer_goes_to_a_third_person():
    project = make_project("regions", 1)
    first = answer(member(project, "a1"), {"regions": [region(box=(300, 10, 400, 60))]})
    Answer.objects.update(body={"regions": [region(box=(300, 10, 430, 60))]})

    answer(member(project, "a2"), {"regions": [region(box=(300, 10, 400, 60))]})

    assert not first.item.golds.exists()
    answer(member(project, "judge", "adjudicator"), {"regions": [region()]}, "adjudicate")
    assert first.item.golds.get().body == {"regions": [region()]}
