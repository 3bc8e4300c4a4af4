"""Strategies for prompting a model on a benchmark. docs/methods/prompting.md describes each."""

from twinread.strategies._base import Case, IncompleteError, Strategy, ask
from twinread.strategies._registry import STRATEGIES, choose_among, choose_strategy, strategies_for
from twinread.strategies._texts import oracle_texts, transcription, transcription_cases

__all__ = [
    "STRATEGIES",
    "Case",
    "IncompleteError",
    "Strategy",
    "ask",
    "choose_among",
    "choose_strategy",
    "oracle_texts",
    "strategies_for",
    "transcription",
    "transcription_cases",
]
