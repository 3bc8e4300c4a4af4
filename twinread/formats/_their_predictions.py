"""What other tools write of a model's replies, as the lines of a file of predictions."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from twinread.errors import InputError, Message, Problem
from twinread.formats.tables import columns_in, read_table
from twinread.kinds.scorers import Item, Question, field

Lines = Iterable[tuple[str, object]]
"""Each line's place for a `Problem`, and its value."""

_COLUMNS = ("id", "index", "prediction", "pred", "wording")
_VLMEVALKITS_FAILURE = "Failed to obtain answer"


def of_table(path: Path) -> Lines:
    """VLMEvalKit's xlsx or TSV, or the CSV of AdvSpot's script."""
    try:
        id_, reply = _keys(columns_in(path, (), _COLUMNS))
    except InputError:  # `read_table` says it again, and names the columns that are wanted.
        id_, reply = _keys(())
    for number, row in read_table(path, (id_, reply)):
        yield f"{path.name}, row {number}", _line(row[id_], row[reply])


def of_document(where: str, value: object) -> Lines:
    """VLMEvalKit's list of rows, or AdvSpot's object of replies by id. Anything else stays."""
    if isinstance(value, list) and any(field(row, "prediction") is not None for row in value):
        for number, row in enumerate(value, 1):
            id_, reply = _keys(row if isinstance(row, dict) else ())
            yield f"{where}, row {number}", _line(field(row, id_), field(row, reply))
    elif isinstance(value, dict) and value and all(_is_advspots(v) for v in value.values()):
        for id_, result in value.items():
            yield where, _line(id_, None if result.get("error") else result["pred"])
    else:
        yield where, value


def is_sample(line: object) -> bool:
    """Whether it is one of lmms-eval's."""
    fields = line if isinstance(line, dict) and "prediction" not in line else {}
    return "filtered_resps" in fields and type(fields.get("doc_id")) is int


def of_samples(samples: Sequence[tuple[str, Any]], items: Sequence[Item]) -> Lines:
    """lmms-eval keeps a row's number and its target, and no id. A way must fit every line."""
    misfits = []
    for way in _ways_to_ids(items):
        ids = [way(sample) for _, sample in samples]
        if None not in ids:
            return [(w, _line(i, _reply_of(s))) for (w, s), i in zip(samples, ids, strict=True)]
        misfits.append(ids.index(None))
    cause = Message(
        "This line’s “target” is neither an id nor the answer of the question at its “doc_id”. "
        "Run lmms-eval on this benchmark’s rows in their order, or with “doc_to_target: id”."
    )
    raise InputError(Problem(samples[max(misfits)][0], cause))


def _ways_to_ids(items: Sequence[Item]) -> Iterator[Callable[[Mapping[str, Any]], str | None]]:
    questions = [question for item in items for question in item.questions]
    by_place, by_id = dict(enumerate(questions)), {q.id: q for q in questions}
    known = {id_: id_ for id_ in (*by_id, *(item.id for item in items))}
    yield lambda sample: _if_its_target(sample, by_place.get(sample["doc_id"]))
    yield lambda sample: _if_its_target(sample, by_id.get(str(sample["doc_id"])))
    yield lambda sample: known.get(str(sample.get("target")))


def _if_its_target(sample: Mapping[str, Any], question: Question | None) -> str | None:
    """A list of right answers is written as Python writes it."""
    target = str(sample.get("target")).strip()
    fits = question and (question.answer.strip() == target or repr(question.answer) in target)
    return question.id if question and fits else None


def _reply_of(sample: Mapping[str, Any]) -> object:
    reply = sample["filtered_resps"]
    while isinstance(reply, list) and reply:
        reply = reply[0]
    return reply


def _is_advspots(result: object) -> bool:
    return isinstance(result, dict) and "pred" in result


def _keys(columns: Iterable[str]) -> tuple[str, str]:
    """Of the id and the reply. `answer` is never read: there these tools repeat the gold.

    A release's TSV has `wording`, and its ids under `id`. In any other, `id` is the author's own.
    """
    names = set(columns)
    has_ids = "id" in names and ("wording" in names or "index" not in names)
    reply = "pred" if "pred" in names and "prediction" not in names else "prediction"
    return "id" if has_ids else "index", reply


def _line(id_: object, reply: object) -> dict[str, object]:
    failed = isinstance(reply, str) and reply.startswith(_VLMEVALKITS_FAILURE)
    return {"id": id_, "prediction": None if failed else reply}
