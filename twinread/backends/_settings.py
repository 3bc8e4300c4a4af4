"""The settings of a model. They contain no secrets."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from ipaddress import IPv4Address
from urllib.parse import urlsplit

from twinread.backends._devices import Device
from twinread.errors import InputError, Message, Problem
from twinread.text import is_storable

RAPIDOCR = "rapidocr"

_RANGES = {
    "concurrency": (1, 256),
    "timeout": (0.1, 3600),
    "retries": (0, 10),
    "max_side": (64, 8192),
    "max_pixels": (64 * 64, 8192 * 8192),
    "max_tokens": (1, 100_000),
    "temperature": (0, 2),
}
_MAX_EXTRA_BODY = 4000
_RESERVED_FIELDS = ("model", "messages", "stream", "api_key")
# Capitals only, so that a key pasted in place of its variable's name is refused, not stored.
_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]{0,63}")


class BoxConvention(StrEnum):
    """How a family of models writes a box."""

    XY_1000 = "xy-1000"
    YX_1000 = "yx-1000"
    XY_1 = "xy-1"
    XY_PIXELS = "xy-pixels"
    XY_PIXELS_28 = "xy-pixels-28"

    @property
    def is_pixels(self) -> bool:
        return self in (self.XY_PIXELS, self.XY_PIXELS_28)

    @property
    def label(self) -> Message:
        return {
            self.XY_1000: Message("x first, 0 to 1000 (Qwen3-VL)"),
            self.YX_1000: Message("y first, 0 to 1000 (Gemini)"),
            self.XY_1: Message("x first, 0 to 1"),
            self.XY_PIXELS: Message("x first, in pixels"),
            self.XY_PIXELS_28: Message("x first, in pixels of sides rounded to 28 (Qwen2.5-VL)"),
        }[self]


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    """A model at `url` or, without one, a transformers id or folder to run in this process.

    Without a `url`, the id `rapidocr` names that OCR engine. Invalid settings raise InputError,
    with the field's name as each problem's `where`.
    """

    model: str
    url: str = ""
    key_env: str = ""
    """The name of the environment variable that holds the key."""
    concurrency: int = 4
    """The number of concurrent calls. A local model runs them as one batch."""
    timeout: float = 120
    """In seconds, for each attempt."""
    retries: int = 3
    max_side: int = 2048
    """An image with a longer side, in pixels, is scaled down to this."""
    max_pixels: int | None = None
    """The same for its area. Without it, a pixel convention gets a size that servers keep."""
    max_tokens: int = 4096
    box_convention: BoxConvention = BoxConvention.XY_1000
    temperature: float | None = None
    """Without it, 0 is sent unless the server refuses that."""
    extra_body: Mapping[str, object] = field(default_factory=dict, hash=False)
    """More fields for each request to a server. None removes one of Twinread's."""
    device: Device = Device.AUTO

    def __post_init__(self) -> None:
        if problems := list(self._problems()):
            raise InputError(*problems)

    @property
    def is_ocr(self) -> bool:
        """Return whether it is RapidOCR, which finds and reads text but follows no prompt."""
        return not self.url and self.model.lower() == RAPIDOCR

    def _problems(self) -> Iterator[Problem]:
        if not self.model.strip() or not self.model.isprintable():
            yield Problem("model", Message("Give the model's id, on one line."))
        if self.url and (cause := _check_url(self.url)):
            yield Problem("url", cause)
        if self.key_env and not self.url:
            yield Problem("key_env", Message("A local model takes no key."))
        elif self.key_env and not _VARIABLE.fullmatch(self.key_env):
            cause = Message(
                "Give the name of the environment variable that holds the key, in capitals "
                "(such as OPENAI_API_KEY), and never the key itself."
            )
            yield Problem("key_env", cause)
        for name, (minimum, maximum) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not minimum <= value <= maximum:
                cause = Message(
                    "Give a number from %(least)s to %(most)s.", least=minimum, most=maximum
                )
                yield Problem(name, cause)
        if self.box_convention not in list(BoxConvention):
            cause = Message("Choose one of %(choices)s.", choices=", ".join(BoxConvention))
            yield Problem("box_convention", cause)
        if self.device not in list(Device):
            yield Problem(
                "device", Message("Choose one of %(choices)s.", choices=", ".join(Device))
            )
        elif self.device != Device.AUTO and (self.url or self.is_ocr):
            yield Problem("device", Message("Only a local transformers model takes a device."))
        if cause := _check_extra_body(self.extra_body):
            yield Problem("extra_body", cause)
        elif self.extra_body and not self.url:
            yield Problem("extra_body", Message("Only a model on a server takes extra fields."))


def _check_extra_body(fields: object) -> Message | None:
    try:
        text = json.dumps(fields, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        text = ""
    is_json = 0 < len(text) <= _MAX_EXTRA_BODY and is_storable(text) and r"\u0000" not in text
    if not isinstance(fields, dict) or not is_json:
        return Message(
            'Give a JSON object of up to %(most)s characters, such as {"reasoning_effort": "low"}.',
            most=_MAX_EXTRA_BODY,
        )
    if name := next((name for name in _RESERVED_FIELDS if name in fields), None):
        return Message("“%(name)s” cannot be set here.", name=name)
    return None


def _check_url(url: str) -> Message | None:
    """Return what is wrong with the URL, without quoting it, since it may contain a key."""
    malformed = Message("Give an address such as http://localhost:8001/v1.")
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna")
        if parts.scheme not in ("http", "https") or not host or parts.port == 0:
            return malformed
        if re.fullmatch(rb"[\d.]+", host):
            IPv4Address(host.decode())
    except ValueError:
        return malformed
    if "@" in parts.netloc or "?" in url or "#" in url:
        return Message(
            "The address cannot hold a user name, a password or a query. "
            "Keep the key in an environment variable."
        )
    return malformed if " " in url or not url.isprintable() else None
