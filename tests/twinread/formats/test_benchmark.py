import json
import zipfile

import pytest

from twinread.errors import InputError
from twinread.formats import benchmark
from twinread.formats.benchmark import Benchmark, read_benchmark

ITEM = {"id": "a", "width": 8, "height": 6, "answer": {"regions": []}}
MINIMAL = {"format": "twinread/1", "kind": "regions", "items": [ITEM]}


def zipped(path, *names):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, json.dumps(MINIMAL))
    return path


def test_a_folder_a_zip_and_the_file_alone_read_alike(tmp_path):
    (tmp_path / "benchmark.json").write_text(json.dumps(MINIMAL, indent=1), "utf-8-sig")
    paths = [
        tmp_path,
        tmp_path / "benchmark.json",
        zipped(tmp_path / "download", "benchmark.json"),
        zipped(tmp_path / "again.zip", "v1/benchmark.json", "__MACOSX/v1/._benchmark.json"),
    ]

    assert [read_benchmark(path) for path in paths] == [Benchmark.read(MINIMAL)] * 4


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": "twinread/2"}, "“format” is “twinread/1”"),
        ({"kind": "boxes"}, "“boxes” is not a kind"),
        ({"items": []}, "no items"),
        ({"items": [ITEM, 7]}, r"items\[1\]: An item is an object"),
        ({"items": [ITEM, ITEM]}, "“a” is there more than once"),
        ({"items": [ITEM | {"width": None}]}, "“width” and “height”"),
        ({"items": [ITEM | {"height": 0}]}, r"items\[0\], height"),
        ({"items": [ITEM | {"answer": {"pairs": []}}]}, r"items\[0\], regions"),
        ({"items": [ITEM | {"language": "?"}]}, "not a language tag"),
        ({"items": [ITEM | {"questions": [{"id": "q", "answer": "A"}]}]}, r"questions\[0\].box"),
    ],
)
def test_an_error_names_its_location(change, cause):
    with pytest.raises(InputError, match=cause):
        Benchmark.read(MINIMAL | change)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "b.json, line 1: This is not JSON"),
        ("{}".encode("utf-16"), "not UTF-8"),
        (b"PK\x03\x04 cut short", "not a zip, or it is cut short"),
        (b"[" * 100_000, "nested too deeply"),
    ],
    ids=["empty", "utf-16", "damaged", "deep"],
)
def test_a_file_that_is_something_else(tmp_path, content, cause):
    (tmp_path / "b.json").write_bytes(content)

    with pytest.raises(InputError, match=cause):
        read_benchmark(tmp_path / "b.json")


def test_a_folder_or_zip_without_a_benchmark(tmp_path):
    with pytest.raises(InputError, match=r"benchmark\.json: The file cannot be read"):
        read_benchmark(tmp_path)
    with pytest.raises(InputError, match="exactly one"):
        read_benchmark(zipped(tmp_path / "r.zip", "other.json"))


def test_the_limit_is_on_the_unpacked_size(tmp_path, monkeypatch):
    monkeypatch.setattr(benchmark, "MAX_BYTES", 10)

    with pytest.raises(InputError, match="larger than"):
        read_benchmark(zipped(tmp_path / "r.zip", "benchmark.json"))
