"""Figures that are updated from stored blocks equal those that are computed from nothing."""

from collections import Counter
from dataclasses import replace
from itertools import count
from random import Random, SystemRandom

import pytest
from django.db import transaction

from adjudication.models import StoredResult
from adjudication.stats import blocks
from adjudication.stats.agreement import COMPARISONS, agreement_of, reported
from adjudication.stats.effort import answered_seats
from adjudication.stats.overview import compute_overview
from annotation.images.languages import set_language
from annotation.models import Project
from imports.annotator_names import _move_answers
from tests.support import factories
from tests.support.factories import answer, answer_twice, make_project, member, pairs
from tests.workflow.machine import Workflow
from twinread.agreement import Record, measure


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 4)
    monkeypatch.setattr(blocks, "_BLOCKS_PER_QUERY", 2)


def from_nothing(project, monkeypatch):
    """Compute the figures in one block, and leave the stored blocks as they were."""
    with transaction.atomic(), monkeypatch.context() as patch:
        patch.setattr(blocks, "BLOCK_SIZE", 10**9)
        StoredResult.objects.all().delete()
        overview = compute_overview(project)
        transaction.set_rollback(True)
    return overview


def figures(overview):
    return vars(replace(overview, made_at=None, inputs=None))


def measured_directly(project):
    records = [
        Record(
            (row.annotator_a.username, row.annotator_b.username),
            *(row.language, row.agreed, row.marked, row.ratings, row.counts),
            units=row.units,
        )
        for row in reported(project).order_by("pk")
    ]
    return measure(project.kind, project.taxonomy, records)


@pytest.mark.parametrize(("kind", "seed"), [("corrections", 1), ("regions", 2)])
def test_whatever_people_do(kind, seed, monkeypatch, django_capture_on_commit_callbacks):
    draws = Random(seed)
    for name in ("random", "getrandbits"):
        monkeypatch.setattr(SystemRandom, name, staticmethod(getattr(draws, name)))
    monkeypatch.setattr(factories, "_serial", count(1))
    flow, overview = Workflow(kind, seed), None
    flow.stages, flow.unreached = {"screen", "annotate", "adjudicate", "check"}, set
    for step in range(1, 121):
        with django_capture_on_commit_callbacks(execute=True):
            flow.take_step(flow.choose_step())
        flow.check()
        if step % 20 == 0:
            project = Project.objects.get()
            overview = compute_overview(project, overview)
            assert figures(overview) == figures(from_nothing(project, monkeypatch)), step

    assert overview.report["items"] > 3
    assert overview.report == agreement_of(project) == measured_directly(project)
    answers = Counter(answered_seats(project).values_list("stage", "holder__username"))
    volumes = overview.effort.volumes
    assert {(s, name): v.answers for s in volumes for name, v in volumes[s].items()} == answers


@pytest.mark.parametrize("policy", ["adjudicate", "drop"])
def test_changes_that_add_no_answer(policy, monkeypatch):
    project = make_project(images=3, on_disagreement=policy)
    items = [answer_twice(project, pairs(("teh", "the")), b).pk for b in (None, pairs(), None)]
    if policy == "adjudicate":
        answer(member(project, "judge", "adjudicator"), pairs(), "adjudicate")
    users = {name: member(project, name).user.pk for name in ("a1", "a2", "a3")}
    overview = compute_overview(project)

    for change in (
        lambda: set_language(project, items[:2], "fr"),
        lambda: _move_answers(items[1:], users["a1"], users["a3"]),
        lambda: project.items.filter(pk=items[1]).update(piloted=True),
        lambda: project.items.filter(pk=items[0]).update(excluded=True),
    ):
        change()
        earlier, overview = overview, compute_overview(project, overview)
        assert figures(earlier) != figures(overview) == figures(from_nothing(project, monkeypatch))


def test_only_changed_blocks_are_read():
    project, sizes = make_project(images=13), []
    source = replace(COMPARISONS, summarise=lambda _, rows: sizes.append(len(rows)))
    for _ in range(12):
        answer_twice(project, pairs())
    source.summaries(project, source.checksums(project))
    assert sum(sizes) == 12

    sizes.clear()
    answer_twice(project, pairs())
    source.summaries(project, source.checksums(project))

    assert 1 <= sum(sizes) <= blocks.BLOCK_SIZE
