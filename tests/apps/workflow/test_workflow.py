"""People do anything in any order, and the queue keeps the guarantees of docs/architecture.md."""

from functools import partial

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import (
    run_state_machine_as_test,
)

from tests.apps.workflow.books import LEASE, WINDOW
from tests.apps.workflow.machine import NAMES, ROLES, Workflow
from tests.support.factories import Api, make_project, member

RUNS, STEPS = 4, 50
"""As many as the suite has time for. After a change to the queue, try a hundred runs."""


@pytest.fixture
def new_workflow():
    project = make_project("regions", images=4)
    users = {name: member(project, name, *ROLES).user for name in NAMES}
    return partial(Workflow, project, users, {name: Api(user) for name, user in users.items()})


def test_the_queue_keeps_its_guarantees_whatever_people_do(new_workflow):
    limits = settings(
        max_examples=RUNS,
        stateful_step_count=STEPS,
        phases=[Phase.generate],  # Shrinking would take minutes, and the steps are printed.
        suppress_health_check=list(HealthCheck),
    )

    run_state_machine_as_test(new_workflow, settings=limits)


def test_the_turns_that_a_few_runs_may_miss(new_workflow, request):
    flow = new_workflow()
    request.addfinalizer(flow.teardown)

    def do(step, *arguments):
        result = step(*arguments)
        flow.the_database_agrees_with_the_books()
        return result

    def outcome(lease, choice):
        do(flow.submit, lease, choice)
        return lease.sent[-1][1]

    ann, bo = (do(flow.take, who, "annotate") for who in ("ann", "bo"))
    assert do(flow.take, "ann", "annotate") is ann
    do(flow.wait, LEASE + 1, True)
    cy = do(flow.take, "cy", "annotate")
    assert [outcome(ann, 0), outcome(bo, 0), outcome(cy, 0)] == ["counted", "late", "counted"]
    assert [outcome(cy, 0), outcome(cy, 1), len(cy.sent)] == ["counted", "counted", 2]
    assert [do(flow.take, who, "adjudicate") for who in ("ann", "bo")] == [None, None]

    do(flow.leave_or_return, "di")
    assert outcome(cy, 3) == "uncounted"
    do(flow.leave_or_return, "di")
    decision = do(flow.take, "di", "adjudicate")
    assert [outcome(decision, 0), outcome(decision, 1)] == ["counted", "counted"]
    do(flow.release)
    assert outcome(decision, 3) == "uncounted"

    do(flow.write_question, None, 0)
    first, second = (do(flow.take, who, "review") for who in ("ann", "bo"))
    assert [outcome(first, 0), outcome(second, 3)] == ["counted", "counted"]
    assert do(flow.take, "bo", "review") is None
    skipped = do(flow.take, "cy", "review")
    do(flow.skip, 0)
    do(flow.look_as_lead, "di", 0)
    assert [do(flow.take, who, "review") for who in ("cy", "di")] == [None, None]
    last = do(flow.take, "ann", "review")
    assert [outcome(skipped, 0), outcome(last, 0)] == ["late", "counted"]
    do(flow.release)
    assert outcome(last, 1) == "uncounted"
    do(flow.wait, WINDOW + 1, False)
    assert outcome(ann, 1) == "late"
