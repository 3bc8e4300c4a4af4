"""Synthetic releases to train on."""

from twinread.synth._hard_text import HardText
from twinread.synth._runs import Report
from twinread.synth._typos import Typos

__all__ = ["HardText", "Report", "Typos"]
