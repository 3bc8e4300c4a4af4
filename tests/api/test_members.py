from accounts.users import ensure_user
from api.models import StoredReply
from tests.support.factories import add_images, answer, member


def test_a_member_is_added_changed_and_removed(lead):
    ensure_user("Zoë")
    route = "projects/signs/members"

    lead.post(route, name="zoë", roles=["annotator"], languages=["EN"])
    added = lead.post(route, name="zoë", roles=["Reviewer"])
    changed = lead.patch(f"{route}/zoë", roles=["adjudicator"], max_tasks=5).json()

    expected = {"name": "Zoë", "roles": ["annotator", "reviewer"], "languages": ["en"]}
    assert added.json().items() >= expected.items()
    assert changed == added.json() | {"roles": ["adjudicator"], "max_tasks": 5}
    assert lead.get(route).json()["results"][1:] == [changed]
    assert [lead.delete(f"{route}/zoë").status_code for _ in range(2)] == [204, 404]


def test_a_bad_role_or_name_is_named(lead):
    role = lead.post("projects/signs/members", name="lead", roles=["lead", "boss"]).json()
    name = lead.post("projects/signs/members", name="nobody", roles=["lead"]).json()

    assert role["problems"][0]["where"] == "roles[1]"
    assert "nobody" in name["detail"]


def test_a_lead_cannot_lock_themselves_out(lead):
    assert lead.delete("projects/signs/members/lead").status_code == 400
    assert lead.patch("projects/signs/members/lead", roles=["annotator"]).status_code == 400


def test_an_invitation_works_until_it_is_revoked(client, lead):
    url = lead.post("projects/signs/invitations", roles=["annotator"]).json()["url"]
    [listed] = lead.get("projects/signs/invitations").json()["results"]

    assert client.get(url).status_code == 200
    assert lead.delete(f"projects/signs/invitations/{listed['id']}").status_code == 204
    assert client.get(url).status_code == 410


def test_a_retry_makes_no_second_invitation_and_the_link_is_not_stored(project, lead):
    _, again = (lead.post_once("k", "projects/signs/invitations", roles=["lead"]) for _ in range(2))

    assert (again.status_code, again.json()["code"]) == (409, "already_done")
    assert (project.projectinvitations.count(), StoredReply.objects.get().body) == (1, None)


def test_a_shared_link_keeps_its_terms(project, lead):
    terms = {"people": 3, "max_tasks": 20, "completion_code": "C1"}

    lead.post("projects/signs/shared-links", roles=["annotator"], require_id=True, **terms)

    [listed] = lead.get("projects/signs/invitations").json()["results"]
    assert listed.items() >= {"joined": 0, **terms}.items()
    assert project.projectinvitations.get().requires_id


def test_the_timesheet_is_paged_and_limited_to_a_period(project, lead):
    add_images(project, 1)
    for name, seconds in (("ana", 12), ("ben", 30)):
        answer(member(project, name), {"regions": []}, seconds=seconds)

    [second] = lead.get("projects/signs/timesheet", limit=1, offset=1).json()["results"]

    assert (second["person"], second["tasks"], second["active_seconds"]) == (
        "ben",
        {"annotate": 1},
        30,
    )
    assert lead.get("projects/signs/timesheet", end="2020-01-01").json()["results"] == []
    assert lead.get("projects/signs/timesheet", end="soon").status_code == 400
