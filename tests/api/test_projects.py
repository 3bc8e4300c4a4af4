import pytest

from annotation.models import Project
from inference.models import VisionModel
from questions.registry import save_model
from tests.support.factories import Api, add_images, answer_twice, make_project, member, region
from twinread.backends import ModelSettings


def test_whoever_creates_a_project_leads_it_with_the_settings_given(lead):
    options = {"name": "Menus", "unit": "word", "screen": True, "min_iou": 0.7}

    reply = lead.post("projects", slug="menus", kind="regions", guidelines="# Read", **options)

    assert reply.status_code == 201
    assert reply.json() == lead.get("projects/menus").json()
    assert reply.json().items() >= {"roles": ["lead"], "guideline_version": 1, **options}.items()


@pytest.mark.parametrize(
    ("body", "where"),
    [
        ({"slug": "no spaces"}, "slug"),
        ({"kind": "boxes"}, "kind"),
        ({"min_iou": 7}, "min_iou"),
        ({"min_io": 0.7}, "min_io"),
        ({"taxonomy": "../formats/release.schema"}, "taxonomy"),
        ({"slug": "signs"}, ""),
        ({"multiple": True}, ""),
        ({"oracle": True}, ""),
    ],
)
def test_a_bad_option_is_named_and_creates_nothing(lead, body, where):
    reply = lead.post("projects", **{"slug": "menus", "kind": "regions"} | body)

    assert (reply.status_code, reply.json()["problems"][0]["where"]) == (400, where)
    assert Project.objects.count() == 1


def test_a_taxonomy_is_a_preset_or_json_in_a_short_form_or_as_the_api_returns_it(lead):
    short = lead.post("projects", slug="a", kind="labels", taxonomy=["cat", "dog"], multiple=True)
    taxonomy = short.json()["taxonomy"]

    assert list(Project.objects.get(slug="a").taxonomy.labels) == ["cat", "dog"]
    assert taxonomy["multiple"]
    assert lead.patch("projects/signs", taxonomy=taxonomy).json()["taxonomy"] == taxonomy
    assert lead.patch("projects/signs", taxonomy="AdvSpot").json()["taxonomy"] != taxonomy


def test_a_change_keeps_the_other_settings(lead):
    before = lead.patch("projects/signs", screen=True, edge_tolerance=5).json()

    assert lead.patch("projects/signs", name="Shops").json() == before | {"name": "Shops"}


def test_if_one_setting_is_refused_none_changes(project, lead):
    add_images(project, 1)
    answer_twice(project, {"regions": [region()]})
    before = lead.get("projects/signs").json()

    assert lead.patch("projects/signs", name="New", min_iou=0.9).status_code == 400
    assert lead.patch("projects/signs", name="New", guidelines="x" * 60_000).status_code == 400
    assert lead.get("projects/signs").json() == before


def test_the_list_is_paged_and_holds_only_your_projects(project):
    for slug in "abc":
        user = member(make_project(slug=slug), "ana").user
    api = Api(user)

    first = api.get("projects", limit=2).json()
    second = api._client.get(first["next"]).json()

    assert [p["slug"] for p in first["results"] + second["results"]] == ["a", "b", "c"]
    assert second["next"] is None


def test_drafting_starts_one_job_with_a_registered_model(project, lead):
    save_model(VisionModel(name="vl"), ModelSettings(url="http://model.test/v1", model="qwen"))

    first, again = (lead.post("projects/signs/drafts", model="vl").json()["job"] for _ in range(2))

    assert (first["id"], first["subject"]) == (again["id"], "vl")
    assert lead.get("projects/signs/models").json()["results"] == [
        {"name": "vl", "model_id": "qwen"}
    ]
    assert lead.post("projects/signs/drafts", model="other").status_code == 400
