"""Reading a server's response: the model's reply, or the reason that it has none."""

import httpx2

from twinread.backends._base import (
    BlockedError,
    CallFailedError,
    NoAnswerError,
    Reply,
    shorten_for_message,
)
from twinread.backends._bodies import as_count, detail_of, json_of, lookup, safe_text
from twinread.backends._failures import TemporaryError, error_for
from twinread.backends._settings import ModelSettings
from twinread.errors import Message

MAX_BYTES = 4_000_000

# Finish reasons. Besides OpenAI's, these are vLLM's, DeepSeek's, Z.ai's and OpenRouter's.
_COMPLETE = ("stop", "eos", "eos_token", "end_turn", "stop_sequence")
_CUT_OFF = ("length", "max_tokens", "model_length", "model_context_window_exceeded", "repetition")
_BLOCKED = ("content_filter", "sensitive")
_INTERRUPTED = ("error", "abort", "aborted", "insufficient_system_resource", "network_error")


def read(response: httpx2.Response, settings: ModelSettings, key: str) -> Reply:
    """Return the reply in a response, or raise the matching ModelError."""
    if len(response.content) > MAX_BYTES:
        raise CallFailedError(
            Message("The server sent more than %(most)s MB.", most=MAX_BYTES // 10**6)
        )
    body = json_of(response)
    choice = lookup(body, "choices", 0)
    if not response.is_success or lookup(body, "error") or lookup(choice, "error"):
        raise error_for(response, settings, key)
    finish = safe_text(lookup(choice, "finish_reason"), key)
    # Gemini adds the cause, as in "content_filter: RECITATION", and may then send no message.
    reason = finish.partition(":")[0].strip().lower()
    if reason in _BLOCKED:
        raise BlockedError(shorten_for_message(finish))
    if reason in _INTERRUPTED:
        raise TemporaryError(
            Message("The server stopped while the model was writing (%(reason)s).", reason=reason)
        )
    if not isinstance(message := lookup(choice, "message"), dict) and reason not in _CUT_OFF:
        raise CallFailedError(
            Message(
                "The server's reply is not a chat completion. Check the address. "
                "It sent: %(detail)s",
                detail=detail_of(response, key),
            )
        )

    refusal = safe_text(lookup(message, "refusal"), key)
    reasoning = lookup(message, "reasoning") or lookup(message, "reasoning_content")
    reply = Reply(
        raw=safe_text(lookup(message, "content"), key) or refusal,
        reasoning=safe_text(reasoning, key),
        cut_off=reason in _CUT_OFF,
        input_tokens=as_count(lookup(body, "usage", "prompt_tokens")),
        output_tokens=as_count(lookup(body, "usage", "completion_tokens")),
        reasoning_tokens=as_count(
            lookup(body, "usage", "completion_tokens_details", "reasoning_tokens")
        ),
        seconds=response.elapsed.total_seconds(),
    )
    if refusal:
        raise NoAnswerError(
            Message("The model refused: %(detail)s", detail=shorten_for_message(refusal)), reply
        )
    if not reply.text and reason not in _COMPLETE + _CUT_OFF:
        raise TemporaryError(Message("The server sent no answer, and the model had not finished."))
    return reply
