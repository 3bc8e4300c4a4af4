from dataclasses import replace

import pytest

from tests.support.endpoint import ScriptedEndpoint, completion, failure
from tests.support.seeing import qwen_grid, spotter
from twinread.backends import CallFailedError, ModelSettings
from twinread.model_check import check_model

WORDS = ["GARDEN", "MARKET", "RIVER"]


@pytest.fixture
def endpoint():
    with ScriptedEndpoint() as scripted:
        yield scripted


@pytest.fixture
def check(endpoint):
    def check(*steps, **settings):
        endpoint.script(*steps)
        usual = {"url": endpoint.url, "model": "m", "max_side": 1400}
        return check_model(ModelSettings(**usual | settings))

    return check


@pytest.mark.parametrize(
    ("model", "convention"),
    [
        (spotter(WORDS, lambda _: (1000, 1000)), "xy-1000"),
        (spotter(WORDS, lambda _: (1000, 1000), y_first=True), "yx-1000"),
        (spotter(WORDS, lambda _: (1, 1)), "xy-1"),
        (spotter(WORDS, lambda size: size), "xy-pixels"),
    ],
)
def test_one_call_finds_the_convention(check, endpoint, model, convention):
    result = check(model)

    assert (result.words_read, result.convention, result.reasons) == (WORDS, convention, False)
    assert result.mean_iou > 0.9
    assert result.changes == ({} if convention == "xy-1000" else {"box_convention": convention})
    [request] = endpoint.requests
    assert not any(word in request.prompt for word in WORDS)


@pytest.mark.parametrize(("limit", "names"), [(1_003_520, 1), (400_000, 3)])
def test_its_advice_fixes_a_server_that_scales_images_down(check, limit, names):
    first = check(spotter(WORDS, qwen_grid(limit)), model="qwen2.5vl:7b")
    assert first.size_seen == pytest.approx(qwen_grid(limit)((1400, 1050)), rel=0.03)
    assert (first.convention, len(first.changes)) == ("xy-pixels-28", names)

    second = check_model(replace(first.settings, **first.changes))

    assert (second.size_seen, second.changes) == (None, {})
    assert second.mean_iou > 0.9


@pytest.mark.parametrize(
    "reply",
    [
        completion("GARDEN", reasoning_content="Hm."),
        completion("GARDEN", usage={"completion_tokens_details": {"reasoning_tokens": 64}}),
        "◁think▷RIVER?◁/think▷GARDEN",
    ],
)
def test_reasoning_is_reported(check, reply):
    result = check(reply)

    assert (result.reasons, result.words_read, result.convention) == (True, ["GARDEN"], None)


def test_a_model_that_is_cut_off_while_reasoning_is_told_what_to_change(check):
    findings = " ".join(check(completion("", reasoning="Hm", finish_reason="length")).findings())

    assert "It reasons" in findings
    assert "Raise --max-tokens" in findings
    assert "not see" not in findings


def test_a_plain_question_decides_whether_it_sees_images(check):
    assert check("[]", "It says Garden.").words_read == ["GARDEN"]
    assert "may not see images" in " ".join(check("What image?").findings())


def test_a_failure_is_not_retried(check):
    with pytest.raises(CallFailedError):
        check(failure(503), "GARDEN")
