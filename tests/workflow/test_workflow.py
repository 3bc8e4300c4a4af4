"""People do anything in any order, and the queue keeps the guarantees of docs/methods/design.md.

Each run takes other steps. To repeat one, set WORKFLOW_SEED to the seed that it printed.
"""

import os
import random
import secrets
from itertools import count

import pytest

from annotation.stages.base import STAGES
from tests.support import factories
from tests.workflow.machine import STAGES_OF, Workflow

STEPS = int(os.environ.get("WORKFLOW_STEPS", "300"))
"""A run goes on past these until every stage has had an answer, and all but one a revision."""
MAX_STEPS = 5 * STEPS


@pytest.fixture
def seed(monkeypatch):
    """Also fix the product's own random draws, and the pictures, whose hashes order A and B."""
    seed = int(os.environ.get("WORKFLOW_SEED") or secrets.randbelow(10**9))
    print(f"WORKFLOW_SEED={seed}")
    draws = random.Random(seed)
    for name in ("random", "getrandbits"):
        monkeypatch.setattr(random.SystemRandom, name, staticmethod(getattr(draws, name)))
    monkeypatch.setattr(factories, "_serial", count(1))
    return seed


def test_the_two_kinds_of_project_have_every_stage_between_them():
    assert set.union(*STAGES_OF.values()) == set(STAGES)


@pytest.mark.parametrize("kind", STAGES_OF)
def test_the_queue_keeps_its_guarantees_whatever_people_do(
    kind, seed, django_capture_on_commit_callbacks
):
    flow = Workflow(kind, seed)

    for number in range(MAX_STEPS):
        if number >= STEPS and not flow.unreached():
            break
        print(number, name := flow.choose_step())
        with django_capture_on_commit_callbacks(execute=True):
            flow.take_step(name)
        flow.check()

    flow.read_the_pages()
    print("answers:", dict(flow.answered), "revisions:", dict(flow.revised))
    assert not flow.unreached()
