"""Parsing a server's response, whatever its shape, and removing the API key from it."""

import json
import re
from urllib.parse import quote

import httpx2

from twinread.backends._base import (
    CallFailedError,
    ModelError,
    ModelUnavailableError,
    NoAnswerError,
    Reply,
    shorten_for_message,
)
from twinread.backends._settings import ModelSettings
from twinread.errors import Message
from twinread.text import replace_unstorable

MAX_BYTES = 4_000_000
_MAX_SEARCHED = 2000
_MIN_SECRET_LENGTH = 8

# Servers use different statuses for these errors, so the text is checked too.
_WRONG_KEY = re.compile(r"(invalid|valid|incorrect).api.key|api.key.(not valid|invalid)", re.I)
_NO_CREDIT = re.compile(r"insufficient_quota|billing_not_active|credit balance", re.I)
_WRONG_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|not a valid) model|is pinned to"
    r"|model\b.{0,200}(not found|does not exist)",
    re.I,
)
_NO_IMAGE_SUPPORT = re.compile(
    r"not a multimodal model|image input is not supported|support image input"
    r"|image_url is only supported|missing data required for image input",
    re.I,
)
_FILTERED = re.compile(r"content_filter|content_policy|data_inspection_failed|moderation", re.I)


def read(response: httpx2.Response, settings: ModelSettings, key: str) -> Reply:
    """Return the reply in a response, or raise the matching ModelError."""
    if len(response.content) > MAX_BYTES:
        raise CallFailedError(
            Message("The server sent more than %(most)s MB.", most=MAX_BYTES // 10**6)
        )
    body = _json(response)
    if not response.is_success or _lookup(body, "error"):
        raise error_for(response, settings, key)
    choice = _lookup(body, "choices", 0)
    if not isinstance(message := _lookup(choice, "message"), dict):
        raise CallFailedError(
            Message(
                "The server's reply is not a chat completion. Check the address. "
                "It sent: %(detail)s",
                detail=_detail(response, key),
            )
        )

    refusal = _safe_text(message.get("refusal"), key)
    reply = Reply(
        raw=_safe_text(message.get("content"), key) or refusal,
        reasoning=_safe_text(message.get("reasoning") or message.get("reasoning_content"), key),
        cut_off=_lookup(choice, "finish_reason") == "length",
        input_tokens=_count(_lookup(body, "usage", "prompt_tokens")),
        output_tokens=_count(_lookup(body, "usage", "completion_tokens")),
        seconds=response.elapsed.total_seconds(),
    )
    if refusal:
        raise NoAnswerError(
            Message("The model refused: %(detail)s", detail=shorten_for_message(refusal)), reply
        )
    if _lookup(choice, "finish_reason") == "content_filter":
        raise _filter_error(reply)
    if _lookup(choice, "finish_reason") == "error":
        raise CallFailedError(Message("The server failed while the model was writing."))
    return reply


def is_permanent_failure(response: httpx2.Response, settings: ModelSettings) -> bool:
    """Return whether a failed request would fail again in the same way."""
    return not isinstance(error_for(response, settings, ""), CallFailedError)


def error_for(response: httpx2.Response, settings: ModelSettings, key: str) -> ModelError:
    status, text = response.status_code, response.text[:_MAX_SEARCHED]
    # A gateway that has already sent its 200 puts the true status in the body.
    if response.is_success:
        status = _count(_lookup(_json(response), "error", "code")) or status
    detail = _detail(response, key)

    if status == 401 or (status in (400, 403) and _WRONG_KEY.search(text)):
        # Leave out the server's text, which often shows part of the key.
        cause = (
            Message("The server refused the key in %(name)s.", name=settings.key_env)
            if settings.key_env
            else Message("The server needs a key. Name the environment variable that holds it.")
        )
    elif status == 402 or _NO_CREDIT.search(text):
        cause = Message("The account has no quota or credit left: %(detail)s", detail=detail)
    elif status in (400, 403) and _FILTERED.search(text):
        return _filter_error(Reply(raw=detail))
    elif _NO_IMAGE_SUPPORT.search(text):
        cause = Message("This model does not take images: %(detail)s", detail=detail)
    elif status in (400, 404, 422) and _WRONG_MODEL.search(text):
        cause = Message(
            "The server has no model “%(model)s”: %(detail)s", model=settings.model, detail=detail
        )
    elif status == 403:
        cause = Message("The server denied access: %(detail)s", detail=detail)
    elif status in (404, 405) or 300 <= status < 400:
        cause = Message(
            "%(url)s answered with status %(status)s. Check the model's id and the address, "
            "which usually ends in /v1. The server said: %(detail)s",
            url=settings.url,
            status=status,
            detail=detail,
        )
    else:
        return CallFailedError(
            Message(
                "The server answered with status %(status)s: %(detail)s",
                status=status,
                detail=detail,
            )
        )
    return ModelUnavailableError(cause)


def _filter_error(reply: Reply) -> NoAnswerError:
    return NoAnswerError(Message("The service's content filter blocked the reply."), reply)


def _detail(response: httpx2.Response, key: str) -> str:
    body = _json(response)
    body = _lookup(body, 0) or body  # Gemini wraps an error in a list.
    paths = (("error", "message"), ("error",), ("message",), ("detail",))
    values = (_lookup(body, *path) for path in paths)
    text = next((text for text in values if isinstance(text, str)), response.text)
    return shorten_for_message(_safe_text(text, key)) or shorten_for_message(
        _safe_text(response.reason_phrase, key)
    )


def _json(response: httpx2.Response) -> object:
    try:
        return json.loads(response.content.decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError):
        return None


def _lookup(value: object, *path: str | int) -> object:
    """Return the value at a path in some JSON, or None."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def _count(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 2**31 else None


def _safe_text(content: object, key: str) -> str:
    """Return storable text without the API key. All text from the server must pass through here."""
    if isinstance(content, list):
        parts = (_lookup(part, "text") for part in content)
        content = "".join(part for part in parts if isinstance(part, str))
    if not isinstance(content, str):
        return ""
    if len(key) >= _MIN_SECRET_LENGTH:
        escaped = json.dumps(key)[1:-1]
        for form in (key, escaped, escaped.replace("/", r"\/"), quote(key), quote(key, safe="")):
            content = content.replace(form, "[key]")
    elif key:
        # A short dummy key such as EMPTY may be the very word that the model read.
        content = content.replace(f"Bearer {key}", "Bearer [key]")
    return replace_unstorable(content)
