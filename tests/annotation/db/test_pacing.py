from types import SimpleNamespace

import pytest
from django.db import connection

from annotation.db import pacing


@pytest.fixture
def sizes_of(db, monkeypatch):
    """Return a function that gives the batches' sizes, for rows that are their cost in seconds."""
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def write(batch):
        clock.now += sum(batch)
        return len(batch)

    return lambda rows, **options: list(pacing.write_batches(rows, write, **options))


def test_batches_grow_to_the_target_time_or_the_largest_size(sizes_of):
    seconds = pacing.TARGET_SECONDS[connection.vendor] / 99.5

    assert sizes_of([seconds] * 330) == [20, 80, 100, 100, 30]
    assert sizes_of([0] * 1420) == [20, 80, 320, 500, 500]


def test_slow_rows_go_alone_unless_their_weight_says_that_they_are_small(sizes_of):
    assert sizes_of([1] * 23) == [20, 1, 1, 1]
    assert sizes_of([1] * 43, weight=lambda row: 1) == [20, 20, 3]


def test_a_heavy_row_ends_its_batch(sizes_of):
    assert sizes_of([0, 0, 1, 1, 0], weight=lambda row: 1000 * row) == [3, 1, 1]


@pytest.mark.usefixtures("transactional_db")
def test_reserved_batches_keep_their_order_and_leave_no_connection_open():
    used = set()

    def write(batch):
        assert connection.in_atomic_block
        used.add(pacing.database())
        return batch

    batches = pacing.write_batches(range(200), write, reserved=True)

    assert [row for batch in batches for row in batch] == list(range(200))
    assert all(db.connection is None for db in used - {pacing.database()})
