import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.access import get_project_access
from annotation.images import batches
from annotation.models import Answer, Assignment, Batch
from annotation.projects.archiving import set_archived
from annotation.projects.members import set_terms
from annotation.queue.answering import submit
from annotation.queue.availability import get_completion
from annotation.queue.caps import finished_by
from annotation.queue.leases import held
from annotation.queue.unassignable import unassignable_seats
from study import bulk, practice
from study.models import Practice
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
    together,
)
from tests.support.routes import undone

COMPLETION = {"code": "C0DE", "url": "https://example.org/done?cc=C0DE"}


def recruit(project, max_tasks, *roles):
    user = member(project, "ada", *roles).user
    terms = {"completion_code": COMPLETION["code"], "completion_url": COMPLETION["url"]}
    set_terms(project.memberships.get(user=user), max_tasks=max_tasks, **terms)
    return get_project_access(user, project.slug)


def ask(api, stage="annotate"):
    return api.post("projects/signs/next", stage=stage, ahead=True).json()


def send(api, assignment, body=None):
    return api.post(f"assignments/{assignment['id']}/submit", answer=body or pairs())


def test_the_code_appears_at_the_cap_and_not_before():
    ada = recruit(make_project(images=5), 2, "annotator", "adjudicator")
    api, browser = Api(ada.user), signed_in(ada.user)
    first = ask(api)["assignment"]
    send(api, first)
    send(api, first, pairs(("teh", "the")))

    last = ask(api)
    assert last["ahead"] is None
    assert "completion" not in ask(api, "adjudicate")
    for path in ("/", "/projects/signs/annotate"):
        assert "C0DE" not in browser.get(path).text
    assert browser.get("/").context["projects"][0][1][0].waiting == 1
    send(api, last["assignment"])

    end = ask(api)
    assert (end["assignment"], end["code"], end["completion"]) == (None, "cap", COMPLETION)
    assert all(text in browser.get("/").text for text in ("C0DE", "2 of 2 tasks"))
    assert send(api, first, pairs(("adn", "and"))).status_code == 200


@pytest.mark.parametrize("max_tasks", [None, 10])
def test_the_code_appears_when_work_runs_out_but_only_after_a_task(max_tasks):
    project = make_project()
    ada = recruit(project, max_tasks)
    assert get_completion(ada) is None

    add_images(project, 1)
    answer(ada, pairs())

    assert get_completion(ada) == COMPLETION


def test_the_code_waits_for_images_that_others_hold_or_a_lead_has_paused():
    project = make_project(images=2)
    answer(ada := recruit(project, 10), pairs())
    answer(bob := member(project, "bob"), pairs())
    others = [take(bob), take(member(project, "cy"))]
    assert (take(ada), get_completion(ada)) == (None, None)
    for assignment in others:
        submit(assignment, pairs())
    assert get_completion(ada) == COMPLETION

    batches.put_in_batch(project, [add_images(project, 1)[0].pk], "later")
    bulk.change_turn(project.batches.get(), Batch.Turn.PAUSED)
    assert (take(ada), get_completion(ada)) == (None, None)
    set_archived(project, True)
    assert get_completion(get_project_access(ada.user, "signs")) == COMPLETION


def test_an_adjudicators_code_waits_until_the_images_are_annotated():
    project = make_project(images=2)
    answer_twice(project, pairs(), pairs(("teh", "the")))
    answer(ada := recruit(project, 10, "adjudicator"), pairs(), "adjudicate")
    assert (take(ada, "adjudicate"), get_completion(ada)) == (None, None)
    answer_twice(project, pairs())
    assert get_completion(ada) == COMPLETION


def test_the_entry_test_comes_first_and_does_not_use_up_the_cap(django_capture_on_commit_callbacks):
    project = make_project(images=3)
    practice.add(project, [answer_twice(project, pairs()).pk], Practice.Use.ENTRY)
    type(project).objects.update(pass_mark=100)
    ada = recruit(project, 1)
    assert take(ada) is None

    with django_capture_on_commit_callbacks(execute=True):
        answer(ada, pairs(), "entry")
    ada = get_project_access(ada.user, "signs")

    assert (finished_by(ada), get_completion(ada)) == (0, None)
    answer(ada, pairs())
    assert (take(ada), get_completion(ada)) == (None, COMPLETION)


def test_work_that_only_a_finished_person_could_take_needs_attention():
    project = make_project(images=2)
    answer(ada := recruit(project, 1), pairs())
    bob = member(project, "bob")
    answer(bob, pairs())
    answer(bob, pairs())

    assert (take(ada), unassignable_seats(project).count()) == (None, 1)


def test_a_lead_lowers_and_lifts_a_cap():
    project = make_project(images=4)
    api, lead = Api(recruit(project, 3).user), signed_in(member(project, "lead", "lead").user)
    page = f"/projects/signs/setup/members/{project.memberships.earliest('pk').pk}"
    tasks = ask(api)
    send(api, tasks["assignment"])

    lead.post(page, {"save": "", "roles": ["annotator"], "max_tasks": 1})
    refusal = send(api, tasks["ahead"])
    assert (refusal.status_code, refusal.json()["code"], held().count()) == (409, "cap", 0)
    assert Answer.objects.filter(outcome="late").count() == 1

    lead.post(page, {"save": "", "roles": ["annotator"], "max_tasks": ""})
    assert send(api, ask(api)["assignment"]).status_code == 200


def test_a_step_counts_tasks_only_for_a_member_with_a_cap():
    project = make_project(images=4)

    def counts(access):
        api = Api(access.user)
        task = ask(api)["assignment"]
        with CaptureQueriesContext(connection) as queries:
            api.post(f"assignments/{task['id']}/submit", answer=pairs(), next=True)
        return sum("COUNT(DISTINCT" in query["sql"] for query in queries)

    assert (counts(recruit(project, None)), counts(recruit(project, 5))) == (0, 2)


def test_no_order_of_requests_exceeds_the_cap():
    ada = recruit(make_project(images=6), 2)
    api = Api(ada.user)

    @settings(max_examples=15)
    @given(st.lists(st.tuples(st.sampled_from(["skip", "unskip", "submit"]), st.integers(0, 5))))
    def check(steps):
        with undone():
            for action, index in steps[:8]:
                ask(api)
                ids = list(Assignment.objects.order_by("pk").values_list("pk", flat=True))
                body = {"answer": pairs()} if action == "submit" else {}
                api.post(f"assignments/{ids[index % len(ids)]}/{action}", **body)
            for pk in Assignment.objects.values_list("pk", flat=True):
                api.post(f"assignments/{pk}/unskip")
                send(api, {"id": pk})
            while task := ask(api)["assignment"]:
                send(api, task)
            assert (finished_by(ada), held().count()) == (2, 0)

    check()


@pytest.mark.django_db(transaction=True)
def test_two_answers_at_once_cannot_both_be_the_last():
    project = make_project(images=2)
    ada = recruit(project, 2)
    tasks, tabs = ask(Api(ada.user)), [Api(ada.user), Api(ada.user)]
    recruit(project, 1)

    replies = together(
        lambda: send(tabs[0], tasks["assignment"]), lambda: send(tabs[1], tasks["ahead"])
    )

    assert (sorted(reply.status_code for reply in replies), finished_by(ada)) == ([200, 409], 1)
