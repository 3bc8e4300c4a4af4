"""Deciding what a server's error means: retry the call, fail it, or stop the job."""

import json
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

import httpx2

from twinread.backends._base import (
    BlockedError,
    CallFailedError,
    ModelError,
    ModelUnavailableError,
)
from twinread.backends._bodies import as_count, detail_of, error_in, lookup
from twinread.backends._settings import ModelSettings
from twinread.errors import Message

_MAX_SEARCHED = 4000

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
_FILTERED = re.compile(
    r"content_?filter|content_policy|data_?inspection_?failed|moderation|content exists risk", re.I
)
_CONTEXT_EXCEEDED = re.compile(
    r"context.(length|size|window)|maximum model length|prompt is too long", re.I
)
# DashScope gives OpenAI's code for an empty account to its limit on tokens a minute.
_DASHSCOPE_RATE_LIMIT = re.compile(r"(?<!free )allocated quota exceeded|#token-limit|aliyun", re.I)
_DASHSCOPE_NO_CREDIT = re.compile(r"free allocated quota|free ?tier ?only|arrearage", re.I)
_DAILY_QUOTA = re.compile(r'"quotaId":\s*"\w*PerDay')
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"(\d{1,9}(?:\.\d+)?)s"')


class TemporaryError(CallFailedError):
    """A failure that may pass, so the call is retried. `delay` is the server's wish, in seconds."""

    def __init__(
        self, cause: Message, delay: float | None = None, *, is_rate_limit: bool = False
    ) -> None:
        super().__init__(cause)
        self.delay, self.is_rate_limit = delay, is_rate_limit


class RequestRejectedError(CallFailedError):
    """The server refused a request as invalid. `text` is its whole explanation: do not show it."""

    def __init__(self, cause: Message, text: str) -> None:
        super().__init__(cause)
        self.text = text


class ContextExceededError(CallFailedError):
    """The image, the prompt and the limit on the reply do not fit the model's context together."""


def error_for(response: httpx2.Response, settings: ModelSettings, key: str) -> ModelError:
    """Return the error for a response that reports one, in its status or in its body."""
    status, text = response.status_code, response.text.strip()[:_MAX_SEARCHED]
    # A gateway that has already sent its 200 puts the true status in the body.
    if response.is_success:
        error = error_in(response)
        code = as_count(lookup(error, "code"))
        status = code if code and 400 <= code < 600 else 502
        text = json.dumps(error)[:_MAX_SEARCHED]  # Without any words of the model's.
    detail = detail_of(response, key)

    if (status in (400, 403) or response.is_success) and _FILTERED.search(text):
        return BlockedError(detail)
    if cause := _find_permanent_cause(status, text, detail, settings):
        return ModelUnavailableError(cause)
    if status in (400, 413, 422) and _CONTEXT_EXCEEDED.search(text):
        return ContextExceededError(
            Message(
                "The request does not fit the model's context. Lower --max-side, or start the "
                "server with a longer context. It said: %(detail)s",
                detail=detail,
            )
        )
    if status == 413:
        return CallFailedError(Message("The image is too large for the server. Lower --max-side."))
    cause = Message(
        "The server answered with status %(status)s: %(detail)s", status=status, detail=detail
    )
    if status in (408, 409, 429) or status >= 500:
        return TemporaryError(cause, _get_delay(response, text), is_rate_limit=status == 429)
    return RequestRejectedError(cause, text) if status in (400, 422) else CallFailedError(cause)


def _find_permanent_cause(
    status: int, text: str, detail: str, settings: ModelSettings
) -> Message | None:
    """Return why every call will fail, or None if others may succeed."""
    if status == 401 or (status in (400, 403) and _WRONG_KEY.search(text)):
        # Leave out the server's text, which often shows part of the key.
        cause = (
            Message("The server refused the key in %(name)s.", name=settings.key_env)
            if settings.key_env
            else Message("The server needs a key. Name the environment variable that holds it.")
        )
    elif status == 402 or _has_no_credit(text, settings.url):
        cause = Message("The account has no quota or credit left: %(detail)s", detail=detail)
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
        return None
    return cause


def _has_no_credit(text: str, url: str) -> bool:
    if _DASHSCOPE_NO_CREDIT.search(text) or _DAILY_QUOTA.search(text):
        return True
    return bool(_NO_CREDIT.search(text)) and not _DASHSCOPE_RATE_LIMIT.search(f"{url} {text}")


def _get_delay(response: httpx2.Response, text: str) -> float | None:
    """Return the seconds that the server asks to wait, in Retry-After or in Gemini's body."""
    header = response.headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    return float(match[1]) if (match := _RETRY_DELAY.search(text)) else None
