"""Images and manifest rows that an import must not lose."""

import zipfile
from io import BytesIO

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from PIL import Image, ImageDraw, TiffImagePlugin

from annotation import jobs
from imports import images
from tests.support.factories import make_project, member, picture


@pytest.fixture
def lead():
    return member(make_project(), "lena", "lead")


def upload(lead, files):
    sent = [(name, ContentFile(content)) for name, content in files.items()]
    return jobs.report_of(jobs.run(images.import_upload(lead.project, sent, "", lead.user).pk))


def zipped(*names, **files):
    with zipfile.ZipFile(packed := BytesIO(), "w") as archive:
        for name, content in ({name: picture() for name in names} | files).items():
            archive.writestr(name, content)
    return packed.getvalue()


def stored(item):
    with default_storage.open(item.image.path) as file:
        return Image.open(file).convert("L")


def tiff(*shades, previews=()):
    with TiffImagePlugin.AppendingTiffWriter(file := BytesIO(), new=True) as writer:
        for shade in shades:
            page = Image.new("L", (20 + shade, 20), shade)
            page.save(writer, "TIFF", tiffinfo={254: int(shade in previews)})
            writer.newFrame()
    return file.getvalue()


def pages(lead):
    return {item.name: stored(item).getpixel((0, 0)) for item in lead.project.items.all()}


@pytest.mark.parametrize("inks", [["white"], ["black"], ["yellow"], ["white", "black"]], ids=str)
@pytest.mark.parametrize("clear", [(0, 0, 0, 0), (255, 255, 255, 0)], ids=str)
def test_text_of_any_colour_on_transparency_stays_visible(lead, inks, clear):
    image = Image.new("RGBA", (120, 80), clear)
    for line, ink in enumerate(inks):
        ImageDraw.Draw(image).text((5, 40 * line), "OPEN", ink, font_size=30)
    image.save(file := BytesIO(), "PNG")

    upload(lead, {"a.png": file.getvalue()})

    for line in range(len(inks)):
        row = stored(lead.project.items.get()).crop((0, 40 * line, 120, 40 * line + 40))
        darkest, lightest = row.getextrema()
        assert lightest - darkest > 120


def test_each_page_of_a_tiff_is_an_image_but_a_preview_is_not(lead):
    files = {"a.tif": tiff(10, 20, 30, previews=[20]), "manifest.csv": b"image,language\na.tif,fr"}

    assert upload(lead, files).summary.startswith("Added: 2. Already here: 0. Refused: 0.")
    assert pages(lead) == {"a.tif": 10, "a-page2.tif": 30}
    assert set(lead.project.items.values_list("language", flat=True)) == {"fr"}
    assert upload(lead, files).summary.startswith("Added: 0. Already here: 2. Refused: 0.")


def test_importing_a_tiff_again_adds_the_pages_that_the_project_lacks(lead, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(images, "page_frames", lambda data: [0])
        upload(lead, {"a.tif": tiff(10, 20)})

    assert upload(lead, {"a.tif": tiff(10, 20)}).summary.startswith("Added: 1. Already here: 1.")


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("cut", [100, 850])
def test_a_damaged_page_is_named_and_the_others_are_imported(lead, cut):
    (problem,) = upload(lead, {"a.tif": tiff(10, 20)[:-cut]}).problems

    assert (problem.where, pages(lead)) == ("a-page2.tif", {"a.tif": 10})


def test_a_tiff_with_too_many_pages_is_refused(lead, monkeypatch):
    monkeypatch.setattr("twinread.images._pages.MAX_PAGES", 2)

    (problem,) = upload(lead, {"a.tif": tiff(1, 2, 3), "b.tif": tiff(4, 5)}).problems

    assert str(problem) == "a.tif: The TIFF file has more than 2 pages."


@pytest.mark.parametrize(
    ("beside", "files", "row"),
    [
        ("", {"photos.zip": zipped("a.png")}, "a.png"),
        ("", {"photos.zip": zipped("a.png")}, "photos/a.png"),
        ("", {"photos.zip": zipped("shops/a.png")}, "A.PNG"),
        ("", {"photos/a.png": picture()}, "a.png"),
        ("sent/", {"sent/photos.zip": zipped("a.png")}, "a.png"),
    ],
    ids=range(5),
)
def test_a_manifest_describes_the_zip_or_folder_beside_it(lead, beside, files, row):
    manifest = f"image,language,redistribute\n{row},zh,no".encode()

    report = upload(lead, files | {f"{beside}manifest.csv": manifest})

    assert report == ("Added: 1. Already here: 0. Refused: 0. Other files skipped: 0.", [])
    assert list(lead.project.items.values_list("language", "redistributable")) == [("zh", False)]


def test_a_row_that_fits_two_zips_or_none_is_named(lead):
    manifest = b"image,redistribute\na.png,no\nb.png,no"

    report = upload(
        lead, {"1.zip": zipped("a.png"), "2.zip": zipped("a.png"), "manifest.csv": manifest}
    )

    assert [problem.cause[:20] for problem in report.problems] == [
        *["The row fits several"] * 2,
        "There is no such ima",
    ]
    assert not lead.project.items.exists()


def test_a_manifest_corrects_the_language_of_an_existing_image(lead):
    files = {"a.png": picture()}
    upload(lead, files)

    upload(lead, files | {"manifest.csv": b"image,language\na.png,fr"})

    assert lead.project.items.get().language == "fr"
