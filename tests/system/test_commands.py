from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.factories import picture


def test_commands_started_together_create_the_data_folder_once(twinread):
    with ThreadPoolExecutor() as pool:
        lines = list(pool.map(lambda name: twinread("user", "add", name), ["a1", "a2", "a3"]))

    assert [line.split("\t")[0] for line in lines] == ["a1", "a2", "a3"]
    assert all("/invitations/" in line for line in lines)


@pytest.mark.usefixtures("migrated")
def test_a_lead_sets_a_project_up(twinread, tmp_path):
    (tmp_path / "labels.csv").write_text("category,label\nlight,neon\npaint,chalk\n")
    (tmp_path / "guide.md").write_text("Look closely.")
    twinread("project", "create", "signs", "--kind", "labels", "--taxonomy", "labels.csv")
    twinread("project", "set", "signs", "--name", "Shop signs", "--guidelines", "guide.md")
    twinread("user", "add", "a1", "a2")

    twinread("member", "add", "signs", "a1", "a2", "--role", "annotator", "--language", "zh-CN")
    twinread("member", "add", "signs", "A1", "--role", "lead")

    assert twinread("member", "list", "signs") == "a1\tannotator,lead\tzh\na2\tannotator\tzh\n"
    assert twinread("project", "list") == "signs\tlabels\tShop signs\n"
    assert len(twinread("user", "token", "a1").split()) == 1


@pytest.mark.usefixtures("migrated")
def test_bad_input_is_named_without_a_traceback(twinread, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    (photos / "good.png").write_bytes(picture())
    (photos / "bad.jpg").write_bytes(b"not a picture")
    twinread("project", "create", "signs", "--kind", "regions", "--screen")

    assert "already" in twinread.refuses("project", "create", "signs", "--kind", "regions")
    assert "“nope”" in twinread.refuses("agreement", "nope")
    assert "“nobody”" in twinread.refuses("member", "add", "signs", "nobody", "--role", "lead")
    assert "bad.jpg" in twinread.refuses("import", "images", "signs", photos, "--batch", "A")
    assert "No image has gold" in twinread.refuses("release", "signs", "1.0.0")
    assert "no selection “A”" in twinread.refuses("release", "signs", "1", "--selection", "A")


def test_agreement_of_a_file_needs_no_data_folder(twinread, tmp_path):
    (tmp_path / "answers.csv").write_text("image,annotator,label\n1,a,x\n1,b,x\n2,a,y\n2,b,y\n")

    assert "Agreed: 2" in twinread("agreement", "--file", "answers.csv")
    assert not (tmp_path / "data").exists()
