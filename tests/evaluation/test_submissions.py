from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F

from accounts import sign_on
from accounts.invitations import accept_with_sign_on, invite
from accounts.models import AuditEntry, User
from accounts.users import ensure_user
from annotation.access import accesses
from evaluation import uploads
from evaluation.models import PublicEntry, Run
from evaluation.public import participants
from exports import publishing
from tests.support.factories import member, signed_in
from tests.support.jobs import run_waiting_jobs
from tests.support.published import freeze, predictions, publish, split_project

API = "/api/v1/benchmarks/signs/1.0"
PASSWORD = "correct horse battery"


@pytest.fixture
def project():
    return split_project("corrections")


@pytest.fixture
def release(project):
    publish(frozen := freeze(project))
    return frozen


@pytest.fixture
def ada():
    return signed_in(ensure_user("ada"))


def send(client, file, title="Mine", **options):
    reply = client.post(f"{API}/submissions", {"file": file, "title": title}, **options)
    run_waiting_jobs()
    return reply


def board(client, *fields):
    entries = client.get(f"{API}/leaderboard").json()["entries"]
    return [tuple(entry[field] for field in fields) for entry in entries]


def test_entries_are_ranked_on_the_hidden_split_and_ties_share_a_rank(
    project, release, ada, client
):
    for title, right in (("none", 0), ("half", 1), ("all", 2), ("half again", 1)):
        assert send(ada, predictions(project, right), title).status_code == 202

    assert board(client, "rank", "title", "score", "n") == [
        (1, "all", 1, 2),
        (2, "half", pytest.approx(2 / 3), 2),
        (2, "half again", pytest.approx(2 / 3), 2),
        (4, "none", 0, 2),
    ]
    own = ada.get(f"{API}/submissions").json()
    assert (own["left_today"], [entry["rank"] for entry in own["submissions"]]) == (1, [2, 1, 2, 4])
    assert not release.runs.exists()


def test_single_sign_on_is_no_way_around_closed_sign_up(project, release):
    def identity(name):
        return sign_on.Identity("https://login.example.org", name, name)

    def submits(user):
        return send(signed_in(user), predictions(project)).status_code == 202

    early, late, colleague = (sign_on.get_or_create_user(identity(name)) for name in "abc")
    member(project, colleague.username)
    invited = accept_with_sign_on(invite(ensure_user("d"))[0], identity("d"))
    participants.set_sign_up_open(True)
    assert submits(early)

    participants.set_sign_up_open(False)

    assert list(map(submits, (early, late, colleague, invited))) == [True, False, True, True]


def test_every_leaderboard_and_export_says_who_produced_an_entry(project, release, client):
    lead = member(project, "lena", "lead").user
    uploads.upload(release, predictions(project), lead, title="GPT-5")
    served = uploads.upload(release, predictions(project, 1), lead, title="Local")
    Run.objects.filter(pk=served.pk).update(source=Run.Source.MODEL)
    run_waiting_jobs()

    assert board(client, "title", "origin", "sent_by") == [
        ("GPT-5", "self-reported", "lena"),
        ("Local", "server", "lena"),
    ]
    scorer, today = served.score["scorer"], f"{served.created_at:%Y-%m-%d}"
    for path in (
        f"/benchmarks/signs/1.0/leaderboard/{scorer}",
        f"/projects/signs/leaderboard/1.0/{scorer}/ranks",
        f"/projects/signs/leaderboard/1.0/{scorer}/by-split",
    ):
        for extension in ("csv", "md", "tex"):
            lines = signed_in(lead).get(f"{path}.{extension}").content.decode().splitlines()
            for title, origin in (("GPT-5", "Self-reported"), ("Local", "Run by this server")):
                [line] = [line for line in lines if title in line]
                assert all(text in line for text in (origin, "lena", today))
    for path in ("/benchmarks/signs/1.0", "/projects/signs/leaderboard"):
        assert "Self-reported</b> · lena" in signed_in(lead).get(path).text


def test_the_sixth_in_a_day_is_refused(project, release, ada):
    replies = [send(ada, predictions(project)) for _ in range(6)]

    assert [reply.status_code for reply in replies] == [202] * 5 + [429]
    assert 86_000 < int(replies[-1]["Retry-After"]) <= 86_400
    assert send(signed_in(ensure_user("bob")), predictions(project)).status_code == 202
    PublicEntry.objects.update(created_at=F("created_at") - timedelta(days=1))
    assert send(ada, predictions(project)).status_code == 202


def test_a_retry_with_the_same_key_is_one_submission(project, release, ada):
    for _ in range(2):
        reply = send(ada, predictions(project), headers={"Idempotency-Key": "one"})

    assert (reply.status_code, PublicEntry.objects.count()) == (202, 1)


@pytest.mark.parametrize("in_request", [True, False])
def test_a_file_that_cannot_be_scored_costs_no_submission(
    project, release, ada, monkeypatch, in_request
):
    monkeypatch.setattr(uploads, "MAX_BYTES_IN_REQUEST", 10**6 * in_request)
    train = project.items.filter(split="train").first().key
    for content, cause in (
        (b"{not json", "line 1"),
        (b'{"id": "nope", "answer": {"pairs": []}}', "“nope” is unknown"),
        (b'{"id": "%b", "answer": {"pairs": []}}' % train.encode(), "holds no prediction"),
    ):
        reply = send(ada, SimpleUploadedFile("mine.jsonl", content))
        own = ada.get(f"{API}/submissions").json()

        assert reply.status_code == (400 if in_request else 202)
        assert cause in str(reply.json() if in_request else own["submissions"][0])
        assert (own["left_today"], board(ada, "title")) == (5, [])


def test_a_removed_entry_leaves_the_cached_page_at_once(
    project, release, ada, client, django_capture_on_commit_callbacks
):
    send(ada, predictions(project), "Cheating")
    entry, lead = PublicEntry.objects.get(), signed_in(member(project, "lena", "lead").user)
    assert "Cheating" in client.get("/benchmarks/signs/1.0").text

    with django_capture_on_commit_callbacks(execute=True):
        lead.post("/projects/signs/releases/1.0/publish", {"remove": entry.pk})

    assert "Cheating" not in client.get("/benchmarks/signs/1.0").text
    assert ada.get(f"{API}/submissions").json()["left_today"] == 4
    assert AuditEntry.objects.first().event == "entry-removed"
    assert not default_storage.exists(entry.file)


def test_entries_are_scored_again_when_a_version_is_published_again(project, release, ada):
    send(ada, predictions(project))
    publishing.unpublish(release)

    publish(release, [])

    assert board(ada, "n", "missing") == [(4, 2)]


def test_sign_up_is_closed_until_an_admin_opens_it_and_is_rate_limited(project, client, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

    def sign_up(name, address="2001:db8::1", next="/benchmarks/signs"):
        client.logout()
        form = {"username": name, "password": PASSWORD}
        return client.post(f"/sign-up?next={next}", form, REMOTE_ADDR=address)

    assert sign_up("early").url.startswith("/sign-in")
    signed_in(ensure_user("root", admin=True)).post("/participants", {"sign_up": "open"})

    assert "is taken" in sign_up("A1").text
    assert sign_up("p0", next="//example.org").url == "/benchmarks"
    assert accesses(User.objects.get(username="p0")) == []
    statuses = [sign_up(f"p{n}", f"2001:db8::{n}").status_code for n in range(1, 6)]
    assert statuses == [302] * (participants.MAX_PER_ADDRESS - 1) + [429]
    assert sign_up("elsewhere", "192.0.2.1").url == "/benchmarks/signs"
    assert not User.objects.filter(username__in=["early", "p5"]).exists()
