import json

import pytest
from django.test import Client
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.validation import validate_schema
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from accounts.tokens import issue_token
from accounts.users import ensure_user
from annotation.models import Flag
from annotation.projects.guidelines import revise_guidelines
from annotation.queue.leases import held, lapse
from tests.support.factories import (
    Api,
    add_images,
    answer,
    answer_twice,
    make_project,
    member,
    pairs,
    signed_in,
    take,
)

TYPO = pairs(("teh", "the"))


@pytest.fixture
def project():
    return make_project(images=2)


@pytest.fixture
def a1(project):
    return Api(member(project, "a1").user)


def next_of(api, stage="annotate", **body):
    return api.post("projects/signs/next", stage=stage, **body).json()


def test_an_assignment_has_its_item_its_draft_and_a_picture_that_loads(a1):
    first = next_of(a1)["assignment"]
    assert a1.put(f"assignments/{first['id']}/draft", answer={"pairs": [{}]}).status_code == 200

    again = next_of(a1)["assignment"]

    assert (again["id"], again["stage"], again["draft"]) == (
        first["id"],
        "annotate",
        {"pairs": [{}]},
    )
    assert again["expires_at"] > first["expires_at"]
    assert set(again["item"]) == {"id", "name", "image_url", "width", "height", "language"}
    picture = a1.get(again["item"]["image_url"].removeprefix("/api/v1/"))
    assert picture.getvalue().startswith(b"\x89PNG")


def test_a_submit_can_bring_back_the_next_seat(a1):
    both = next_of(a1, ahead=True)

    path = f"assignments/{both['assignment']['id']}/submit"
    reply = a1.post(path, answer=TYPO, next=True, ahead=True).json()

    assert (reply["assignment"]["id"], reply["ahead"]) == (both["ahead"]["id"], None)


def test_an_empty_queue_gives_a_reason(project):
    reply = next_of(Api(member(project, "judge", "adjudicator").user), "adjudicate")

    assert reply["assignment"] is None
    assert "done everything" in reply["reason"]


def test_an_adjudicator_gets_both_answers_and_no_names(project):
    answer_twice(project, TYPO, pairs(), names=("first-annotator", "second-annotator"))

    reply = next_of(Api(member(project, "judge", "adjudicator").user), "adjudicate")

    assert sorted(reply["assignment"]["answers"], key=str) == sorted([TYPO, pairs()], key=str)
    assert "-annotator" not in json.dumps(reply)


def test_an_annotator_sees_the_same_whether_or_not_the_other_agreed():
    def seen_after(other_answer, slug):
        project = make_project(images=1, slug=slug)
        answer(member(project, "other"), other_answer)
        me = member(project, "me")
        api, assignment = Api(me.user), take(me)
        replies = [
            api.post(f"assignments/{assignment.pk}/submit", answer=TYPO, next=True),
            api.post(f"assignments/{assignment.pk}/submit", answer=pairs(("adn", "and"))),
            api.post(f"assignments/{assignment.pk}/submit", answer=TYPO),
            api.get(f"projects/{slug}/items"),
            api.get(f"projects/{slug}/agreement"),
            api.get(f"projects/{slug}/releases"),
        ]
        [recent] = api.get(f"projects/{slug}/recent", stage="annotate").json()["assignments"]
        return [(r.status_code, r.content) for r in replies], sorted(recent), recent["answer"]

    assert seen_after(TYPO, "agreeing") == seen_after(pairs(), "differing")


@pytest.mark.parametrize("route", ["items", "agreement", "releases", "releases/1/download"])
def test_outsiders_get_404_and_members_without_the_role_403(a1, route):
    path = f"projects/signs/{route}"

    assert Client().get(f"/api/v1/{path}").status_code == 401
    assert Api(ensure_user("outsider")).get(path).status_code == 404
    assert a1.get(path).status_code == 403


@pytest.mark.parametrize("route", ["items", "agreement"])
def test_a_lead_who_reads_how_their_answer_compared_can_no_longer_revise_it(project, route):
    answer(member(project, "a1"), TYPO)
    lead = member(project, "lead", "lead", "annotator")
    api, mine = Api(lead.user), answer(lead, pairs())

    api.get(f"projects/signs/{route}")
    reply = api.post(f"assignments/{mine.pk}/submit", answer=TYPO)

    assert (reply.status_code, reply.json()["code"]) == (409, "seen_results")
    assert "You have seen the results" in reply.json()["detail"]
    assert mine.answers.get(seat__isnull=False).body == pairs()


def test_each_stage_needs_its_role(a1):
    assert a1.post("projects/signs/next", stage="adjudicate").status_code == 403
    assert a1.post("projects/signs/next", stage="sing").status_code == 400
    assert a1.get("projects/signs/next").status_code == 405


def test_another_persons_assignment_and_picture_do_not_exist(project, a1):
    theirs = take(member(project, "a2"))

    assert a1.post(f"assignments/{theirs.pk}/submit", answer=TYPO).status_code == 404
    assert a1.post(f"assignments/{10**30}/skip").status_code == 404
    assert a1.get(f"projects/signs/items/{theirs.item.key}/image").status_code == 404


def test_a_seat_that_is_gone_is_a_conflict(project, a1):
    mine = next_of(a1)["assignment"]
    lapse(held())
    answer_twice(project, TYPO, names=("a2", "a3"))

    assert a1.post(f"assignments/{mine['id']}/submit", answer=TYPO).status_code == 409
    assert a1.put(f"assignments/{mine['id']}/draft", answer=TYPO).status_code == 409


@pytest.mark.parametrize(
    ("reason", "stored"), [("personal", ("personal", "")), ("a face", ("other", "a face"))]
)
def test_a_flag_frees_the_seat_and_goes_to_the_lead(a1, reason, stored):
    first = next_of(a1)["assignment"]

    assert a1.post(f"assignments/{first['id']}/flag", reason=reason).status_code == 200

    assert Flag.objects.values_list("reason", "note").get() == stored
    assert next_of(a1)["assignment"]["item"] != first["item"]


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"[]",
        b"\xff",
        b"null",
        b'{"answer": {"pairs": [{"wrong": "\\u0000", "correct": "a"}]}}',
        b'{"answer": {"pairs": [{"wrong": "\\ud800", "correct": "a"}]}}',
        b'{"answer": {"pairs": NaN}}',
        b'{"answer": {"pairs": 1e999}}',
        b'{"answer": {"pairs": ' + b"[" * 5000 + b"]" * 5000 + b"}}",
        b'{"answer": {"pairs": []}, "note": "' + b"x" * 2**20 + b'"}',
    ],
    ids=lambda body: repr(body[:50]),
)
@pytest.mark.parametrize(("method", "route"), [("POST", "submit"), ("PUT", "draft")])
def test_bad_json_is_a_400_that_says_why(project, body, method, route):
    a1 = member(project, "a1")
    client = Client(headers={"Authorization": f"Token {issue_token(a1.user)}"})

    path = f"/api/v1/assignments/{take(a1).pk}/{route}"
    reply = client.generic(method, path, body, "application/json")

    assert reply.status_code == 400
    assert reply.json()["detail"]


_keys = st.sampled_from(["pairs", "regions", "labels", "wrong", "correct", "box", "text", "type"])
_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(_keys, inner, max_size=3),
)


@pytest.mark.parametrize("kind", ["corrections", "regions", "labels"])
def test_no_body_is_a_server_error(kind):
    a1 = member(make_project(kind, 1), "a1")
    api, path = Api(a1.user), f"assignments/{take(a1).pk}"

    @settings(suppress_health_check=list(HealthCheck), max_examples=40)
    @given(_json, _json)
    def send(body, other):
        assert api.put(f"{path}/draft", answer=body).status_code in (200, 400, 409)
        reply = api.post(f"{path}/submit", answer=body, seconds=other, note=other)
        assert reply.status_code in (200, 400)

    send()


def test_a_browsers_login_needs_its_csrf_token(project):
    client = signed_in(member(project, "a1").user)
    request = "/api/v1/projects/signs/next", {"stage": "annotate"}, "application/json"
    assert client.post(*request).status_code == 200

    client.handler.enforce_csrf_checks = True

    assert client.post(*request).status_code == 403


def test_items_come_a_page_at_a_time(project, django_assert_num_queries):
    add_images(project, 103, size=(8, 8))
    lead = Api(member(project, "lead", "lead").user)
    lead.get("projects/signs/items")  # A token's first request also records its use.

    with django_assert_num_queries(4):
        first = lead.get("projects/signs/items").json()
    second = lead.get(first["next"].partition("/api/v1/")[2]).json()

    names = [item["name"] for item in first["results"] + second["results"]]
    assert (names, second["next"]) == ([f"{n}.png" for n in range(1, 106)], None)
    assert lead.get("projects/signs/items", cursor="cD1hYmM=").status_code == 400


def test_a_step_takes_a_fixed_number_of_queries(project, a1, django_assert_max_num_queries):
    answer(member(project, "a2"), TYPO)
    path = f"assignments/{next_of(a1)['assignment']['id']}/submit"

    with django_assert_max_num_queries(30):
        a1.post(path, answer=TYPO, next=True)


def test_guidelines_are_markdown_and_never_markup(project, a1):
    revise_guidelines(project, "**Look** <script>x</script> [a](javascript:x) ![b](//x.test/b.png)")

    html = a1.get("projects/signs/guidelines").json()["html"]

    assert "<strong>Look</strong> &lt;script&gt;" in html
    assert 'href="javascript' not in html
    assert "<img" not in html


def test_the_schema_is_valid_and_health_is_open_to_all(capsys):
    validate_schema(SchemaGenerator().get_schema(public=True))

    assert capsys.readouterr().err == ""
    assert b"/api/v1/projects/{slug}/next" in Client().get("/api/v1/schema").content
    assert Client().get("/healthz").json() == {"status": "ok"}
