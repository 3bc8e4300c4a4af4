"""Training a model on a release, as ReViCo and ArmorOCR do. docs/methods/training.md describes how.

This package imports without the “train” extra, which is needed only once training starts.
"""

from twinread.training._settings import PRESETS, Recipe
from twinread.training._training import train

__all__ = ["PRESETS", "Recipe", "train"]
