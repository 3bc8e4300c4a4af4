import pytest

from twinread.errors import InputError
from twinread.formats.predictions import Prediction, read_predictions


@pytest.fixture
def read(tmp_path):
    def read(*lines):
        (tmp_path / "p.jsonl").write_text("\r\n".join(lines), "utf-8-sig")
        return read_predictions(tmp_path / "p.jsonl")

    return read


def test_lines_as_scripts_write_them(read):
    assert read(
        '{"id": "a", "answer": {"pairs": []}, "latency": 0.4}',
        "",
        '{"ID": 7, "Prediction": "[]"}',
        '{"id": "c", "prediction": [["处", "醋"]]}',
        '{"id": "d", "prediction": null}',
    ) == [
        Prediction("a", {"pairs": []}, None, "p.jsonl, line 1"),
        Prediction("7", None, "[]", "p.jsonl, line 3"),
        Prediction("c", None, '[["处", "醋"]]', "p.jsonl, line 4"),
        Prediction("d", None, None, "p.jsonl, line 5"),
    ]


def test_every_bad_line_is_named(read):
    with pytest.raises(InputError) as raised:
        read("id,answer", '{"id": "a", "reply": "[]"}', '{"id": true, "answer": []}', "[]")

    assert [(p.where[-1], p.cause[:9]) for p in raised.value.problems] == [
        ("1", "This is n"),
        ("2", "Each line"),
        ("3", "An id is "),
        ("4", "Each line"),
    ]
