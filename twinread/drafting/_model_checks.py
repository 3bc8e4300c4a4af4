"""Checks made by a model. They only warn: a retry would bias the benchmark towards that model."""

from collections.abc import Callable
from dataclasses import dataclass

from twinread.backends import Backend, CallFailedError, NoAnswerError, Picture, Reply
from twinread.boxes import Box, iou
from twinread.drafting._checks import QuestionWarning, contains_answer
from twinread.scoring import read_answer_box

_SAME_REGION = 0.5

_LOCATE = """\
{question}

Find the text that this question asks about. Give its box as {box_format}. \
Reply with this JSON and nothing else:
{{"text": "…", "bbox": […]}}"""

_GUESS = """\
This question is about an image that you cannot see:

{question}

Give your one best guess at the text, and nothing else."""


@dataclass(frozen=True)
class ModelCheck:
    """The result of a check by a model. `reply` is None if the call failed."""

    warnings: list[QuestionWarning]
    reply: Reply | None


def check_leads_back(
    backend: Backend, image: Picture | bytes, box: Box, question: str, answer: str
) -> ModelCheck:
    """Warn unless the model, given only the question and the image, finds this region.

    Locating it is enough, since the text may be hard to read on purpose. Reading it is enough too,
    unless the model points elsewhere in the image, where the same words may appear.
    """
    picture = Picture.of(image, backend.settings) if isinstance(image, bytes) else image

    def misses(reply: Reply) -> bool:
        text, predicted_box, _ = read_answer_box(reply.raw, picture)
        if predicted_box is None:
            return not contains_answer(text, answer)
        overlap = iou(predicted_box, box)
        return overlap < _SAME_REGION and not (overlap > 0 and contains_answer(text, answer))

    prompt = _LOCATE.format(question=question, box_format=picture.box_format)
    return _check(backend, prompt, picture, QuestionWarning.LEADS_ELSEWHERE, misses)


def check_needs_image(backend: Backend, question: str, answer: str) -> ModelCheck:
    """Warn if the model gives the answer without seeing the image."""
    prompt = _GUESS.format(question=question)
    return _check(
        backend,
        prompt,
        None,
        QuestionWarning.GUESSABLE,
        lambda reply: contains_answer(reply.text, answer),
    )


def _check(
    backend: Backend,
    prompt: str,
    picture: Picture | None,
    warning: QuestionWarning,
    applies: Callable[[Reply], bool],
) -> ModelCheck:
    try:
        reply = backend.ask(prompt, picture)
    except NoAnswerError as error:
        return ModelCheck([QuestionWarning.UNCHECKED], error.reply)
    except CallFailedError:
        return ModelCheck([QuestionWarning.UNCHECKED], None)
    if reply.cut_off:
        return ModelCheck([QuestionWarning.UNCHECKED], reply)
    return ModelCheck([warning] if applies(reply) else [], reply)
