"""Generating synthetic releases for training."""

from twinread.synth._hard_text import HardText
from twinread.synth._jobs import Report
from twinread.synth._typos import Typos

__all__ = ["HardText", "Report", "Typos"]
