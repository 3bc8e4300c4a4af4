"""Old tabs and changed minds, through the API."""

import pytest

from annotation.models import Answer, Assignment
from annotation.queue.leases import held, lapse
from tests.support.factories import Api, make_project, member, pairs, signed_in, take

TYPO, OTHER = pairs(("teh", "the")), pairs(("teh", "ten"))


@pytest.fixture
def project():
    return make_project(images=1)


@pytest.fixture
def a1(project):
    return member(project, "a1")


@pytest.fixture
def api(a1):
    return Api(a1.user)


@pytest.fixture
def path(a1):
    return f"assignments/{take(a1).pk}"


def conflict(reply):
    assert reply.status_code == 409
    assert reply.json()["detail"]
    return reply.json()["code"]


def test_a_skip_can_be_undone_and_the_draft_comes_back(api, path):
    api.put(f"{path}/draft", answer=TYPO)
    api.post(f"{path}/skip")

    replies = [api.post(f"{path}/unskip").json()["assignment"] for _ in range(2)]

    assert [one["draft"] for one in replies] == [TYPO, TYPO]
    assert api.post(f"{path}/submit", answer=TYPO).status_code == 200


def test_a_skip_stands_if_no_seat_is_free(project, a1, api, path):
    api.post(f"{path}/skip")
    take(member(project, "a2"))
    take(member(project, "a3"))

    assert conflict(api.post(f"{path}/unskip")) == "seat_lost"
    lapse(held())
    assert take(a1) is None


def test_undoing_a_skip_does_not_undo_a_flag(api, path):
    api.post(f"{path}/flag", reason="unreadable")

    assert conflict(api.post(f"{path}/unskip")) == "seat_lost"


@pytest.mark.parametrize("lapsed", [False, True])
def test_an_old_tab_cannot_overwrite_a_newer_draft(api, path, lapsed):
    for _ in range(2):  # The second is a retry whose first reply was lost.
        assert api.put(f"{path}/draft", answer=TYPO, draft_version=0).json()["draft_version"] == 1
    if lapsed:
        lapse(held())

    stale = api.put(f"{path}/draft", answer=OTHER, draft_version=0)

    assert conflict(stale) == "stale_draft"
    assert (stale.json()["draft"], stale.json()["draft_version"]) == (TYPO, 1)
    assert conflict(api.post(f"{path}/submit", answer=OTHER, draft_version=0)) == "stale_draft"
    assert Assignment.objects.get().draft == TYPO
    assert api.put(f"{path}/draft", answer=OTHER).json()["draft_version"] == 2


def test_an_old_tab_cannot_replace_an_answer_by_accident(api, path):
    for _ in range(2):
        assert api.post(f"{path}/submit", answer=TYPO, draft_version=0).status_code == 200

    assert conflict(api.post(f"{path}/submit", answer=OTHER, draft_version=0)) == "answered"
    assert Answer.objects.get(seat__isnull=False).body == TYPO


def test_a_page_opened_by_somebody_else_changes_nothing(project, a1):
    client = signed_in(a1.user)

    def ask(user):
        headers = {"X-Twinread-User": str(user.pk)}
        body = {"stage": "annotate"}
        return client.post("/api/v1/projects/signs/next", body, "application/json", headers=headers)

    assert conflict(ask(member(project, "a2").user)) == "other_user"
    assert not Assignment.objects.exists()
    assert ask(a1.user).json()["assignment"]


def test_recent_shows_the_answer_that_counts_beside_an_old_uncounted_one(api, path):
    api.post(f"{path}/submit", answer=TYPO)
    Assignment.objects.get().answers.create(body=OTHER, outcome="uncounted", guideline_version=0)

    [recent] = api.get("projects/signs/recent", stage="annotate").json()["assignments"]
    assert recent["answer"] == TYPO
    api.post(f"{path}/submit", answer=OTHER)
    assert Answer.objects.get(seat__isnull=False).body == OTHER
