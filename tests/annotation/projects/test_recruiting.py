from datetime import timedelta

import pytest
from django.contrib.auth import get_user
from django.test import Client
from django.utils import timezone

from accounts.models import Invitation, User
from accounts.users import new_user
from annotation.access import get_project_access
from annotation.models import Answer
from annotation.projects import recruiting
from annotation.projects.members import remove_member, revoke_invitation, unclaimed_users
from tests.support.factories import answer, make_project, member, pairs, signed_in, together
from twinread.errors import InputError

PASSWORD = "quiet-lantern-42"


@pytest.fixture
def project():
    return make_project(images=4)


def share(project, people=3, **options):
    return (
        f"/invitations/{recruiting.create_link(project, ['annotator'], people=people, **options)}"
    )


def sign_up(link, name, **more):
    client = Client()
    return client, client.post(link, {"username": name, "password": PASSWORD, **more})


def test_a_lead_makes_a_link_that_serves_that_many_people_on_its_terms(project):
    lead = signed_in(member(project, "lead", "lead").user)
    form = {"people": 2, "until": timezone.localdate(), "roles": ["annotator"], "languages": "ZH"}
    form |= {"max_tasks": 5, "completion_code": " C0DE ", "id_parameter": "workerId"}
    link = lead.post("/projects/signs/setup/members/recruit", form).context["link"]

    ada, _ = sign_up(f"{link}?workerId=W1&assignmentId=9", "ada")
    listing = lead.get("/projects/signs/setup/members").text
    replies = [sign_up(link, name)[1].status_code for name in ("bob", "cy")]

    access = get_project_access(get_user(ada), "signs")
    assert (access.roles, access.languages) == ({"annotator"}, ("zh",))
    assert (access.max_tasks, access.completion_code) == (5, "C0DE")
    assert all(text in listing for text in ("1 of 2 joined", "W1", "0 of 5 tasks"))
    assert replies == [302, 410]
    assert not User.objects.named("cy").exists()
    assert ada.get(link)["Location"] == "/"


def test_a_link_lasts_to_the_end_of_its_last_day_in_the_sites_time_zone(project, settings):
    settings.TIME_ZONE = "Asia/Shanghai"
    link = share(project, until=timezone.localdate())

    end = timezone.localtime(Invitation.objects.get().expires_at)
    assert (end.date(), end.hour, end.minute) == (timezone.localdate(), 23, 59)
    Invitation.objects.update(expires_at=timezone.now())
    assert sign_up(link, "ada")[1].status_code == 410


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"roles": ["lead"]}, "cannot make leads"),
        ({"people": 0}, "1 to 10"),
        ({"until": timezone.localdate() - timedelta(days=2)}, "between today"),
        ({"max_tasks": 0}, "max tasks"),
        ({"completion_url": "javascript:alert(1)"}, "completion url"),
        ({"completion_code": "C" * 101}, "completion code"),
        ({"id_parameter": "PID={{%PROLIFIC_PID%}}"}, "only the parameter"),
    ],
)
def test_bad_terms_make_no_link(project, options, cause):
    with pytest.raises(InputError, match=cause):
        recruiting.create_link(project, **{"roles": ["annotator"], "people": 2} | options)

    assert not Invitation.objects.exists()


def test_a_known_id_leads_to_its_account_only_after_signing_in(project):
    link = f"{share(project, people=1)}?PROLIFIC_PID=5f3a&STUDY_ID=1&SESSION_ID=2"
    sign_up(link, "ada")
    other_link = f"{share(project)}?PROLIFIC_PID=5F3A"

    for url in (link, other_link):
        stranger, reply = sign_up(url, "eve")
        assert reply["Location"].startswith("/sign-in?next=")
        assert get_user(stranger).is_anonymous
    assert signed_in(new_user("bob")).post(other_link)["Location"].startswith("/sign-in")
    assert project.memberships.count() == 1

    client = Client()
    sign_in = client.get(link)["Location"]
    page = client.post(sign_in, {"username": "ada", "password": PASSWORD}, follow=True)
    assert (page.redirect_chain[-1][0], get_user(client).username) == ("/", "ada")


def test_an_account_has_one_id(project):
    ada, _ = sign_up(f"{share(project)}?PROLIFIC_PID=p1", "ada")

    assert "another participant id" in ada.post(f"{share(project)}?PROLIFIC_PID=p2").text


def test_a_required_id_is_asked_for_when_the_placeholder_was_not_filled_in(project):
    link = share(project, requires_id=True) + "?PROLIFIC_PID={{%PROLIFIC_PID%}}"

    assert sign_up(link, "ada")[1].context["id_form"].errors
    ada, _ = sign_up(link, "ada", participant_id=" p1 ")

    assert recruiting.participant_ids(project) == {get_user(ada).pk: "p1"}


def test_a_shared_link_claims_no_imported_name(project):
    answer(member(project, "ada"), pairs())
    Answer.objects.update(imported=True)
    project.memberships.all().delete()

    _, reply = sign_up(share(project), "ada")

    assert "is taken" in reply.text
    assert [user.username for user in unclaimed_users()] == ["ada"]


def test_a_removed_person_cannot_rejoin_and_revoking_keeps_those_who_joined(project):
    link = share(project)
    ada, _ = sign_up(f"{link}?PROLIFIC_PID=p1", "ada")
    sign_up(link, "bob")

    remove_member(project.memberships.get(user__username="ada"))
    assert "removed you" in ada.post(link).text
    revoke_invitation(project.projectinvitations.get())

    assert sign_up(link, "cy")[1].status_code == 410
    assert [m.user.username for m in project.memberships.all()] == ["bob"]
    assert list(recruiting.participant_ids(project).values()) == ["p1"]


def test_a_second_link_adds_its_tasks_once_and_a_lead_gets_no_cap(project):
    ada, _ = sign_up(share(project, max_tasks=1, completion_code="ONE"), "ada")
    answer(get_project_access(get_user(ada), "signs"), pairs())
    second, lead = share(project, max_tasks=2, completion_code="TWO"), member(project, "l", "lead")

    ada.post(second)
    answer(get_project_access(get_user(ada), "signs"), pairs())
    ada.post(second)
    signed_in(lead.user).post(second)

    terms = project.memberships.order_by("pk").values_list("max_tasks", "completion_code")
    assert list(terms) == [(3, "TWO"), (None, "")]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("people", "ids", "joined"), [(2, "abcd", 2), (9, "aaaa", 1)])
def test_people_who_join_at_once_exceed_no_limit(project, people, ids, joined):
    link = recruiting.find_link(share(project, people).rpartition("/")[2])

    def join(number):
        try:
            return bool(recruiting.sign_up(link, f"person {number}", PASSWORD, ids[number]))
        except InputError:
            return False

    results = together(*(lambda number=number: join(number) for number in range(4)))

    assert sum(results) == project.memberships.count() == User.objects.count() == joined
