import pytest

from twinread.errors import InputError
from twinread.formats.lines import MAX_LINE_LENGTH, MAX_PROBLEMS, read_json_lines


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "data.jsonl"
        path.write_bytes(content)
        return list(read_json_lines(path))

    return read


def test_a_byte_order_mark_line_ends_and_blank_lines_change_only_the_numbers(read):
    assert read(b'\xef\xbb\xbf{"a": 1}\r\n\r\n  \n[2]\r3') == [(1, {"a": 1}), (4, [2]), (5, 3)]


def test_a_line_separator_inside_a_string_does_not_end_the_line(read):
    assert read('"a\u2028b"\n'.encode()) == [(1, "a\u2028b")]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"a": }', "not JSON"),
        (b"[" * 100_000, "nested too deeply"),
        (b"1" * 10_000, "too many digits"),
        (b" " * MAX_LINE_LENGTH + b"1", "longer than"),
        ('"醋"'.encode("gbk"), "not UTF-8"),
        ("1".encode("utf-16-le"), "not UTF-8"),
    ],
    ids=["syntax", "depth", "digits", "length", "gbk", "utf-16"],
)
def test_a_bad_line_is_named_with_its_cause(read, line, cause):
    with pytest.raises(InputError, match=f"^data.jsonl, line 2: .*{cause}"):
        read(b"1\n" + line + b"\n3\n")


def test_indented_json_is_reported_once(read):
    with pytest.raises(InputError, match="line 1: This is JSON spread over") as raised:
        read(b'[\n  {\n    "a": 1\n  }\n]\n')

    assert len(raised.value.problems) == 1


def test_every_bad_line_is_reported_up_to_a_limit(read):
    with pytest.raises(InputError) as raised:
        read(b"oops\n" * (MAX_PROBLEMS + 5))

    assert len(raised.value.problems) == MAX_PROBLEMS


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"^gone\.jsonl: .*No such file"):
        list(read_json_lines(tmp_path / "gone.jsonl"))
