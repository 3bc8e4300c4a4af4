from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from adjudication.models import Gold
from annotation.models import Ineligibility, Item
from study import pilots, rounds
from tests.support.factories import (
    answer,
    answer_twice,
    make_project,
    member,
    pairs,
    region,
    signed_in,
    take,
)
from tests.support.forms import rendered_form
from tests.support.routes import undone
from twinread.taxonomy import Taxonomy

GRID = "/projects/signs/images"


def found(client, **query):
    return [item.name for item in client.get(GRID, query).context["page"].items]


@pytest.fixture
def signs():
    project = make_project("regions", 5)
    for text in ("Große Straße", "禁止停车 100%", "ＯＰＥＮ  late"):
        answer_twice(project, {"regions": [region(text)]})
    answer(member(project, "a1"), {"regions": [region("secret")]})
    return project


@pytest.fixture
def client(signs):
    return signed_in(member(signs, "lead", "lead").user)


def test_search_finds_names_ids_and_gold_but_no_single_answer(signs, client):
    key = signs.items.get(name="5.png").key
    expected = {
        "GROSSE str": ["1.png"],
        "停车": ["2.png"],
        "%": ["2.png"],
        "open late": ["3.png"],
        "4.PNG": ["4.png"],
        key[:8]: ["5.png"],
        key.upper(): ["5.png"],
        "secret": [],
        "text": [],
    }
    assert {text: found(client, search=text) for text in expected} == expected
    assert not Ineligibility.objects.exists()


def test_search_finds_both_sides_of_a_correction():
    project = make_project("corrections", 2)
    answer_twice(project, pairs(("teh", "the")))
    client = signed_in(member(project, "lead", "lead").user)
    assert found(client, search="teh") == found(client, search="the") == ["1.png"]


def test_the_migration_fills_in_the_same_text(signs):
    texts = Gold.objects.order_by("pk").values_list("search_text", flat=True)
    before = list(texts)
    Gold.objects.update(search_text="")
    migration = import_module("adjudication.migrations.0007_fill_search_text")
    migration.fill_search_text(apps, SimpleNamespace(connection=connection))
    assert list(texts.all()) == before


@pytest.mark.parametrize(
    ("path", "query"), [("", {}), ("", {"after": 10**9}), ("/selected", {})], ids=str
)
def test_what_an_annotating_lead_finds_is_recorded(signs, path, query):
    lead = member(signs, "both", "lead", "annotator")
    signed_in(lead.user).get(GRID + path, {"search": "straße"} | query)
    viewed = Ineligibility.objects.filter(user=lead.user, reason="viewed")
    assert [row.subject.item.name for row in viewed] == ["1.png"]


def test_gold_that_a_lead_could_still_be_given_is_not_searched(signs, client):
    lead = member(signs, "both", "lead", "annotator")
    first, second = signs.items.order_by("pk")[:2]
    rounds.start(signs, [first.pk])
    pilots.start(signs, [second.pk])

    assert found(signed_in(lead.user), search="straße") == []
    assert found(signed_in(lead.user), search="停车") == []
    assert found(client, search="straße") == ["1.png"]
    assert take(lead, "pilot").item == second


@pytest.mark.parametrize(
    "query",
    [{"label": "a"}, {"rating": "a"}, {"cell": ["a", "a"]}, {"content": "marked"}],
    ids=str,
)
def test_filters_by_label_are_as_blind_as_the_search(query):
    taxonomy = Taxonomy.read({"categories": [{"id": "c", "labels": [{"id": "a"}, {"id": "b"}]}]})
    project = make_project("labels", 2, taxonomy=taxonomy)
    repeated, shown = (answer_twice(project, {"labels": ["a"]}) for _ in range(2))
    rounds.start(project, [repeated.pk])
    lead = member(project, "both", "lead", "annotator")

    assert found(signed_in(member(project, "lead", "lead").user), **query) == ["1.png", "2.png"]
    assert found(signed_in(lead.user), **query) == ["2.png"]

    rounds.start(project, [shown.pk])
    assert answer(lead, {"labels": ["b"]}).item == repeated
    assert take(lead) is None


def test_a_dispute_that_a_lead_finds_by_label_is_theirs_to_decide_but_not_to_annotate():
    taxonomy = Taxonomy.read({"categories": [{"id": "c", "labels": [{"id": "a"}, {"id": "b"}]}]})
    project = make_project("labels", 1, taxonomy=taxonomy)
    item = answer_twice(project, {"labels": ["a"]}, {"labels": ["b"]})
    lead = member(project, "all", "lead", "annotator", "adjudicator")

    assert found(signed_in(lead.user), at_stake="a") == ["1.png"]

    with undone():
        assert take(lead, "adjudicate").item == item
    rounds.start(project, [item.pk])
    assert take(lead) is None


def test_next_and_previous_follow_the_filters(signs, client):
    items = list(signs.items.order_by("pk"))
    pilots.start(signs, [items[0].pk, items[3].pk])

    def step(item, way):
        return client.get(f"{GRID}/{item.key}/{way}", {"pilot": 1}).url

    assert found(client, pilot=1) == ["1.png", "4.png"]
    assert step(items[0], "next") == step(items[3], "next") == f"{GRID}/{items[3].key}?pilot=1"
    assert step(items[3], "previous") == f"{GRID}/{items[0].key}?pilot=1"
    pilots.remove(signs.pilots.get())
    assert step(items[0], "next") == f"{GRID}?pilot=1"


def test_ticked_images_are_excluded_and_returned(signs, client):
    ids = list(signs.items.order_by("pk").values_list("pk", flat=True))
    path = f"{GRID}/selected?ticked=1&ids={ids[0]}&ids={ids[4]}"
    excluded = Item.objects.filter(excluded=True).order_by("pk").values_list("pk", flat=True)

    assert client.post(path, rendered_form(client, path, "exclude")).url == f"{GRID}?"
    assert list(excluded.all()) == [ids[0], ids[4]]
    client.post(path, rendered_form(client, path, "return"))
    assert not excluded.all()
    assert client.get(f"{GRID}/selected?ticked=1").status_code == 302
    assert client.get(f"{GRID}?ids=x").status_code == 400
