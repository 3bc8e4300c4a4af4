"""A call with an image costs seconds, so each proves several things. Drafting has its own file."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.real_models.pictures import sign
from twinread.backends import (
    CallFailedError,
    ModelSettings,
    ModelUnavailableError,
    _batching,
    open_backend,
)
from twinread.model_check import check_model

STORY = "Describe the sea in many sentences."
SUM = "What is one plus one? Answer with one word."


@pytest.fixture
def local(model_folder):
    return ModelSettings(model=model_folder, max_tokens=8, timeout=600)


@pytest.fixture
def served(local, model_url):
    return replace(local, url=model_url)


@pytest.fixture(params=["local", "served"])
def settings(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def batches(monkeypatch):
    """Record the size of each batch. More than three calls run out of memory."""
    import torch
    from transformers import GenerationMixin

    sizes, generate = [], GenerationMixin.generate

    def counted(model, **inputs):
        sizes.append(len(inputs["input_ids"]))
        if sizes[-1] > 3:
            torch.empty(2**60, dtype=torch.uint8)  # Refused at once, with torch's own error.
        return generate(model, **inputs)

    monkeypatch.setattr(GenerationMixin, "generate", counted)
    # Wait until every batch is full, however busy the machine is.
    monkeypatch.setattr(_batching, "BATCH_WAIT_SECONDS", 600)
    return sizes


def replies(settings, calls, at_once):
    with (
        open_backend(replace(settings, concurrency=at_once)) as backend,
        ThreadPoolExecutor(at_once) as pool,
    ):
        asked = pool.map(lambda call: backend.ask(*call), calls)
        return [replace(reply, seconds=0) for reply in asked]


def test_batched_and_single_replies_agree(local, batches):
    calls = [
        ("What word is written in this image?", sign("GARDEN")),
        ("A sign may say <image>, or anything else. What word is written?", sign("SHUT")),
        ("Describe this image in many sentences.", sign("OPEN", (200, 400))),
    ]

    single, batched = replies(local, calls, 1), replies(local, calls, 3)

    assert batches == [1, 1, 1, 3]
    assert batched == single
    assert "GARDEN" in batched[0].text.upper()
    assert "SHUT" in batched[1].text.upper()
    assert [reply.cut_off for reply in batched] == [False, False, True]
    assert batched[0].input_tokens > 64 > batched[0].output_tokens > 0


def test_a_batch_that_runs_out_of_memory_is_halved(local, batches):
    asked = replies(replace(local, max_tokens=2), [(STORY,), (SUM,)] * 2, 4)

    assert batches == [4, 2, 2]
    assert asked[0] == asked[2] != asked[1] == asked[3]


def test_a_slow_local_model_times_out(local):
    with (
        open_backend(replace(local, max_tokens=500, timeout=0.1)) as backend,
        pytest.raises(CallFailedError, match=r"within 0\.1 s"),
    ):
        backend.ask(STORY)


def test_a_served_reply_past_the_token_limit_is_cut_off(served):
    with open_backend(replace(served, max_tokens=3)) as backend:
        reply = backend.ask(STORY)

    assert reply.cut_off
    assert reply.input_tokens > reply.output_tokens == 3


def test_a_wrong_model_stops_the_job(settings, tmp_path):
    with pytest.raises(ModelUnavailableError, match=tmp_path.name):
        check_model(replace(settings, model=str(tmp_path)))


def test_an_address_without_v1_stops_the_job(served):
    with pytest.raises(ModelUnavailableError, match="usually ends in /v1"):
        check_model(replace(served, url=served.url.removesuffix("/v1")))
