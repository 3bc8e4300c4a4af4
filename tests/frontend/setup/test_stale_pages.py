"""Editing the taxonomy, guidelines and settings, also from a page that is out of date."""

import pytest

from annotation.models import Project
from annotation.projects.taxonomies import set_taxonomy
from tests.support.factories import answer_twice, make_project, member, region, signed_in
from tests.support.forms import rendered_form
from twinread.taxonomy import MAX_LABELS, Taxonomy

PAGE = "/projects/signs/setup/taxonomy"
SHAPE = {"id": "shape", "name": "Shape", "name_zh": "形状", "labels": [{"id": "a"}, {"id": "b"}]}
INK = {"id": "ink", "labels": [{"id": "c", "definition": "Two\nlines "}]}


@pytest.fixture
def project():
    return make_project("regions", 1, taxonomy=Taxonomy.read({"categories": [SHAPE, INK]}))


@pytest.fixture
def lead(project):
    return signed_in(member(project, "lead", "lead").user)


def fields_of(response):
    """Return what a browser would send from the taxonomy's form, unchanged."""
    form = response.context["form"]
    fields = list(form)
    for rows in form.rows, form.categories:
        fields += [*rows.management_form, *(field for row in rows for field in row)]
    values = {f.html_name: f.value() for f in fields if f.value() not in (None, False)}
    return {k: str(v).replace("\n", "\r\n") for k, v in values.items()} | {"edit": ""}


def taxonomy():
    return Project.objects.get().taxonomy


def categories():
    return [(c.id, c.name, c.name_zh, [x.id for x in c.labels]) for c in taxonomy().categories]


@pytest.mark.parametrize(
    "edit",
    [{"categories-0-name": "Form"}, {"form-0-category": "Form", "form-1-category": "Form"}],
    ids=["by-category", "by-rows"],
)
def test_a_renamed_category_keeps_its_id_and_chinese_name(lead, edit):
    lead.post(PAGE, fields_of(lead.get(PAGE)) | edit)

    assert categories() == [("shape", "Form", "形状", ["a", "b"]), ("ink", "", "", ["c"])]


def test_a_label_can_move_to_a_new_category(lead):
    lead.post(PAGE, fields_of(lead.get(PAGE)) | {"form-0-category": "Size"})

    assert categories()[::2] == [("shape", "Shape", "形状", ["b"]), ("size", "Size", "", ["a"])]


def test_an_old_page_saves_only_its_own_edits(lead):
    old = fields_of(lead.get(PAGE))
    newer = {"form-0-name": "Arch", "form-1-retired": "on", "multiple": "on"}
    newer |= {"form-3-category": "Shape", "form-3-name": "Wavy", "categories-0-name_zh": "外形"}
    lead.post(PAGE, old | newer)

    assert lead.post(PAGE, old | {"form-2-name": "Faded"}).status_code == 302

    assert [label.name for label in taxonomy().labels.values()] == ["Arch", "Wavy", "Faded"]
    assert (taxonomy().multiple, taxonomy().categories[0].name_zh) == (True, "外形")


def test_two_edits_of_one_label_need_a_second_save(lead):
    old = fields_of(lead.get(PAGE))
    lead.post(PAGE, old | {"form-0-definition": "Newer"})

    refused = lead.post(PAGE, old | {"form-0-name": "Mine"})

    assert "It now reads: Shape · a · Newer." in refused.text
    assert taxonomy().labels["a"].definition == "Newer"
    assert lead.post(PAGE, fields_of(refused)).status_code == 302
    assert taxonomy().labels["a"].name == "Mine"


def test_a_label_is_not_added_twice_and_one_in_use_is_only_retired(project, lead):
    answer_twice(project, {"regions": [region(labels=["a"])]})
    new = {"form-3-category": "ink", "form-3-name": "Red", "form-0-retired": "on"}
    form = fields_of(lead.get(PAGE)) | new
    lead.post(PAGE, form)

    assert "is there twice" in lead.post(PAGE, form).text
    assert {i: x.retired for i, x in taxonomy().labels.items()} == {
        "a": True,
        **dict.fromkeys(["b", "c", "red"], False),
    }


def test_an_old_page_does_not_replace_a_newer_taxonomy_without_confirmation(lead):
    replacing = rendered_form(lead, PAGE, "replace") | {"preset": "advspot"}
    lead.post(PAGE, fields_of(lead.get(PAGE)) | {"form-0-name": "Arch"})

    refused = lead.post(PAGE, replacing)

    assert taxonomy().labels["a"].name == "Arch"
    lead.post(PAGE, replacing | {"revision": refused.context["replacement"]["revision"].value()})
    assert taxonomy().name == "advspot"


def test_the_largest_taxonomy_is_edited_a_page_at_a_time(project, lead):
    groups = [{"id": f"g{n}", "labels": [{"id": f"x{n}"}]} for n in range(MAX_LABELS)]
    set_taxonomy(project, Taxonomy.read({"categories": groups}))

    last = lead.post(
        f"{PAGE}?page=20", fields_of(lead.get(f"{PAGE}?page=20")) | {"form-99-name": "Z"}
    )
    lead.post(PAGE, fields_of(lead.get(PAGE, {"search": "X1234"})) | {"form-0-name": "Found"})

    assert last.url == f"{PAGE}?page=20"
    assert list(taxonomy().labels) == [f"x{n}" for n in range(MAX_LABELS)]
    assert {i: x.name for i, x in taxonomy().labels.items() if x.name} == {
        "x1234": "Found",
        "x1999": "Z",
    }


def test_an_old_guidelines_page_keeps_its_text_and_publishes_only_when_sent_again(project, lead):
    path = "/projects/signs/setup/guidelines"
    old = rendered_form(lead, path)
    lead.post(path, rendered_form(lead, path) | {"text": "Newer"})

    refused = lead.post(path, old | {"text": "Mine"})

    assert "Version 1 was published" in refused.text
    assert (refused.context["form"]["text"].value(), project.guidelines.count()) == ("Mine", 1)
    lead.post(path, old | {"text": "Mine", "based_on": refused.context["based_on"]})
    assert project.guidelines.first().text == "Mine"


def test_an_old_settings_page_saves_only_what_it_changed(lead):
    path = "/projects/signs/setup/settings"
    old = rendered_form(lead, path) | {f.name: f.value() for f in lead.get(path).context["form"]}
    lead.post(path, old | {"min_iou": 0.7})

    lead.post(path, old | {"name": "Shops"})

    assert Project.objects.values_list("name", "min_iou").get() == ("Shops", 0.7)
