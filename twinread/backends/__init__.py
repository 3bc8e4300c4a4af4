"""Calling a vision-language model, at an OpenAI-compatible endpoint or in this process."""

from twinread.backends._base import (
    Backend,
    CallFailedError,
    ModelError,
    ModelUnavailableError,
    NoAnswerError,
    Reply,
)
from twinread.backends._ocr import OCR_LINES, OCR_WORDS
from twinread.backends._opening import Trial, open_backend, try_model
from twinread.backends._pictures import Frame, Picture
from twinread.backends._settings import BoxConvention, ModelSettings

__all__ = [
    "OCR_LINES",
    "OCR_WORDS",
    "Backend",
    "BoxConvention",
    "CallFailedError",
    "Frame",
    "ModelError",
    "ModelSettings",
    "ModelUnavailableError",
    "NoAnswerError",
    "Picture",
    "Reply",
    "Trial",
    "open_backend",
    "try_model",
]
