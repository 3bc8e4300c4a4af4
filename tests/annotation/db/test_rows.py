import pytest
from django.forms import model_to_dict

from annotation.db import insert_values
from annotation.db.chunks import id_list
from annotation.models import Item
from questions.models import Question
from tests.support.factories import make_project


@pytest.fixture
def item():
    return make_project(images=2).items.first()


def test_values_are_stored_as_the_orm_stores_them(item):
    shared = {"project_id": item.project_id, "item_id": item.pk, "chosen": True}
    regions = [{"text": f"“{n}” %s", "box": [0.1, n]} for n in range(250)]
    rows = [{"number": number, "region": region} for number, region in enumerate(regions)]

    ids = insert_values(Question, rows, shared)

    assert [model_to_dict(Question.objects.get(pk=pk)) for pk in ids] == [
        model_to_dict(Question(pk=pk, **row, **shared)) for pk, row in zip(ids, rows, strict=True)
    ]


def test_an_unknown_column_is_an_error(item):
    with pytest.raises(TypeError, match="project"):
        insert_values(Question, [{"number": 1}], {"project": item.project_id})


def test_an_id_list_selects_what_a_list_does(item):
    for ids in ([], [item.pk], [item.pk, item.pk], range(item.pk, item.pk + 2000)):
        assert set(Item.objects.filter(pk__in=id_list(ids))) == set(Item.objects.filter(pk__in=ids))
