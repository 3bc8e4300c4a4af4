from accounts.users import ensure_user
from api.models import StoredReply


def test_a_member_is_added_changed_and_removed(lead):
    ensure_user("Zoë")
    route = "projects/signs/members"

    lead.post(route, name="zoë", roles=["annotator"], languages=["EN"])
    added = lead.post(route, name="zoë", roles=["reviewer"])
    changed = lead.patch(f"{route}/zoë", roles=["adjudicator"]).json()

    assert added.json() == {"name": "Zoë", "roles": ["annotator", "reviewer"], "languages": ["en"]}
    assert changed == added.json() | {"roles": ["adjudicator"]}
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
