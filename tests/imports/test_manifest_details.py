"""AVIF, zips with names in a legacy encoding, and a manifest's split and metadata."""

import json
from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import ExifTags
from PIL import Image as Picture

from annotation import jobs
from annotation.models import Job
from imports.images import import_path
from tests.support.factories import make_project, member, picture, signed_in
from tests.support.tools import legacy_zip
from twinread.errors import InputError
from twinread.images import prepare


@pytest.fixture
def project():
    return make_project()


def run(project, path, **options):
    return jobs.report_of(jobs.run(import_path(project, path, **options).pk))


def details(project):
    return list(project.items.order_by("pk").values_list("name", "split", "metadata"))


@pytest.mark.parametrize("brand", [b"avif", b"mif1"])
def test_an_avif_is_stored_upright(brand):
    image, exif, file = Picture.new("RGB", (40, 20), "white"), Picture.Exif(), BytesIO()
    image.paste("black", (0, 0, 20, 20))
    exif[ExifTags.Base.Orientation] = 6
    image.save(file, "AVIF", exif=exif, quality=100)

    prepared = prepare(file.getvalue().replace(b"ftypavif", b"ftyp" + brand))

    stored = Picture.open(BytesIO(prepared.content)).convert("L")
    assert stored.size == (20, 40)
    assert stored.getpixel((10, 5)) < 20 < 235 < stored.getpixel((10, 35))


def test_legacy_names_are_refused_until_their_encoding_is_named(project, tmp_path):
    # The second byte of 淺 is a backslash, which must not split the name.
    files = {"店招/淺色.png": picture((40, 30)), "manifest.csv": "image,split\n店招/淺色.png,dev"}
    path = legacy_zip(tmp_path / "signs.zip", files, "gbk")

    [problem] = run(project, path).problems
    assert problem.where == "signs.zip"
    assert "--encoding: gbk" in problem.cause
    assert not details(project)

    assert not run(project, path, encoding="GBK").problems
    assert details(project) == [("店招/淺色.png", "dev", {})]


def test_the_upload_page_takes_an_encoding(project, tmp_path):
    path = legacy_zip(tmp_path / "signs.zip", {"面馆.png": picture((40, 30))}, "gbk")
    form = {"images": "", "encoding": "gbk"}
    form["files"] = [SimpleUploadedFile("signs.zip", path.read_bytes())]

    signed_in(member(project, "lena", "lead").user).post(f"/projects/{project.slug}/setup", form)
    jobs.run(Job.objects.get().pk)

    assert details(project) == [("面馆.png", "", {})]


@pytest.mark.parametrize("name", ["klingon", "base64", "a\0"])
def test_an_unknown_encoding_is_refused_before_the_job(project, tmp_path, name):
    with pytest.raises(InputError, match="is not an encoding"):
        import_path(project, tmp_path, encoding=name)


def test_a_manifest_gives_a_split_and_metadata_and_a_later_one_corrects_them(project, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.png").write_bytes(picture((40, 30)))
    table, lines = tmp_path / "list.csv", tmp_path / "list.jsonl"
    table.write_text("Image,Split,Shop no.,城市,,城市\na.png, Test,007,上海,x,沪\nb.png", "gbk")
    lines.write_text(json.dumps({"image": "a.png", "split": "dev", "城市": None, "lux": [1.5]}))
    first = {"Shop no.": "007", "城市": "上海", "城市 (6)": "沪"}

    summary = run(project, table, encoding="gbk").summary
    assert "metadata, which releases repeat: “Shop no.”, “城市”" in summary
    assert details(project) == [("a.png", "test", first), ("b.png", "", {})]

    run(project, lines)
    assert details(project)[0] == ("a.png", "dev", first | {"lux": [1.5]})


@pytest.mark.parametrize("cells", ['"lux": NaN', '"a": "\\u0000"', f'"split": "{"x" * 51}"'])
def test_a_detail_that_cannot_be_stored_refuses_its_row(project, tmp_path, cells):
    (tmp_path / "a.png").write_bytes(picture((40, 30)))
    (tmp_path / "list.jsonl").write_text(f'{{"image": "a.png", {cells}}}')

    [problem] = run(project, tmp_path / "list.jsonl").problems

    assert problem.where == "list.jsonl, line 1"
    assert not details(project)
