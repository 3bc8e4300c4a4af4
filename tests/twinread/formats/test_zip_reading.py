"""Every reader of zips applies the same rules."""

import zipfile

import pytest

from tests.support.tools import zipped
from twinread.errors import InputError
from twinread.formats import _zip_reading
from twinread.formats.answers import read_answers
from twinread.images import open_source
from twinread.scoring import read_benchmark, read_predictions


def read_images(path):
    with open_source(path) as source:
        return [entry.read() for entry in source.entries]


each_reader = pytest.mark.parametrize(
    ("read", "name"),
    [
        (read_answers, "a.xml"),
        (read_benchmark, "benchmark.json"),
        (read_predictions, "res_1.txt"),
        (read_images, "a.png"),
    ],
)


@each_reader
def test_a_method_that_cannot_be_bounded_is_refused(tmp_path, read, name):
    with pytest.raises(InputError, match="Make the zip with Deflate"):
        read(zipped(tmp_path / "a.zip", {name: "text"}, zipfile.ZIP_BZIP2))


@each_reader
def test_a_wrong_checksum_is_reported(tmp_path, read, name):
    path = zipped(tmp_path / "a.zip", {name: "text"}, zipfile.ZIP_STORED)
    path.write_bytes(path.read_bytes().replace(b"text", b"txet"))

    with pytest.raises(InputError, match="damaged inside the zip"):
        read(path)


@each_reader
def test_a_huge_list_of_files_is_refused(tmp_path, monkeypatch, read, name):
    monkeypatch.setattr(_zip_reading, "MAX_LISTING_BYTES", 1000)
    files = {f"{number}/{name}": "" for number in range(50)}

    with pytest.raises(InputError, match=r"^a\.zip: The zip’s list of files is larger"):
        read(zipped(tmp_path / "a.zip", files))


def test_a_name_that_macos_wrote_without_the_utf_8_flag_is_decoded(tmp_path):
    path = zipped(tmp_path / "a.zip", {"res_xxxxxx.txt": ""})
    path.write_bytes(path.read_bytes().replace(b"xxxxxx", "招牌".encode()))

    assert [prediction.id for prediction in read_predictions(path)] == ["招牌"]
