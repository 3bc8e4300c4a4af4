"""Each service's failures, in the form that it sends them."""

import time

import pytest

from tests.support.endpoint import Response, completion, failure
from twinread.backends import (
    BlockedError,
    CallFailedError,
    ModelSettings,
    ModelUnavailableError,
    open_backend,
)
from twinread.errors import InputError

QUOTA = "You exceeded your current quota, please check your plan and billing details."
DASHSCOPE_LINK = " For details, see: https://help.aliyun.com/zh/model-studio/error-code#token-limit"
UPSTREAM = {"code": 502, "message": "Network connection lost."}
VLLM_CONTEXT = [
    "This model's maximum context length is 8192 tokens. However, you requested 9096 tokens "
    "(5000 in the messages, 4096 in the completion).",
    "'max_tokens' or 'max_completion_tokens' is too large: 4096. This model's maximum context "
    "length is 8192 tokens and your request has 5000 input tokens (4096 > 8192 - 5000).",
    "This model's maximum context length is 8192 tokens. However, you requested 4096 output "
    "tokens and your prompt contains at least 4097 input tokens.",
]


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds


def dashscope_quota(message):
    error = {"message": message, "type": "insufficient_quota", "code": "insufficient_quota"}
    return Response({"error": error}, 429)


def gemini_quota(period):
    quota = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}
    details = [
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [quota]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "37.5s"},
    ]
    error = {"code": 429, "message": QUOTA, "status": "RESOURCE_EXHAUSTED", "details": details}
    return Response([{"error": error}], 429)


@pytest.mark.parametrize(
    "response",
    [
        pytest.param(completion("It sa", finish_reason="abort"), id="vLLM"),
        pytest.param(completion("It", finish_reason="insufficient_system_resource"), id="DeepSeek"),
        pytest.param(completion("It sa", finish_reason="network_error"), id="Z.ai"),
        pytest.param(completion("", finish_reason=None), id="empty"),
        pytest.param(completion("<think>Hm", finish_reason=None), id="only reasoning"),
        pytest.param(Response({"error": UPSTREAM}), id="OpenRouter"),
        pytest.param(Response({"error": {"code": 429, "message": "Wait."}}), id="OpenRouter 429"),
        pytest.param(
            Response({"choices": [{"message": {"content": "It sa"}, "error": UPSTREAM}]}),
            id="OpenRouter, in the choice",
        ),
    ],
)
def test_a_failure_with_status_200_is_retried_and_never_returned(ask, endpoint, response):
    with pytest.raises(CallFailedError):
        ask(response, retries=1)

    assert len(endpoint.requests) == 2
    assert ask(response, "OPEN").text == "OPEN"


def test_an_answer_without_a_finish_reason_counts(ask):
    assert ask(completion("OPEN", finish_reason=None)).text == "OPEN"


@pytest.mark.parametrize("reason", ["length", "model_context_window_exceeded", "repetition"])
def test_each_way_of_being_cut_off_is_recognised(ask, reason):
    assert ask(completion("It sa", finish_reason=reason)).cut_off


@pytest.mark.parametrize(
    "response",
    [
        failure(
            400, "Filtered by Azure OpenAI's content management policy.", code="content_filter"
        ),
        failure(
            400, "Input data may contain inappropriate content.", code="data_inspection_failed"
        ),
        completion("OPEN", finish_reason="content_filter: RECITATION"),
        Response(
            {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT", "index": 0}]}
        ),
        completion("OPEN", finish_reason="sensitive"),
    ],
)
def test_a_blocked_call_has_no_reply_and_is_not_repeated(ask, endpoint, response):
    with pytest.raises(BlockedError, match="content filter") as raised:
        ask(response)

    assert (raised.value.reply.raw, len(endpoint.requests)) == ("", 1)


@pytest.mark.parametrize("message", VLLM_CONTEXT)
def test_a_call_that_overflows_the_context_gets_what_is_left_of_it(endpoint, message):
    endpoint.script(failure(400, message), "OPEN")

    with open_backend(ModelSettings(url=endpoint.url, model="m")) as backend:
        assert [backend.ask("?").text, backend.ask("?").text] == ["OPEN", "OPEN"]

    limits = [{k: v for k, v in r.body.items() if "max" in k} for r in endpoint.requests]
    assert limits == [{"max_tokens": 4096}, {}, {"max_tokens": 4096}]


@pytest.mark.parametrize("response", [failure(400, VLLM_CONTEXT[0]), Response("Too large", 413)])
def test_a_request_that_is_too_large_says_what_to_change(ask, response):
    with pytest.raises(CallFailedError, match="Lower --max-side"):
        ask(response)


@pytest.mark.parametrize(
    "message",
    ["Allocated quota exceeded, please increase your quota limit.", QUOTA + DASHSCOPE_LINK],
)
def test_dashscopes_limit_by_the_minute_is_waited_out(ask, waits, message):
    assert ask(*[dashscope_quota(message)] * 3, "OPEN").text == "OPEN"
    assert sum(waits) > 60


def test_geminis_delay_is_read_from_the_body(ask, waits):
    assert ask(gemini_quota("Minute"), "OPEN").text == "OPEN"
    assert waits == [37.5]


@pytest.mark.parametrize(
    "response",
    [
        dashscope_quota(QUOTA),
        dashscope_quota("Free allocated quota exceeded."),
        gemini_quota("Day"),
    ],
)
def test_a_quota_that_will_not_return_soon_stops_the_job(ask, waits, response):
    with pytest.raises(ModelUnavailableError, match="no quota"):
        ask(response)

    assert not waits


def test_chosen_fields_are_sent_and_null_removes_one(ask, endpoint):
    ask("OPEN", temperature=0.6, extra_body={"enable_thinking": False, "max_tokens": None})

    body = endpoint.requests[0].body
    assert body.keys() == {"model", "messages", "temperature", "enable_thinking"}
    assert (body["temperature"], body["enable_thinking"]) == (0.6, False)


@pytest.mark.parametrize(
    ("name", "settings"),
    [("temperature", {"temperature": 0}), ("top_k", {"extra_body": {"top_k": 1}})],
)
def test_a_chosen_field_that_is_refused_is_never_dropped(ask, name, settings):
    with pytest.raises(ModelUnavailableError, match=f"refused “{name}”"):
        ask(failure(400, f"Unsupported parameter: '{name}'"), "OPEN", **settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"temperature": -1},
        {"temperature": float("nan")},
        {"extra_body": [1]},
        {"extra_body": {"stream": True}},
        {"extra_body": {"a": float("inf")}},
        {"extra_body": {"a": "\0"}},
        {"extra_body": {"a": 1}, "url": ""},
        {"device": "gpu"},
    ],
)
def test_a_bad_request_setting_is_named(endpoint, settings):
    with pytest.raises(InputError) as raised:
        ModelSettings(**{"url": endpoint.url, "model": "m"} | settings)

    assert [problem.where for problem in raised.value.problems] == [next(iter(settings))]
