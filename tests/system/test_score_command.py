import json

import pytest

BENCHMARK = {
    "format": "twinread/1",
    "kind": "corrections",
    "items": [
        {"id": "a", "answer": {"pairs": [{"wrong": "teh", "correct": "the", "type": "[b]\x1b"}]}},
        {"id": "b", "answer": {"pairs": []}, "language": "zh"},
    ],
}


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "benchmark.json").write_text(json.dumps(BENCHMARK))
    (tmp_path / "p.jsonl").write_text("""{"id": "a", "prediction": "[('teh', 'the')]"}""")


def test_scoring_needs_no_django_and_no_data_folder(twinread, tmp_path):
    twinread.env["PYTHONPROFILEIMPORTTIME"] = "1"

    done = twinread.run("score", ".", "p.jsonl", "--json")

    report = json.loads(done.stdout)
    assert (report["token_correction"]["f1"], report["missing"]) == (1, 1)
    assert "Warning: Missing predictions" in done.stderr
    assert " django" not in done.stderr
    assert not (tmp_path / "data").exists()


def test_the_table_shows_intervals_and_keeps_labels_as_text(twinread):
    lines = [" ".join(line.split()) for line in twinread("score", ".", "p.jsonl").splitlines()]

    assert lines[0] == "Scored: 2. Missing: 1. Unparsed: 0."
    assert "Token correction: Recall 1.000 0.207 to 1.000 1" in lines
    assert r"[b]\x1b 1.000 1.000 1" in lines


def test_an_unknown_id_is_named_with_its_line(twinread, tmp_path):
    (tmp_path / "p.jsonl").write_text('{"id": "z", "answer": {"pairs": []}}')

    assert "p.jsonl, line 1: The id “z” is unknown" in twinread.refuses("score", ".", "p.jsonl")


def test_boxes_in_another_convention_are_refused_until_it_is_named(twinread, tmp_path):
    region = {"box": [1200, 900, 1600, 1050], "text": "TEA"}
    item = {"id": "a", "width": 2000, "height": 1500, "answer": {"regions": [region]}}
    benchmark = BENCHMARK | {"kind": "regions", "items": [item]}
    (tmp_path / "benchmark.json").write_text(json.dumps(benchmark))
    line = {"id": "a", "prediction": [{"text": "TEA", "bbox": [0.6, 0.6, 0.8, 0.7]}]}
    (tmp_path / "p.jsonl").write_text(json.dumps(line))

    assert "--box-convention xy-1." in twinread.refuses("score", ".", "p.jsonl")
    report = json.loads(twinread("score", ".", "p.jsonl", "--box-convention", "xy-1", "--json"))
    assert (report["spotting"]["f1"], report["warnings"]) == (1, [])
