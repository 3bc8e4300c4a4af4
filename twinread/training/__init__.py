"""Both papers' ways of training a model on a release. docs/training.md describes them.

This imports without the “train” extra, which only a training that has work to do needs.
"""

from twinread.training._settings import PRESETS, Recipe
from twinread.training._training import train

__all__ = ["PRESETS", "Recipe", "train"]
