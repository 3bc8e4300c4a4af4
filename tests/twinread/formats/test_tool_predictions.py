"""Long replies in VLMEvalKit's files, and Inspect's logs, in the shapes that the tools write."""

import csv
import json
import sys
from random import Random

import pytest
from openpyxl import Workbook

from twinread.errors import InputError
from twinread.formats import _inspect_logs
from twinread.formats.predictions import read_predictions

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile


def replies(path):
    return [(prediction.id, prediction.reply) for prediction in read_predictions(path)]


@pytest.mark.parametrize("ending", ["x", " "])
def test_a_reply_that_filled_an_xlsx_cell_is_refused(ending, tmp_path):
    workbook = Workbook()
    for row in [("index", "prediction"), (0, "x" * 32_766), (1, "x" * 32_766 + ending)]:
        workbook.active.append(row)
    workbook.save(path := tmp_path / "model_signs.xlsx")

    with pytest.raises(InputError, match="PRED_FORMAT=tsv") as caught:
        read_predictions(path)

    assert [problem.where for problem in caught.value.problems] == ["model_signs.xlsx, row 3"]


def test_a_tsv_holds_long_replies_and_images(tmp_path):
    reply = "Let me think.\n" * 20_000 + "OPEN"
    with (path := tmp_path / "model_signs.tsv").open("w", newline="") as file:
        rows = [("index", "image", "prediction"), (0, "QUJD" * 200_000, reply)]
        csv.writer(file, "excel-tab", quoting=csv.QUOTE_ALL).writerows(rows)

    assert replies(path) == [("0", reply)]


def sample(id_, completion, stop_reason="stop", epoch=1):
    content = [{"type": "reasoning", "reasoning": "EXIT?"}, {"type": "text", "text": completion}]
    choice = {"message": {"role": "assistant", "content": content}, "stop_reason": stop_reason}
    output = {"model": "vlm", "choices": [choice], "completion": completion}
    return {"id": id_, "epoch": epoch, "target": "GOLD", "output": output}


SAMPLES = [
    sample("a", "营业中"),
    sample("a", "EXIT", epoch=2),
    sample(7, ""),
    sample("blocked", "Filtered by Azure OpenAI's policy.", "content_filter"),
    sample("long", "The maximum context length is 8192 tokens.", "model_length"),
    sample("thinking", "", "max_tokens"),
    sample("failed", "")
    | {"output": {"choices": [], "completion": ""}, "error": {"message": "500"}},
]
REPLIES = [("a", "营业中"), ("7", "")]
REPLIES += [(id_, None) for id_ in ("blocked", "long", "thinking", "failed")]
HEADER = {"version": 2, "status": "success", "eval": {"task": "signs"}}


def write_log(path, samples, compression=zipfile.ZIP_ZSTANDARD):
    if path.suffix == ".json":
        path.write_text(json.dumps(HEADER | {"samples": samples}, indent=2))
        return path
    with zipfile.ZipFile(path, "w", compression) as log:
        log.writestr("header.json", json.dumps(HEADER))
        for each in samples:
            log.writestr(f"samples/{each['id']}_epoch_{each['epoch']}.json", json.dumps(each))
    return path


@pytest.mark.parametrize(
    ("name", "compression"),
    [("log.json", None), ("log.eval", zipfile.ZIP_ZSTANDARD), ("log.EVAL", zipfile.ZIP_DEFLATED)],
)
def test_an_inspect_log_gives_replies_and_never_an_error_message(name, compression, tmp_path):
    assert replies(write_log(tmp_path / name, SAMPLES, compression)) == REPLIES


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_retried_sample_replaces_the_earlier_one(tmp_path):
    path = write_log(tmp_path / "log.eval", [sample("a", "", "unknown"), sample("a", "OPEN")])

    assert replies(path) == [("a", "OPEN")]


@pytest.mark.parametrize("name", ["log.json", "log.eval"])
def test_a_log_without_samples_says_why(name, tmp_path):
    with pytest.raises(InputError, match="--no-log-samples"):
        read_predictions(write_log(tmp_path / name, []))


@pytest.mark.parametrize("limit", ["MAX_SAMPLE_BYTES", "MAX_BYTES"])
def test_a_log_that_unpacks_to_too_much_is_refused(limit, tmp_path, monkeypatch):
    monkeypatch.setattr(_inspect_logs, limit, 10**6)

    with pytest.raises(InputError, match="too much data"):
        read_predictions(write_log(tmp_path / "log.eval", [sample("a", "x" * 10**6)]))


def test_a_damaged_log_is_refused_or_gives_only_true_replies(tmp_path):
    content, random = write_log(path := tmp_path / "log.eval", SAMPLES).read_bytes(), Random(0)
    refused = 0

    for _ in range(200):
        damaged = bytearray(content)
        damaged[random.randrange(len(content))] ^= 1 << random.randrange(8)
        path.write_bytes(damaged)
        try:
            assert set(replies(path)) <= set(REPLIES)
        except InputError:
            refused += 1

    assert refused > 50
