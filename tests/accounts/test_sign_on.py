import socket
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest
from django.contrib.auth import get_user
from django.core.management import call_command
from django.test import Client

from accounts.invitations import invite, invite_first_admin
from accounts.models import AuditEntry, User
from accounts.users import new_user, revoke_access
from annotation import jobs
from annotation.models import Job
from annotation.projects.members import invite_member
from annotation.projects.recruiting import create_link, participant_ids
from imports.answers import import_path
from tests.support.factories import make_project, member, signed_in
from tests.support.provider import providers_for, running_provider
from twinread.errors import InputError
from twinread_site.backups.restoring import restore
from twinread_site.backups.writing import back_up
from twinread_site.cli import users as commands
from twinread_site.oidc import read_providers

PASSWORD = "quiet-lantern-42"


@pytest.fixture(scope="module")
def server():
    with running_provider() as running:
        yield running


@pytest.fixture
def provider(server, settings):
    settings.SOCIALACCOUNT_PROVIDERS = providers_for(f"{server.url}/")
    return server


def account_of(provider, subject, path="/sign-in", **data):
    """Sign on in a new browser, and return who is then signed in."""
    client = Client()
    provider.sign_on(client, subject, path, **data)
    return get_user(client)


def test_without_the_variables_no_page_offers_it_and_none_of_allauths_is_served(client):
    ada = new_user("ada", PASSWORD)
    link = f"/invitations/{invite(ada)[1]}"

    for page in (client.get("/sign-in"), client.get(link), signed_in(ada).get("/account")):
        assert "sign-on" not in page.text
    assert "Refresh" not in client.post("/sign-in", {"sign-on": ""})
    assert client.get("/sign-on/callback?code=1")["Location"] == "/sign-in"
    assert client.get("/accounts/signup/").status_code == 404


def test_the_first_sign_on_makes_an_account_without_a_project_and_the_next_finds_it(provider):
    make_project(images=1)
    provider.set_claims("u1", preferred_username="grace")
    client = Client()

    page = provider.sign_on(client, "u1")
    grace = get_user(client)
    provider.set_claims("u1", preferred_username="renamed")

    assert "No projects yet" in page.text
    assert (grace.username, grace.is_admin, grace.has_usable_password()) == ("grace", False, False)
    assert "Change the password" not in client.get("/account").text
    assert account_of(provider, "u1") == grace


@pytest.mark.parametrize(
    ("claims", "name"),
    [
        ({"preferred_username": "ADA", "email": "ada@example.org"}, "ADA-2"),
        ({"email": "ada@example.org", "email_verified": True}, "ada@example.org-2"),
        ({"name": " Ada\n\x00Byron" + "n" * 200}, "Ada Byron" + "n" * 131),
        ({"name": "\x07"}, "user"),
    ],
)
def test_a_matching_name_or_address_takes_over_no_account(provider, claims, name):
    existing = [new_user("ada", PASSWORD, admin=True), new_user("ada@example.org")]
    provider.set_claims("u2", **claims)

    user = account_of(provider, "u2")

    assert (user in existing, user.username, user.is_admin) == (False, name, False)


def test_the_same_subject_at_another_provider_is_another_person(provider, settings):
    first = account_of(provider, "same")

    with running_provider() as other:
        settings.SOCIALACCOUNT_PROVIDERS = providers_for(other.url)
        second = account_of(other, "same")

    assert (first.username, second.username) == ("same", "same-2")


@pytest.mark.parametrize(("sent", "reached"), [("/account", "/account"), ("//example.org", "/")])
def test_it_ends_at_the_page_that_was_asked_for_on_this_site(provider, client, sent, reached):
    url = provider.leave(client, "/sign-in", next=sent)

    assert parse_qs(urlsplit(url).query)["code_challenge_method"] == ["S256"]
    assert client.get(provider.answer(url, sub="ada"))["Location"] == reached


def test_a_reply_works_only_once_and_only_in_the_browser_that_asked(provider, client):
    reply = provider.answer(provider.leave(client, "/sign-in"), sub="ada")

    assert "did not finish" in Client().get(reply, follow=True).text
    assert not User.objects.exists()
    assert [client.get(reply)["Location"] for _ in range(2)] == ["/", "/"]
    assert get_user(client).username == "ada"


def test_cancelling_leads_back_to_the_invitation_which_stays_open(provider, client):
    link = f"/invitations/{invite_member(make_project(), ['annotator'])}"

    url = provider.leave(client, link)
    # The mock leaves out the state when it denies a request, although OAuth requires it.
    state = parse_qs(urlsplit(url).query)["state"][0]
    page = client.get("/sign-on/callback", {"error": "access_denied", "state": state}, follow=True)

    assert (page.redirect_chain[-1][0], page.status_code) == (link, 200)
    assert "cancelled or refused" in page.text


def test_a_provider_that_is_down_gives_a_message_and_passwords_still_work(
    provider, client, settings, caplog
):
    new_user("ada", PASSWORD)
    reply = provider.answer(provider.leave(client, "/sign-in"), sub="ada")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        settings.SOCIALACCOUNT_PROVIDERS = providers_for(url)
        pages = [
            client.get(reply, follow=True),
            client.post("/sign-in", {"sign-on": ""}, follow=True),
        ]

    assert ["Single sign-on failed" in page.text for page in pages] == [True, True]
    assert "ConnectionError" in caplog.text
    assert client.post("/sign-in", {"username": "ada", "password": PASSWORD}).status_code == 302


def test_a_personal_invitation_works_once(provider, client):
    project = make_project()
    link = f"/invitations/{invite_member(project, ['adjudicator'], ['zh'])}"
    late = provider.leave(client, link)

    ada = account_of(provider, "ada", link)
    client.get(provider.answer(late, sub="bob"))

    members = project.memberships.values_list("user", "roles", "languages")
    assert list(members) == [(ada.pk, ["adjudicator"], ["zh"])]
    assert get_user(client).is_anonymous


def test_the_first_admin_can_use_it(provider):
    assert account_of(provider, "ada", f"/invitations/{invite_first_admin()}").is_admin


def test_a_participant_id_returns_only_to_its_own_sign_on(provider, client):
    project = make_project()
    link = f"/invitations/{create_link(project, ['annotator'], people=5)}?PROLIFIC_PID=p1"
    meanwhile = provider.leave(client, link)
    ada = account_of(provider, "ada", link)

    page = client.get(provider.answer(meanwhile, sub="bob"), follow=True)

    assert "joined with another account" in page.text
    assert (participant_ids(project), project.memberships.count()) == ({ada.pk: "p1"}, 1)
    assert provider.sign_on(client, "ada", next=link).redirect_chain[-1][0] == "/"


def test_a_signed_in_person_connects_and_disconnects_their_account(provider):
    ada = new_user("ada", PASSWORD)
    client, accidental = signed_in(ada), Client()
    provider.sign_on(accidental, "ada")

    assert "Connected to ada." in provider.sign_on(client, "ada", "/account").text
    assert account_of(provider, "ada") == ada
    assert get_user(accidental).is_anonymous
    client.post("/account", {"disconnect": ""})
    assert account_of(provider, "ada") != ada
    events = AuditEntry.objects.filter(target="ada").values_list("event", flat=True)
    assert list(events) == ["sign-on-disconnected", "sign-on-connected"]


def test_an_account_with_any_history_keeps_its_sign_on(provider):
    earlier = account_of(provider, "ada")
    Job.objects.create(project=make_project(), author=earlier)

    provider.sign_on(signed_in(new_user("other", PASSWORD)), "ada", "/account")

    assert account_of(provider, "ada") == earlier


def test_imported_answers_do_not_go_to_an_outsider_with_the_same_name(provider, tmp_path):
    account_of(provider, "ada")
    (path := tmp_path / "a.jsonl").write_text(
        '{"image": "1.png", "annotator": "Ada", "answer": {"pairs": []}}'
    )

    job = jobs.run(import_path(make_project(images=1), path).pk)

    assert "Somebody outside this project" in str(jobs.report_of(job).problems[0])


def test_a_sign_on_is_not_taken_from_an_account_that_is_in_use(provider):
    owner = account_of(provider, "bob")
    member(make_project(), "bob")

    page = provider.sign_on(signed_in(new_user("ada", PASSWORD)), "bob", "/account")
    refusal = signed_in(owner).post("/account", {"disconnect": ""}, follow=True)

    assert "belongs to another account" in page.text
    assert "could not sign in again" in refusal.text
    assert account_of(provider, "bob") == owner


@pytest.mark.parametrize("returns_with", ["password", "sign-on"])
def test_revoking_access_ends_the_sign_on_until_a_password_link(provider, client, returns_with):
    admin, project = new_user("admin", admin=True), make_project()
    provider.sign_on(client, "ada")
    ada = get_user(client)
    shared = f"/invitations/{create_link(project, ['annotator'], people=5)}"

    revoke_access(ada, by=admin)

    assert get_user(client).is_anonymous
    for path in ("/sign-in", shared):
        assert "access has been revoked" in provider.sign_on(client, "ada", path).text
    assert (get_user(client).is_anonymous, User.objects.count()) == (True, 2)

    link = f"/invitations/{invite(ada, by=admin)[1]}"
    if returns_with == "password":
        client.post(link, {"password": PASSWORD})
    else:
        provider.sign_on(client, "ada", link)
    assert get_user(client) == ada
    assert (account_of(provider, "ada") == ada) is (returns_with == "sign-on")


def test_a_password_link_ends_the_earlier_way_to_sign_in(provider, client):
    ada, bob = account_of(provider, "ada"), new_user("bob", PASSWORD)
    earlier = signed_in(bob)

    client.post(f"/invitations/{invite(ada)[1]}", {"password": PASSWORD})
    assert account_of(provider, "bob", f"/invitations/{invite(bob)[1]}") == bob

    assert account_of(provider, "ada") != ada
    assert get_user(earlier).is_anonymous
    assert not User.objects.get(pk=bob.pk).has_usable_password()


@pytest.mark.parametrize("admin", [True, False])
def test_the_command_line_gives_nothing_to_whoever_chose_the_name(provider, monkeypatch, admin):
    monkeypatch.setattr(commands, "open_site", lambda: None)
    account_of(provider, "ada")

    with pytest.raises(InputError, match="Somebody has signed up as ada"):
        commands.add_users(["ADA"], admin=admin)

    assert not User.objects.get().is_admin


@pytest.mark.django_db(transaction=True)
def test_a_backup_restores_without_the_variables_and_keeps_the_link(provider, settings, tmp_path):
    new_user("ada")
    user = account_of(provider, "ada")
    back_up(tmp_path / "backup.zip", lambda *_: None)
    call_command("flush", interactive=False)

    settings.SOCIALACCOUNT_PROVIDERS = {}
    restore(tmp_path / "backup.zip", lambda *_: None)
    settings.SOCIALACCOUNT_PROVIDERS = providers_for(provider.url)

    assert account_of(provider, "ada").username == user.username == "ada-2"


def test_incomplete_or_unsafe_variables_are_named():
    with pytest.raises(InputError, match="CLIENT_ID and TWINREAD_OIDC_CLIENT_SECRET"):
        read_providers(SimpleNamespace(ENVIRON={"TWINREAD_OIDC_URL": "https://example.org"}))
    for url in ("http://example.org", "example.org"):
        with pytest.raises(InputError, match="must start with https://"):
            providers_for(url)
