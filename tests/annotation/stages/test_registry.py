"""The list of stages, and what a new stage needs."""

import pytest
from django.db import IntegrityError

from annotation.models import Answer, Role, Seat
from annotation.models.queue import MAX_SEATS
from annotation.queue.seats import open_subjects
from annotation.stages.base import STAGES, Stage
from annotation.stages.registry import STAGE_CLASSES
from tests.support.factories import answer, make_project, member, pairs


def test_each_stage_is_listed_once_under_the_path_of_its_class():
    paths = [f"{type(stage).__module__}.{type(stage).__name__}" for stage in STAGES.values()]

    assert sorted(paths) == sorted(STAGE_CLASSES)


def test_a_new_stage_works_without_a_migration(monkeypatch):
    class Caption(Stage):
        name, role = "caption", Role.ANNOTATOR

        def answered(self, locked, answer):
            if len(locked.seats) < 2:
                locked.add_seat(self.name)

    monkeypatch.setitem(STAGES, "caption", Caption())
    project = make_project(images=1)
    open_subjects(project.items.all(), "caption")

    for name in ("a1", "a2"):
        answer(member(project, name), pairs(), "caption")

    assert Answer.objects.filter(seat__stage="caption").count() == 2


@pytest.mark.parametrize(
    ("stage", "position"),
    [("annotate", 2), ("review", 2), ("adjudicate", 1), ("adjudicate", 3), ("new", MAX_SEATS)],
)
def test_the_database_refuses_a_seat_beyond_the_limit(stage, position):
    make_project(images=1)

    with pytest.raises(IntegrityError):
        Seat.objects.filter(position=1).update(stage=stage, position=position)
