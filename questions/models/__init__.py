"""The tables of questions, their wordings and drafts, and the drafting settings."""

from inference.models import VisionModel
from questions.models.drafting import Drafter, Prompt
from questions.models.questions import Draft, Question, Wording

__all__ = ["Draft", "Drafter", "Prompt", "Question", "VisionModel", "Wording"]
