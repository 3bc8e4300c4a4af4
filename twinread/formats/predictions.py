"""Reading predictions: JSON Lines, each with an id and a parsed answer or a raw reply."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator

from twinread.errors import InputError, Message, Problem
from twinread.formats import _tool_predictions
from twinread.formats._json_files import read_json_or_lines
from twinread.formats.lines import MAX_PROBLEMS, read_json_lines
from twinread.formats.tables import is_table
from twinread.kinds.scorers import Item
from twinread.text import storable

MAX_ID_LENGTH = 1000


class Prediction(NamedTuple):
    """A model's output for one id. With neither `answer` nor `reply`, it counts as missing."""

    id: str
    answer: object = None
    reply: str | None = None
    """Scored only where there is no `answer`, and by published scores that read the raw reply."""
    where: str = ""
    """The file and the line, for a `Problem`."""


def _id(value: object) -> str:
    text = str(value).strip() if type(value) in (str, int) else ""
    if not 0 < len(text) <= MAX_ID_LENGTH:
        raise ValueError(Message("An id is a short text or a whole number."))
    return storable(text)


Id = Annotated[str, BeforeValidator(_id)]


def read_predictions(path: Path, items: Sequence[Item] = ()) -> list[Prediction]:
    """Read a file of predictions, raising all its format problems in one `InputError`.

    It also reads the output of AdvSpot's script, VLMEvalKit, Inspect and lmms-eval. lmms-eval
    writes no ids, so it needs the benchmark's `items`.
    """
    predictions, problems = [], []
    try:
        for where, line in _lines(path, items):
            try:
                predictions.append(_prediction(line, where))
            except ValueError as error:
                problems.append(Problem(where, error.args[0]))
                if len(problems) >= MAX_PROBLEMS:
                    break
    except InputError as error:
        problems[:0] = error.problems
    if problems:
        raise InputError(*problems)
    return predictions


def _lines(path: Path, items: Sequence[Item]) -> _tool_predictions.Lines:
    if is_table(path):
        yield from _tool_predictions.from_table(path)
        return
    if path.suffix.lower() == ".eval":
        yield from _tool_predictions.from_inspect_log(path)
        return
    lines: _tool_predictions.Lines = (
        (f"{path.name}, line {n}", line) for n, line in read_json_lines(path)
    )
    if path.suffix.lower() == ".json":
        lines = (
            line
            for pair in read_json_or_lines(path)
            for line in _tool_predictions.from_document(*pair)
        )
    samples = []
    for where, line in lines:
        if _tool_predictions.is_lmms_sample(line):
            samples.append((where, line))
        else:
            yield where, line
    if samples:
        yield from _tool_predictions.from_lmms_samples(samples, items)


def _prediction(line: object, where: str) -> Prediction:
    fields = {k.strip().lower(): v for k, v in line.items()} if isinstance(line, dict) else {}
    if "id" not in fields or not fields.keys() & {"answer", "prediction"}:
        raise ValueError(
            Message("Each line is an object with “id”, and with “answer” or “prediction”.")
        )
    if isinstance(error := fields.get("error"), str) and error.strip():
        return Prediction(_id(fields["id"]), where=where)  # What it holds of a reply is unfinished.
    reply = fields.get("prediction")
    if reply is not None and not isinstance(reply, str):
        reply = json.dumps(reply, ensure_ascii=False)
    return Prediction(_id(fields["id"]), fields.get("answer"), reply, where)
