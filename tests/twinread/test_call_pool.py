import threading

import pytest

from twinread.call_pool import CallPool


def test_collect_returns_only_finished_calls_and_each_once():
    go = threading.Event()
    with CallPool(lambda task: task == "quick" or go.wait(30), 2) as pool:
        pool.submit("slow")
        pool.submit("quick")

        assert list(pool.collect(30).values()) == ["quick"]
        go.set()
        assert list(pool.collect(30).values()) == ["slow"]
        assert not pool.pending


def test_leaving_cancels_queued_calls_without_waiting_for_running_ones():
    started, go = threading.Event(), threading.Event()
    with CallPool(lambda _: started.set() or go.wait(30), 1) as pool:
        pool.submit(1)
        pool.submit(2)
        started.wait(30)

    running, queued = pool.pending
    assert running.running()
    assert queued.cancelled()
    go.set()


def test_map_in_order_keeps_the_order_and_reads_a_bounded_way_ahead():
    tasks = iter(range(100))
    with CallPool(lambda number: 1 / number, 2) as pool:
        calls = pool.map_in_order(tasks, ahead=3)

        with pytest.raises(ZeroDivisionError):
            next(calls).result()
        assert next(tasks) == 7
        assert [next(calls).result() for _ in range(2)] == [1, 0.5]
