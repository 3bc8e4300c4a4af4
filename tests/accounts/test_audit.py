import pytest
from django.core.management import call_command
from django.db import IntegrityError, connection, transaction
from django.test import Client

from accounts import audit
from accounts.models import AuditEntry
from accounts.users import ensure_user
from adjudication import gold, rechecks
from annotation import jobs
from annotation.images import erasure
from annotation.models import Item
from exports.releases import start_release
from tests.evaluation.baselines.support import freeze, with_gold
from tests.support.factories import make_project, member, pairs, signed_in

TYPO = pairs(("a-private-word", "the"))


@pytest.fixture
def project():
    return make_project()


@pytest.fixture
def lead(project):
    return member(project, "lead", "lead").user


def logged(*fields, **conditions):
    entries = AuditEntry.objects.filter(**conditions).order_by("pk")
    return list(entries.values_list("event", *fields))


def test_each_change_of_roles_is_kept_with_who_made_it_after_the_member_has_gone(project, lead):
    page, browser = "/projects/signs/setup/members", signed_in(lead)
    ensure_user("kim")

    browser.post(page, {"username": "kim", "roles": ["annotator"]})
    place = f"{page}/{project.memberships.get(user__username='kim').pk}"
    browser.post(place, {"save": "", "roles": ["annotator"], "languages": "zh"})
    browser.post(place, {"save": "", "roles": ["reviewer", "lead"]})
    browser.post(place, {"remove": ""})

    assert logged("actor", "project", "detail", target="kim") == [
        ("roles", "lead", "signs", {"before": [], "after": ["annotator"]}),
        ("roles", "lead", "signs", {"before": ["annotator"], "after": ["reviewer", "lead"]}),
        ("roles", "lead", "signs", {"before": ["reviewer", "lead"], "after": []}),
    ]


def test_an_invitation_shows_who_offered_the_roles_and_who_took_them(lead):
    page = signed_in(lead).post("/projects/signs/setup/members", {"roles": ["researcher"]})

    Client().post(page.context["link"], {"username": "kim", "password": "quiet-lantern-42"})

    assert logged("actor", "target", "detail__after")[1:] == [
        ("invited", "lead", "", ["researcher"]),
        ("roles", "kim", "kim", ["researcher"]),
    ]


def test_what_admins_do_to_accounts_is_kept():
    browser = signed_in(ensure_user("boss", admin=True))

    for _ in range(2):
        browser.post("/people", {"username": "kim", "admin": "on"})
    for button in ("withdraw-admin", "withdraw-admin", "shut-out"):
        browser.post(f"/people/{ensure_user('kim').pk}", {button: ""})

    assert logged("actor", "target") == [
        ("admin-granted", "", "boss"),
        ("admin-granted", "boss", "kim"),
        ("password-link", "boss", "kim"),
        ("admin-withdrawn", "boss", "kim"),
        ("shut-out", "boss", "kim"),
    ]


@pytest.mark.parametrize(
    ("page", "sent", "event"),
    [
        ("images/selected", {"back": "", "back-note": "a-private-word"}, "sent-back"),
        ("images/selected", {"round": ""}, "round"),
        ("study/quality", {"spot": "", "spot-size": 5}, "spot-check"),
    ],
)
def test_reopened_gold_is_kept_by_id(project, lead, page, sent, event):
    keys = sorted(item.key for item in with_gold(project, TYPO, TYPO))

    for _ in range(2):
        signed_in(lead).post(f"/projects/signs/{page}", sent)

    [(_, actor, detail)] = logged("actor", "detail", event=event)
    assert (actor, list(detail), sorted(detail["images"])) == ("lead", ["images"], keys)


def test_the_log_of_a_second_look_does_not_tell_suspects_from_controls(project, lead):
    suspect, control = with_gold(project, TYPO, TYPO)
    freeze(project)

    rechecks.send(project, [suspect], [control], by=lead)

    images = {"images": sorted([suspect.key, control.key])}
    assert logged("actor", "detail")[-1] == ("second-look", "lead", images)


def test_an_images_story_outlives_it_and_keeps_nothing_of_it_but_its_id(project, lead):
    [item] = with_gold(project, TYPO)
    gold.relabel(item, item.golds.get().pk, 0, next(iter(project.taxonomy.labels)), lead)
    jobs.run(start_release(project, "1.0", lead).job_id)

    erasure.black_out(item, [(0, 0, 9, 9)], lead)
    erasure.erase(Item.objects.get(), lead)

    named, frozen = {"images": [item.key]}, {"checksum": project.releases.get().checksum}
    assert logged("target", "detail", actor="lead") == [
        ("relabelled", "", named),
        ("released", "1.0", frozen),
        ("blacked-out", "", named),
        ("withdrawn", "1.0", {}),
        ("erased", "", named),
    ]


def test_a_lead_reads_their_own_projects_entries_and_an_admin_reads_all(lead):
    member(make_project(slug="menus"), "elsewhere")
    admin = signed_in(ensure_user("boss", admin=True))

    own = signed_in(lead).get("/projects/signs/setup/audit").text

    assert ("+ Lead" in own, "elsewhere" in own, "boss" in own) == (True, False, False)
    assert "elsewhere" in admin.get("/audit").text
    assert "elsewhere" not in admin.get("/audit?event=admin-granted").text


def assert_only_appended():
    for statement in ("UPDATE %s SET actor = 'nobody'", "DELETE FROM %s"):
        refusal = pytest.raises(IntegrityError, match="only appended")
        with refusal, transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(statement % AuditEntry._meta.db_table)


def test_the_database_refuses_to_change_or_delete_an_entry(lead):
    assert_only_appended()


@pytest.mark.django_db(transaction=True)
def test_emptying_the_whole_database_empties_the_log_and_leaves_it_guarded(lead):
    call_command("flush", interactive=False)

    assert logged() == []
    audit.record(audit.Event.ADMIN_GRANTED, None)
    assert_only_appended()
