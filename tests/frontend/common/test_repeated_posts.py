"""A double click, a reload or Back sends the same form again, and it must act once."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from frontend.common.repeated_posts import RETENTION
from frontend.models import FormPost
from study import checks
from tests.support.factories import answer_twice, make_project, member, pairs, signed_in, together
from tests.support.forms import rendered_form

QUALITY = "/projects/signs/study/quality"


@pytest.fixture
def project():
    return make_project(images=3)


@pytest.fixture
def lead(project):
    return member(project, "lead", "lead").user


@pytest.fixture
def client(lead):
    return signed_in(lead)


def add_gold(project, images=3):
    for _ in range(images):
        answer_twice(project, pairs(("teh", "the")))


def spot_form(client):
    return rendered_form(client, QUALITY, "spot") | {"spot-size": 1}


def count_drawn(project):
    return checks.spot_check_of(project)["waiting"]


def test_a_repeat_changes_nothing_and_says_so(project, client):
    add_gold(project)
    form = spot_form(client)

    first, second = client.post(QUALITY, form), client.post(QUALITY, form)

    assert count_drawn(project) == 1
    assert first.url == second.url
    assert "already sent this form" in client.get(second.url).text


def test_a_newly_loaded_form_acts_again(project, client):
    add_gold(project)
    for _ in range(2):
        client.post(QUALITY, spot_form(client))

    assert count_drawn(project) == 2


def test_a_refused_post_can_be_sent_again(project, client):
    form = spot_form(client)
    assert client.post(QUALITY, form).status_code == 200
    add_gold(project)

    client.post(QUALITY, form)

    assert count_drawn(project) == 1


def test_a_post_that_crashed_can_be_sent_again(project, client, monkeypatch):
    add_gold(project)
    form = spot_form(client)
    with monkeypatch.context() as patch:
        patch.setattr(checks, "draw_spot_checks", lambda *_, **__: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            client.post(QUALITY, form)

    client.post(QUALITY, form)

    assert count_drawn(project) == 1


def test_a_repeat_of_a_post_that_never_finished_warns(project, client):
    add_gold(project)
    client.post(QUALITY, form := spot_form(client))
    FormPost.objects.update(location="", created_at=timezone.now() - timedelta(hours=1))

    assert "has not finished" in client.post(QUALITY, form, follow=True).text
    assert count_drawn(project) == 1


@pytest.mark.django_db(transaction=True)
def test_simultaneous_posts_act_once(project, lead, client):
    add_gold(project)
    form = spot_form(client)
    tabs = [signed_in(lead) for _ in range(3)]

    replies = together(*(lambda tab=tab: tab.post(QUALITY, form) for tab in tabs))

    assert [reply.url for reply in replies] == [QUALITY] * 3
    assert count_drawn(project) == 1


def test_an_upload_is_a_repeat_only_with_the_same_contents(project, client):
    path = "/projects/signs/setup"
    form = rendered_form(client, path, "images")

    for content in (b"first", b"first", b"other"):
        client.post(path, form | {"files": SimpleUploadedFile("a.png", content)})

    assert project.jobs.count() == 2


def test_old_posts_are_deleted(project, client):
    FormPost.objects.create(digest="old", location="/", created_at=timezone.now() - RETENTION)

    client.post(QUALITY, spot_form(client))

    assert not FormPost.objects.exists()
