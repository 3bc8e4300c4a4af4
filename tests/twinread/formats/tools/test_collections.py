import json
import zipfile

import pytest
from openpyxl import Workbook

from tests.support.theirs import sample
from tests.support.tools import box, coco, cvat, task, write, zipped
from twinread.formats import _json_files
from twinread.formats.answers import _cvat, _files

XML = cvat({"1.png": [box()]})
GT = "1,1,9,1,9,9,1,9,A"
COCO = json.dumps(coco({"1.png": []}))
LINE = json.dumps({"image": "1.png", "annotator": "ana", "answer": {"labels": []}})


def names(result):
    return [annotator for _, annotator in result.who]


@pytest.mark.parametrize(
    "files",
    [
        {"ana.xml": XML, "李雷.json": COCO},
        {"ana/annotations.xml": XML, "李雷/annotations/instances_default.json": COCO},
        {"ana/gt_1.txt": GT, "李雷/gt/gt_1.txt": GT},
    ],
)
def test_annotators_are_named_after_their_files_or_folders(read, tmp_path, files):
    junk = {"__MACOSX/._ana.xml": "\0", "manifest.csv": "image", "notes.json": "{}", "1.png": ""}
    paths = [write(tmp_path / "team" / name, content) for name, content in (files | junk).items()]

    for sources in paths[:2], [tmp_path / "team"], [zipped(tmp_path / "team.zip", files | junk)]:
        assert names(read(*sources)) == ["ana", "李雷"]
    assert "skipped: “team/notes.json”" in read(tmp_path / "team").notes


def test_a_zip_may_hold_a_zip_for_each_annotator_but_no_deeper(read, refusal, tmp_path):
    ana = zipped(tmp_path / "ana.zip", {"annotations.xml": XML}).read_bytes()
    ben = zipped(tmp_path / "ben.zip", {"gt_1.txt": GT}).read_bytes()
    team = zipped(tmp_path / "team.zip", {"ana.zip": ana, "ben.zip": ben})

    assert names(read(team)) == ["ana", "ben"]
    assert refusal(zipped(tmp_path / "all.zip", {"team.zip": team.read_bytes()})) == (
        "all.zip/team.zip/ana.zip: The zips are nested too deeply."
    )


def test_annotators_can_be_named_and_renamed(read, refusal, tmp_path):
    a, b = write(tmp_path / "a.xml", XML), write(tmp_path / "b.json", [task("1.png", (1, []))])
    table = write(tmp_path / "c.csv", "image,label\n1.png,tiny")
    team = write(tmp_path / "team.json", [task("1.png", (1, []), (2, []))])

    assert names(read(a, b, annotators=["ana", "ben"])) == ["ana", "ben"]
    assert names(read(table, annotators=["ana"])) == ["ana"]
    assert names(read(team, renames={"Label-Studio-2": "ben"})) == ["label-studio-1", "ben"]
    assert names(read(table)) == ["c"]
    assert "several annotators" in refusal(team, annotators=["ana"])
    assert "one for each" in refusal(a, b, team, annotators=["ana", "ben"])
    assert "No annotator is named “2”" in refusal(team, renames={"2": "ben"})


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.json", f"{LINE}\n{LINE}"), ("a.txt", f"\n{LINE}\n{LINE}"), ("a.json", f"[{LINE},{LINE}]")],
)
def test_twinreads_own_answers_are_read_under_any_suffix(read, tmp_path, name, content):
    assert names(read(write(tmp_path / name, content))) == ["ana", "ana"]


def test_problems_of_every_file_are_listed_under_their_paths(refusal, tmp_path):
    files = {"a/t.csv": "image,annotator,label\n,x,y", "b/t.csv": "image", "c.json": "[" * 10**5}

    result = refusal(zipped(tmp_path / "z.zip", files), tmp_path / "absent.xml").splitlines()

    assert [line.partition(": ")[0] for line in result] == [
        "z.zip/a/t.csv, row 2",
        "z.zip/b/t.csv",
        "z.zip/c.json",
        "absent.xml",
    ]


def test_a_zips_paths_write_nothing_outside_its_scratch_folder(read, tmp_path, monkeypatch):
    (scratch := tmp_path / "a/scratch").mkdir(parents=True)
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    path = zipped(tmp_path / "z.zip", {"../../../ana.xml": XML, f"{tmp_path}/ben.xml": XML})

    assert names(read(path)) == ["ana", "ben"]
    assert set(tmp_path.rglob("*")) == {path, scratch, scratch.parent}


def test_a_link_out_of_a_folder_is_refused(refusal, tmp_path):
    write(tmp_path / "team/ana.xml", XML)
    (tmp_path / "team/ben.xml").symlink_to(write(tmp_path / "other.xml", XML))

    assert refusal(tmp_path / "team") == "team/ben.xml: The path leads outside the imported folder."


def test_a_damaged_or_oddly_packed_zip_is_refused(refusal, tmp_path):
    assert "damaged" in refusal(write(tmp_path / "a.zip", "PK"))
    assert "Deflate" in refusal(zipped(tmp_path / "b.zip", {"a.xml": XML}, zipfile.ZIP_BZIP2))
    assert "holds no answers" in refusal(zipped(tmp_path / "c.zip", {"1.png": ""}))


def test_gold_that_must_be_unpacked_first_is_named(refusal, tmp_path):
    path = zipped(tmp_path / "z.zip", {"advspot.json": json.dumps([sample()]), "a.png": ""})

    assert refusal(path).startswith("z.zip/advspot.json: This is finished gold. Import it by")


def test_what_is_too_large_is_refused(refusal, tmp_path, monkeypatch):
    monkeypatch.setattr(_files, "MAX_BYTES", 10**6)
    monkeypatch.setattr(_cvat, "MAX_PART_BYTES", 10**5)
    monkeypatch.setattr(_json_files, "MAX_BYTES", 10**6)
    monkeypatch.setattr(_json_files, "MAX_CONTAINERS", 100)
    half = zipped(tmp_path / "half.zip", {"a.xml": XML + " " * 600_000}).read_bytes()

    assert "unpacks at most 1 MB" in refusal(
        zipped(tmp_path / "z.zip", {"a.zip": half, "b.zip": half})
    )
    assert "larger than 1 MB" in refusal(write(tmp_path / "a.json", " " * (10**6 + 1)))
    assert "One element" in refusal(write(tmp_path / "a.xml", '<annotations><a b="' + "x" * 10**5))
    assert "more than 100 lists" in refusal(write(tmp_path / "b.json", [[]] * 100))


def test_reading_stops_after_too_many_problems(refusal, tmp_path):
    assert refusal(write(tmp_path / "gt_1.txt", "x\n" * 5000)).endswith("… and 950 more")


def test_a_workbooks_number_keeps_the_zeros_that_it_is_shown_with(read, tmp_path):
    workbook = Workbook()
    for row in ("image", "annotator", "label"), (7, "nan", 7):
        workbook.active.append(row)
    workbook.active["A2"].number_format = "000"
    workbook.save(tmp_path / "a.xlsx")

    result = read(tmp_path / "a.xlsx")

    assert (result.who, result.parts) == ([("007", "nan")], ["7"])
