"""Calling a vision-language model, at an OpenAI-compatible endpoint or in this process."""

from twinread.backends._base import (
    Backend,
    BlockedError,
    CallFailedError,
    ModelError,
    ModelUnavailableError,
    NoAnswerError,
    Reply,
    cut_off_message,
)
from twinread.backends._devices import Device
from twinread.backends._frames import Frame
from twinread.backends._ocr import OCR_LINES, OCR_WORDS, TIGHT_OCR_PROMPTS
from twinread.backends._opening import open_backend
from twinread.backends._pictures import Picture
from twinread.backends._settings import BoxConvention, ModelSettings

__all__ = [
    "OCR_LINES",
    "OCR_WORDS",
    "TIGHT_OCR_PROMPTS",
    "Backend",
    "BlockedError",
    "BoxConvention",
    "CallFailedError",
    "Device",
    "Frame",
    "ModelError",
    "ModelSettings",
    "ModelUnavailableError",
    "NoAnswerError",
    "Picture",
    "Reply",
    "cut_off_message",
    "open_backend",
]
