import pytest
from django.test import Client

from accounts.invitations import invite
from accounts.models import AuditEntry, User
from accounts.tokens import issue_token
from accounts.users import ensure_user, revoke_access
from annotation.models import Answer
from annotation.projects import members
from tests.support.factories import answer, make_project, member, pairs, signed_in, take
from tests.support.forms import rendered_form
from twinread.errors import InputError

PAGE = "/projects/signs/setup/members"
PASSWORD = "quiet-lantern-42"


@pytest.fixture
def project():
    return make_project(images=1)


@pytest.fixture
def lead(project):
    return member(project, "lead", "lead").user


def link_by(user, *roles):
    return signed_in(user).post(PAGE, {"roles": roles}).context["link"]


@pytest.mark.parametrize(
    ("had", "added", "has"),
    [([], ["zh"], []), (["en"], [], ["en"]), (["en"], ["zh"], ["en", "zh"])],
)
def test_adding_a_role_never_narrows_the_languages(project, had, added, has):
    member(project, "a1", languages=had)

    access = member(project, "a1", "reviewer", languages=added)

    assert (access.roles, list(access.languages)) == ({"annotator", "reviewer"}, has)


@pytest.mark.parametrize("change", [{"remove": ""}, {"save": "", "roles": ["annotator"]}])
def test_a_former_lead_cannot_return_through_their_own_invitation(project, lead, change):
    leaver = member(project, "leaver", "lead").user
    theirs, other = link_by(leaver, "lead"), link_by(lead, "annotator")

    signed_in(lead).post(f"{PAGE}/{leaver.memberships.get().pk}", change)

    assert signed_in(leaver).post(theirs).status_code == 410
    assert Client().get(other).status_code == 200
    assert AuditEntry.objects.get(event="invitation-revoked").actor == "lead"


def test_a_request_that_a_lead_began_before_their_removal_changes_nothing(project, lead):
    leaver = member(project, "leaver", "lead").user
    members.remove_member(leaver.memberships.get(), by=lead)

    with pytest.raises(InputError, match="no longer a lead"):
        members.invite_member(project, ["lead"], by=leaver)
    with pytest.raises(InputError, match="no longer a lead"):
        members.remove_member(lead.memberships.get(), by=leaver)


def test_a_lead_cannot_lock_themselves_out(lead):
    with pytest.raises(InputError, match="Only another lead"):
        members.remove_member(lead.memberships.get(), by=lead)


def test_repeating_the_form_makes_one_invitation(project, lead):
    browser = signed_in(lead)
    form = rendered_form(browser, PAGE) | {"roles": ["annotator"]}

    for _ in range(2):
        browser.post(PAGE, form)

    assert project.projectinvitations.count() == 1


def test_revoking_from_an_old_page_says_that_the_link_was_used(project, lead):
    Client().post(link_by(lead, "lead"), {"username": "new", "password": PASSWORD})
    path = f"/projects/signs/setup/invitations/{project.projectinvitations.get().pk}/revoke"

    assert "has been used" in signed_in(lead).post(path, follow=True).text


@pytest.fixture
def imported(project):
    """An account as an import leaves it, with one side of a dispute."""
    kim = member(project, "kim")
    answer(kim, pairs(("teh", "the")))
    answer(member(project, "a2"), pairs())
    Answer.objects.update(imported=True)
    kim.user.memberships.all().delete()
    return kim.user


def test_an_invitation_takes_an_imported_name_with_its_answers(project, lead, imported):
    sent = {"username": "Kim", "password": PASSWORD}

    page = Client().post(link_by(lead, "adjudicator"), sent, follow=True)

    assert "count as yours" in page.text
    assert User.objects.named("kim").get().check_password(PASSWORD)
    assert imported.memberships.get().roles == ["adjudicator"]
    assert take(member(project, "kim", "adjudicator"), "adjudicate") is None
    assert AuditEntry.objects.get(event="name-claimed").target == "kim"


@pytest.mark.parametrize(
    "make_real",
    [
        issue_token,
        invite,
        lambda user: ensure_user(user.username, admin=True),
        lambda user: revoke_access(user, by=ensure_user("boss", admin=True)),
        lambda user: member(make_project(slug="other"), user.username, "lead"),
        lambda user: (user.set_password("another-password"), user.save()),
        lambda user: Answer.objects.update(imported=False),
    ],
)
def test_an_invitation_takes_no_account_that_is_somebodys(lead, imported, make_real):
    make_real(imported)

    page = Client().post(link_by(lead, "annotator"), {"username": "kim", "password": PASSWORD})

    assert "is taken" in page.text
