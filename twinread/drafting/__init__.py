"""Drafting a grounded question about a region, and checking any question."""

from twinread.drafting._checks import MAX_QUESTION, QuestionWarning, check_question, clean_question
from twinread.drafting._drafts import MAX_ATTEMPTS, Attempt, Draft, draft_question
from twinread.drafting._model_checks import ModelCheck, check_leads_back, check_needs_image
from twinread.drafting._prompts import DEFAULT_PROMPTS, MAX_PROMPT, clean_prompt, default_prompt

__all__ = [
    "DEFAULT_PROMPTS",
    "MAX_ATTEMPTS",
    "MAX_PROMPT",
    "MAX_QUESTION",
    "Attempt",
    "Draft",
    "ModelCheck",
    "QuestionWarning",
    "check_leads_back",
    "check_needs_image",
    "check_question",
    "clean_prompt",
    "clean_question",
    "default_prompt",
    "draft_question",
]
