"""An action takes exactly the images that its page showed, and takes them once."""

import pytest
from django.urls import resolve
from hypothesis import given
from hypothesis import strategies as st

from adjudication.models import Recheck
from annotation.images import erasure
from annotation.models import ItemEvent, Project
from frontend.images import shown_images
from study import pilots
from study.models import Pilot, Practice, Round, SavedSelection
from study.plan import change_plan
from tests.evaluation.baselines.support import with_gold
from tests.study.support import TYPO, ids
from tests.support.factories import add_images, answer_twice, make_project, signed_in
from tests.support.forms import rendered_form
from tests.support.routes import RULES

SELECTED, QUALITY = "/projects/signs/images/selected", "/projects/signs/study/quality"
CREATING = [
    (SELECTED, "pilot", {"pilot-size": 1}, Pilot),
    (SELECTED, "practice", {"practice-size": 1, "practice-use": "entry"}, Practice),
    (SELECTED, "round", {}, Round),
    (SELECTED, "save", {"save-called": "mine"}, SavedSelection),
    (QUALITY, "spot", {"spot-size": 1}, Recheck),
]


@pytest.fixture
def client(lead):
    return signed_in(lead.user)


@pytest.mark.parametrize(("path", "button", "values", "model"), CREATING)
def test_neither_a_repeat_nor_a_second_tab_acts_again(project, client, path, button, values, model):
    with_gold(project, TYPO, TYPO, TYPO)
    first, second = (rendered_form(client, path, button) | values for _ in range(2))

    replies = [client.post(path, form) for form in (first, first, second)]

    assert [reply.status_code for reply in replies] == [302, 302, 200]
    assert model.objects.count() == 1


def test_a_second_tab_can_act_after_it_has_been_warned(project, client):
    add_images(project, 2)
    old_tab = rendered_form(client, SELECTED, "pilot") | {"pilot-size": 1}
    pilots.start(project, ids(project.items.all()[:1]))

    warned = client.post(SELECTED, old_tab)
    assert "perhaps in another tab" in warned.text
    [form] = [action for action in warned.context["actions"] if action.name == "pilot"]
    client.post(SELECTED, old_tab | {"pilot-seen": form["seen"].value()})

    assert [pilot.subjects.count() for pilot in project.pilots.all()] == [1, 1]
    assert project.items.filter(piloted=True).count() == 2


def test_an_old_page_does_not_revert_newer_settings(project, client):
    old_tab = rendered_form(client, QUALITY, "plan")
    change_plan(project, practice_every=10)

    client.post(QUALITY, old_tab | {"plan-pass_mark": 0, "plan-practice_every": 0})

    assert Project.objects.get().practice_every == 10


def test_an_action_takes_the_images_that_were_shown(project, lead, client):
    shown, path = add_images(project, 4), f"{SELECTED}?state=new"
    form = rendered_form(client, path, "batch") | {"batch-batch": "mine"}
    answer_twice(project, TYPO)
    erasure.erase(project.items.get(pk=shown.pop().pk), lead.user)
    add_images(project, 2)

    reply = client.post(path, form, follow=True)

    assert ids(project.batches.get().items.order_by("pk")) == ids(shown)
    assert "Images moved: 3." in reply.text


def test_a_form_with_an_error_keeps_the_images_that_were_shown(project, client):
    add_images(project, 1)
    form = rendered_form(client, SELECTED, "language") | {"language-tag": "not a tag"}
    add_images(project, 1)

    reply = client.post(SELECTED, form)

    assert "is not a language tag" in reply.text
    assert (reply.context["total"], ItemEvent.objects.count()) == (1, 0)


def test_images_signed_for_another_project_are_refused(project, client):
    other = make_project(slug="other", images=1)
    token = shown_images.sign_ids(other, ids(other.items.all()))

    assert client.post(SELECTED, {"batch": "", shown_images.FIELD: token}).status_code == 400


def test_any_set_of_images_survives_the_form(project):
    every = ids(add_images(project, 8))

    @given(st.sets(st.sampled_from(every)).map(sorted))
    def check(chosen):
        assert shown_images.read_ids(project, shown_images.sign_ids(project, chosen)) == chosen

    check()


def test_every_page_that_takes_a_post_acts_once():
    # Signing in or out and choosing a language are harmless twice, and an invitation works once.
    exempt = ("/api/", "/sign-", "/language", "/invitations/", "/healthz")
    posted = [route for route, rule in RULES.items() if rule.post and not route.startswith(exempt)]

    class Ones(dict):
        def __missing__(self, name):
            return 1

    views = {route: resolve(route.format_map(Ones())).func for route in posted}
    assert [route for route, view in views.items() if not hasattr(view, "acts_once")] == []
