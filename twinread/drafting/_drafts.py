"""Asking a model for a question until one passes the checks, or the attempts run out."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from twinread.backends import Backend, NoAnswerError, Picture, Reply, cut_off_message
from twinread.boxes import Box
from twinread.drafting._checks import QuestionWarning, check_question, clean_question
from twinread.drafting._prompts import build_feedback, default_prompt, fill_prompt
from twinread.errors import InputError, Message
from twinread.languages import UNDETERMINED
from twinread.replies import json_values

MAX_ATTEMPTS = 3


@dataclass(frozen=True)
class Attempt:
    """One call to the model, with its question or else the `failure` that explains why not."""

    prompt: str
    reply: Reply
    question: str = ""
    warnings: list[QuestionWarning] = field(default_factory=list)
    failure: Message | None = None


@dataclass(frozen=True)
class Draft:
    attempts: list[Attempt]

    @property
    def best(self) -> Attempt:
        """Return the latest question with the fewest warnings, or else the last attempt."""
        return min(reversed(self.attempts), key=lambda a: (not a.question, len(a.warnings)))

    @property
    def question(self) -> str:
        """Return the best question, or "" if there is none. `best.failure` then says why."""
        return self.best.question

    @property
    def warnings(self) -> list[QuestionWarning]:
        return self.best.warnings


def draft_question(
    backend: Backend,
    image: Picture | bytes,
    box: Box,
    text: str,
    *,
    language: str = UNDETERMINED,
    prompt: str | None = None,
    others: Collection[str] = (),
) -> Draft:
    """Draft a question whose answer is `text`, which is at `box` in pixels of the stored image.

    `others` are the questions about the image's other regions. A refusal or an unreadable reply
    uses up an attempt; ModelUnavailableError and CallFailedError are left to the caller.
    """
    picture = Picture.of(image, backend.settings) if isinstance(image, bytes) else image
    request = fill_prompt(prompt or default_prompt(language), picture, box, text, language)
    attempts = [_attempt(backend, request, picture, text, others)]
    while len(attempts) < MAX_ATTEMPTS and (attempts[-1].failure or attempts[-1].warnings):
        reasons = build_feedback([(a.question, a.warnings) for a in attempts], language)
        attempts.append(_attempt(backend, f"{request}\n\n{reasons}", picture, text, others))
    return Draft(attempts)


def _attempt(
    backend: Backend, prompt: str, picture: Picture, answer: str, others: Collection[str]
) -> Attempt:
    try:
        reply = backend.ask(prompt, picture)
    except NoAnswerError as error:
        return Attempt(prompt, error.reply, failure=error.cause)
    if reply.cut_off:  # Repairing truncated JSON would turn half a question into a whole one.
        return Attempt(prompt, reply, failure=cut_off_message(backend.settings))
    for candidate in _candidates(reply):
        with suppress(InputError):
            question = clean_question(candidate)
            return Attempt(prompt, reply, question, check_question(question, answer, others))
    return Attempt(prompt, reply, failure=Message("The reply held no question."))


def _candidates(reply: Reply) -> Iterator[str]:
    for value in json_values(reply.raw):
        for member in value if isinstance(value, list) else [value]:
            if isinstance(member, dict):
                for key, question in member.items():
                    if key.lower() in ("question", "问题") and isinstance(question, str):
                        yield question
    # Small models forget the JSON, and then go on to answer their own question.
    line = reply.text.splitlines()[0].removeprefix("Question:").removeprefix("问题：").strip(' "“”')
    if line.endswith(("?", "？")) and "{" not in line:
        yield line
