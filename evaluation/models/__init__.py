"""The tables of runs, their predictions, and the samples of human baselines."""

from evaluation.models.baselines import SampledCase
from evaluation.models.public import Participant, PublicEntry, PublicScore, SignUpPolicy
from evaluation.models.runs import Call, Prediction, Run, Transcription

__all__ = [
    "Call",
    "Participant",
    "Prediction",
    "PublicEntry",
    "PublicScore",
    "Run",
    "SampledCase",
    "SignUpPolicy",
    "Transcription",
]
