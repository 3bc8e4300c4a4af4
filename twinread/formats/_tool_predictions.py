"""Converting the output of VLMEvalKit, Inspect, lmms-eval and AdvSpot's script to predictions."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from twinread.errors import InputError, Message, Problem
from twinread.formats import _inspect_logs
from twinread.formats._workbooks import MAX_CELL_LENGTH
from twinread.formats.tables import find_columns, read_table
from twinread.kinds.parsing import get_field
from twinread.kinds.scorers import Item, Question

Lines = Iterable[tuple[str, object]]
"""Each line's location for a `Problem`, and its value."""

_COLUMNS = ("id", "index", "prediction", "pred", "wording")
_VLMEVALKIT_FAILURE = "Failed to obtain answer"


def from_table(path: Path) -> Lines:
    """Read VLMEvalKit's xlsx or TSV, or the CSV of AdvSpot's script."""
    try:
        id_, reply = _choose_columns(find_columns(path, (), _COLUMNS))
    except InputError:  # `read_table` raises it again, and names the required columns.
        id_, reply = _choose_columns(())
    is_workbook, cut = path.suffix.lower() == ".xlsx", []
    for number, row in read_table(path, (id_, reply)):
        where = f"{path.name}, row {number}"
        if is_workbook and len(row[reply]) >= MAX_CELL_LENGTH:
            cause = Message(
                "This reply was cut at 32,767 characters, the most that an xlsx cell holds. Run "
                "VLMEvalKit with PRED_FORMAT=tsv, or delete the row to count it as missing."
            )
            cut.append(Problem(where, cause))
        yield where, _line(row[id_], row[reply])
    if cut:
        raise InputError(*cut)


def from_inspect_log(path: Path) -> Lines:
    return ((where, _line(id_, reply)) for where, id_, reply in _inspect_logs.read_eval_log(path))


def from_document(where: str, value: object) -> Lines:
    """Read VLMEvalKit's rows, Inspect's log or AdvSpot's replies. Yield other values unchanged."""
    if isinstance(value, list) and any(get_field(row, "prediction") is not None for row in value):
        for number, row in enumerate(value, 1):
            id_, reply = _choose_columns(row if isinstance(row, dict) else ())
            yield f"{where}, row {number}", _line(get_field(row, id_), get_field(row, reply))
    elif _inspect_logs.is_json_log(value):
        for location, sample_id, text in _inspect_logs.read_json_log(where, value):
            yield location, _line(sample_id, text)
    elif isinstance(value, dict) and value and all(_is_advspot_result(v) for v in value.values()):
        for id_, result in value.items():
            yield where, _line(id_, None if result.get("error") else result["pred"])
    else:
        yield where, value


def is_lmms_sample(line: object) -> bool:
    fields = line if isinstance(line, dict) and "prediction" not in line else {}
    return "filtered_resps" in fields and type(fields.get("doc_id")) is int


def from_lmms_samples(samples: Sequence[tuple[str, Any]], items: Sequence[Item]) -> Lines:
    """Read lmms-eval's samples, which have no id. One way of finding ids must work for them all."""
    first_failures = []
    for find_id in _id_finders(items):
        ids = [find_id(sample) for _, sample in samples]
        if None not in ids:
            return [(w, _line(i, _get_reply(s))) for (w, s), i in zip(samples, ids, strict=True)]
        first_failures.append(ids.index(None))
    cause = Message(
        "This line’s “target” is neither an id nor the answer of the question at its “doc_id”. "
        "Run lmms-eval on this benchmark’s rows in their order, or with “doc_to_target: id”."
    )
    raise InputError(Problem(samples[max(first_failures)][0], cause))


def _id_finders(items: Sequence[Item]) -> Iterator[Callable[[Mapping[str, Any]], str | None]]:
    questions = [question for item in items for question in item.questions]
    by_position, by_id = dict(enumerate(questions)), {q.id: q for q in questions}
    known = {id_: id_ for id_ in (*by_id, *(item.id for item in items))}
    yield lambda sample: _id_if_target_matches(sample, by_position.get(sample["doc_id"]))
    yield lambda sample: _id_if_target_matches(sample, by_id.get(str(sample["doc_id"])))
    yield lambda sample: known.get(str(sample.get("target")))


def _id_if_target_matches(sample: Mapping[str, Any], question: Question | None) -> str | None:
    """Return the question's id if the sample's target is its answer, alone or in a Python list."""
    target = str(sample.get("target")).strip()
    matches = question and (question.answer.strip() == target or repr(question.answer) in target)
    return question.id if question and matches else None


def _get_reply(sample: Mapping[str, Any]) -> object:
    reply = sample["filtered_resps"]
    while isinstance(reply, list) and reply:
        reply = reply[0]
    return reply


def _is_advspot_result(result: object) -> bool:
    return isinstance(result, dict) and "pred" in result


def _choose_columns(columns: Iterable[str]) -> tuple[str, str]:
    """Return the columns of the id and the reply. `answer` is never read: it repeats the gold.

    A TSV exported from a release has `wording`, and its ids are under `id`. In any other table,
    `id` is the author's own.
    """
    names = set(columns)
    has_ids = "id" in names and ("wording" in names or "index" not in names)
    reply = "pred" if "pred" in names and "prediction" not in names else "prediction"
    return "id" if has_ids else "index", reply


def _line(id_: object, reply: object) -> dict[str, object]:
    failed = isinstance(reply, str) and reply.startswith(_VLMEVALKIT_FAILURE)
    return {"id": id_, "prediction": None if failed else reply}
