"""Synthetic releases to train on."""

from twinread.synth._hard_text import HardText
from twinread.synth._runs import Report

__all__ = ["HardText", "Report"]
