"""Other tools' benchmarks and predictions, in the shapes that their code writes."""

import json

import pytest
from openpyxl import Workbook

from tests.support.theirs import sample, write_json, write_tsv
from twinread.errors import InputError
from twinread.formats import _json_files
from twinread.scoring import Prediction, read_benchmark, read_predictions, score

RIGHT, WRONG = 'It says "open": [100, 200, 555, 400]', "007"
REPLIES = [("s1", RIGHT), ("s2", WRONG), ("s3", None)]
FAILED = "Failed to obtain answer via API. "
ROWS = [
    ("index", "id", "wording", "answer", "prediction"),
    (0, "s1", "Which?", "OPEN", RIGHT),
    (1, "s2", "Which?", "EXIT", WRONG),
    (2, "s3", "Which?", "SALE", FAILED),
]


@pytest.fixture
def benchmark(tmp_path):
    samples = [sample(), sample("s2", "b.png", "EXIT"), sample("s3", "b.png", "['SALE', '促销']")]
    return read_benchmark(write_json(tmp_path / "advspot.json", samples))


def replies(path, items=()):
    predictions = read_predictions(path, items)
    assert {prediction.answer for prediction in predictions} == {None}
    return [(prediction.id, prediction.reply) for prediction in predictions]


def samples_file(path, *lines):
    keys = ("doc_id", "target", "filtered_resps")
    path.write_text("\n".join(json.dumps(dict(zip(keys, line, strict=True))) for line in lines))
    return path


def test_advspots_json_is_a_benchmark(benchmark):
    report = score(benchmark, [Prediction("s1", reply=RIGHT), Prediction("s3", reply="促销")])

    assert (report["accuracy"], report["mean_iou"]) == pytest.approx((2 / 3, 1 / 3))
    assert report["published"] == pytest.approx({"accuracy": 2 / 3, "mean_iou": 1 / 3})
    assert (len(benchmark.items), report["by_label"]["mirrored"]["n"]) == (2, 3)


def test_a_question_without_a_box_has_no_part_in_mean_iou(tmp_path):
    samples = [sample(), sample("s2", bbox=[])]
    benchmark = read_benchmark(write_json(tmp_path / "a.json", samples))

    report = score(
        benchmark, [Prediction("s1", reply=RIGHT), Prediction("s2", reply="OPEN [0, 0, 1000, 900]")]
    )

    assert (report["accuracy"], report["mean_iou"], report["published"]["mean_iou"]) == (1, 1, 0.5)
    assert report["intervals"]["mean_iou"]["n"] == 1
    assert "which mean IoU leaves out: 1." in report["warnings"][-1]


def test_a_benchmark_with_a_bad_row_is_not_scored(tmp_path):
    with pytest.raises(InputError, match=r"a\.json, sample 2: Gold needs"):
        read_benchmark(write_json(tmp_path / "a.json", [sample(), sample("s2", answer="")]))


def test_advspots_predictions(tmp_path):
    results = {"s1": {"pred": RIGHT}, "s2": {"pred": WRONG}, "s3": {"pred": "", "error": "OOM"}}
    (tmp_path / "m#advspot.csv").write_text("id,image,pred,label\r\ns2,b.png,007,EXIT\r\n")

    assert replies(write_json(tmp_path / "m#advspot.json", results)) == REPLIES
    assert replies(tmp_path / "m#advspot.csv") == [("s2", WRONG)]


def test_vlmevalkits_predictions_in_each_of_its_formats(tmp_path):
    header, *rows = ROWS
    workbook = Workbook()
    for row in ROWS:
        workbook.active.append(row)
    workbook.save(tmp_path / "m.xlsx")
    write_tsv(tmp_path / "m.tsv", rows, header)
    write_json(tmp_path / "m.json", [dict(zip(header, row, strict=True)) for row in rows])

    assert [replies(tmp_path / f"m.{end}") for end in ("xlsx", "tsv", "json")] == [REPLIES] * 3


def test_in_another_authors_tsv_the_index_is_the_id(tmp_path):
    path = write_tsv(tmp_path / "m.tsv", [(4, "theirs", "OPEN")], ("index", "id", "prediction"))

    assert replies(path) == [("4", "OPEN")]


@pytest.mark.parametrize("targets", [("EXIT", "OPEN", "['SALE', '促销']"), ("s2", "s1", "s3")])
def test_lmms_eval_samples_are_matched_by_their_target(benchmark, tmp_path, targets):
    lines = zip((1, 0, 2), targets, (WRONG, [RIGHT], [["x"]]), strict=True)

    result = replies(samples_file(tmp_path / "samples.jsonl", *lines), benchmark.items)

    assert result == [("s2", WRONG), ("s1", RIGHT), ("s3", "x")]


def test_samples_of_another_benchmark_or_order_are_refused(benchmark, tmp_path):
    path = samples_file(tmp_path / "samples.jsonl", (0, "OPEN", "a"), (1, "SALE", "b"))

    with pytest.raises(InputError, match=r"samples\.jsonl, line 2: This line’s “target”"):
        read_predictions(path, benchmark.items)


@pytest.mark.parametrize("count", [0, 2])
def test_json_lines_named_json_may_be_empty_or_of_any_size(tmp_path, monkeypatch, count):
    monkeypatch.setattr(_json_files, "MAX_BYTES", 10)
    lines = [json.dumps({"id": n, "prediction": "OPEN"}) for n in range(count)]
    (path := tmp_path / "replies.json").write_text("\n".join(lines))

    assert len(read_predictions(path)) == count


def test_json_that_would_fill_the_memory_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(_json_files, "MAX_CONTAINERS", 100)

    with pytest.raises(InputError, match=r"^a\.json: The JSON holds more than 100 lists"):
        read_benchmark(write_json(tmp_path / "a.json", [sample()] * 100))


def test_an_error_after_empty_lines_has_the_right_line_number(tmp_path):
    (path := tmp_path / "a.json").write_text("\n\n[\n?]")

    with pytest.raises(InputError, match=r"^a\.json, line 4: "):
        read_predictions(path)


def test_a_table_that_is_no_benchmark_is_not_taken_for_json(tmp_path):
    (path := tmp_path / "a.tsv").write_text("question\tanswer\n")

    with pytest.raises(InputError, match="not a release, AdvSpot’s JSON or a TSV"):
        read_benchmark(path)
