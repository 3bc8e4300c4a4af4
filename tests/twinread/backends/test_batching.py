import threading
from concurrent.futures import CancelledError, ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from twinread.backends import CallFailedError, ModelUnavailableError, Reply
from twinread.backends._batching import Batcher, Call
from twinread.errors import Message


class Model:
    """A model that echoes prompts. It blocks on a first batch until all other calls are waiting."""

    def __init__(self, max_size, error_for=lambda prompts: None):
        self.batches, self.error_for = [], error_for
        self.busy, self.released = threading.Event(), threading.Event()
        self.batcher = Batcher(self.generate, max_size)

    def generate(self, calls):
        prompts = [call.prompt for call in calls]
        if self.busy.is_set():
            self.batches.append(prompts)
            if error := self.error_for(prompts):
                raise error
        self.busy.set()
        assert self.released.wait(60)
        return [Reply(raw=prompt) for prompt in prompts]

    def ask(self, calls, then=lambda: None):
        """Return each call's reply or error."""
        with ThreadPoolExecutor(len(calls) + 1) as pool:
            pool.submit(self.batcher.ask, Call("first", None))
            assert self.busy.wait(60)
            futures = []
            for call in calls:
                futures.append(pool.submit(self.batcher.ask, call))
                with self.batcher._arrived:
                    while call not in self.batcher._waiting:
                        self.batcher._arrived.wait(0.001)
            then()
            self.released.set()
        return [future.exception() or future.result().raw for future in futures]


def texts(prompts):
    return [Call(prompt, None) for prompt in prompts]


def test_calls_of_similar_size_go_together_and_the_oldest_goes_first():
    sides = {"a": 900, "b": 30, "c": 0, "d": 40, "e": 800, "f": 0}
    model = Model(2)

    replies = model.ask([Call(p, Image.new("1", (s, s)) if s else None) for p, s in sides.items()])

    assert replies == list("abcdef")
    assert model.batches == [["a", "e"], ["b", "d"], ["c", "f"]]


def test_calls_with_and_without_an_image_never_share_a_batch():
    model = Model(4)

    model.ask([Call("a", Image.new("1", (1, 1))), Call("b", None)])

    assert model.batches == [["a"], ["b"]]


def test_a_batch_is_halved_until_it_fits_and_later_batches_stay_small():
    model = Model(8, lambda prompts: len(prompts) > 2 and MemoryError())

    assert model.ask(texts("abcdefghijkl")) == list("abcdefghijkl")
    assert [len(batch) for batch in model.batches] == [8, 4, 2, 2, 2, 2, 2, 2]


def test_a_call_that_does_not_fit_alone_fails():
    model = Model(2, lambda prompts: "b" in prompts and MemoryError())

    first, second = model.ask(texts("ab"))

    assert first == "a"
    assert isinstance(second, CallFailedError)
    assert "out of memory" in second.cause


def test_a_bad_call_fails_alone_and_batches_stay_large():
    model = Model(4, lambda prompts: "b" in prompts and CallFailedError(Message("Bad.")))

    replies = model.ask(texts("abcdefgh"))

    assert [str(reply) for reply in replies] == ["a", "Bad.", *"cdefgh"]
    assert model.batches[-1] == list("efgh")


@pytest.mark.parametrize("error", [ModelUnavailableError(Message("No weights.")), KeyError()])
def test_any_other_error_reaches_every_caller(error):
    model = Model(4, lambda prompts: error)

    assert model.ask(texts("abc")) == [error] * 3
    assert len(model.batches) == 1


def test_closing_leaves_no_caller_waiting():
    model = Model(2)

    replies = model.ask(texts("abc"), then=model.batcher.close)

    assert all(isinstance(reply, CancelledError) for reply in replies)
    assert model.batches == []


@settings(max_examples=15)
@given(st.lists(st.text("ab", min_size=1), max_size=9), st.integers(1, 6), st.integers(1, 6))
def test_each_caller_gets_its_own_reply(prompts, max_size, capacity):
    model = Model(max_size, lambda batch: len(batch) > capacity and MemoryError())

    assert model.ask(texts(prompts)) == prompts
    assert all(len(batch) <= max_size for batch in model.batches)
