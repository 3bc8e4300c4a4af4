"""The tables of runs, their predictions, and the samples of human baselines."""

from evaluation.models.baselines import SampledCase
from evaluation.models.runs import Call, Prediction, Run, Transcription

__all__ = ["Call", "Prediction", "Run", "SampledCase", "Transcription"]
