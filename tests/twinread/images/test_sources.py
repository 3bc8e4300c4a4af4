import json
import os
import stat
import struct
import unicodedata
import zipfile

import pytest
from openpyxl import Workbook

from twinread.errors import InputError
from twinread.images import open_source

OUTSIDE = "The path leads outside the imported folder."


def folder_of(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root


def zip_of(root, files, method=zipfile.ZIP_DEFLATED):
    path = root.with_suffix(".zip")
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


@pytest.fixture
def root(tmp_path):
    (tmp_path / "private.jpg").write_bytes(b"private")
    (tmp_path / "photos").mkdir()
    return tmp_path / "photos"


@pytest.fixture(params=[folder_of, zip_of])
def packed(request, root):
    return lambda files: request.param(root, files)


def read(path):
    """Return the content of each readable entry, and the errors of the others."""
    contents, refusals = {}, []
    with open_source(path) as source:
        for entry in source.entries:
            try:
                contents[entry.name] = entry.read()
            except InputError as error:
                refusals.append(str(entry.problem(error)))
    return contents, refusals


def details(path):
    with open_source(path) as source:
        return {e.name: (e.language, e.source, e.url, e.licence) for e in source.entries}


def patch_directory(path, offset, layout, value):
    """Change a field of a zip's first entry in its central directory."""
    data = bytearray(path.read_bytes())
    struct.pack_into(layout, data, data.index(b"PK\1\2") + offset, value)
    path.write_bytes(data)


def test_images_come_in_natural_order_under_their_relative_names(packed):
    names = ["2.jpg", "10.JPG", "a/1.png", "a/b/招牌.heic", "B.webp"]

    contents, _ = read(packed({name: name.encode() for name in reversed(names)}))

    assert list(contents.items()) == [(name, name.encode()) for name in names]


def test_system_files_are_skipped_and_other_files_are_counted(packed):
    junk = ["__MACOSX/._a.jpg", "._a.jpg", ".DS_Store", "Thumbs.db", ".cache/b.jpg"]

    with open_source(packed(dict.fromkeys([*junk, "a.jpg", "notes.txt"], b"x"))) as source:
        assert [entry.name for entry in source.entries] == ["a.jpg"]
        assert source.ignored == 1


def test_names_are_composed_and_hold_no_control_characters(packed):
    contents, _ = read(packed({unicodedata.normalize("NFD", "café.jpg"): b"1", "a\nb.jpg": b"2"}))

    assert contents == {"café.jpg": b"1", "a%0Ab.jpg": b"2"}


def test_a_source_without_an_image_is_refused(packed):
    with pytest.raises(InputError, match=r"^photos(\.zip)?: There is no JPEG"):
        read(packed({"notes.txt": b"x"}))


def test_one_image_is_a_source_too(root):
    assert read(root.parent / "private.jpg") == ({"private.jpg": b"private"}, [])


@pytest.mark.parametrize(
    ("name", "cause"),
    [("gone", "no such file"), ("a.rar", "Give a folder"), ("a.zip", "not a zip")],
)
def test_what_cannot_be_a_source_is_named(root, name, cause):
    folder_of(root, {"a.rar": b"x", "a.zip": b"PK\3\4"})

    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read(root / name)


def test_links_are_followed_only_inside_the_folder(root):
    folder_of(root, {"a.jpg": b"a"})
    links = {
        "in.jpg": "a.jpg",
        "out.jpg": "../private.jpg",
        "up": "..",
        "here": ".",
        "gone.jpg": "nowhere",
        "loop.jpg": "loop.jpg",
    }
    for name, target in links.items():
        (root / name).symlink_to(target)

    contents, (gone, loop, *outside) = read(root)

    assert contents == {"a.jpg": b"a", "in.jpg": b"a"}
    assert gone == "gone.jpg: There is no such file or folder."
    assert loop.startswith("loop.jpg: ")
    assert outside == [f"out.jpg: {OUTSIDE}", f"up: {OUTSIDE}"]


def test_a_pipe_and_a_huge_file_are_refused_unread(root):
    os.mkfifo(root / "pipe.jpg")
    with (root / "huge.jpg").open("wb") as file:
        file.truncate(100_000_001)

    assert read(root)[1] == [
        "huge.jpg: The file is larger than 100 MB.",
        "pipe.jpg: This is not an ordinary file.",
    ]


def test_a_zips_paths_and_links_cannot_leave_it(root):
    link = zipfile.ZipInfo("link.jpg")
    link.external_attr = stat.S_IFLNK << 16
    odd = ["../up.jpg", "/root.jpg", "C:\\drive.jpg", "a/../../b.jpg"]
    files = {"a\\ok.jpg": b"ok", "./dot.jpg": b"dot", link: b"../private.jpg"}

    contents, refusals = read(zip_of(root, files | dict.fromkeys(odd, b"x")))

    assert contents == {"a/ok.jpg": b"ok", "dot.jpg": b"dot"}
    assert sum(refusal.endswith(OUTSIDE) for refusal in refusals) == len(odd)
    assert "link.jpg: This is not an ordinary file." in refusals


def test_a_zips_names_in_utf_8_need_not_say_so(root):
    written = "招牌".encode()
    path = zip_of(root, {"x" * len(written) + ".jpg": b"1"})
    path.write_bytes(path.read_bytes().replace(b"x" * len(written), written))

    assert read(path) == ({"招牌.jpg": b"1"}, [])


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        ((24, "<I", 100_000_001), "larger than 100 MB"),
        ((24, "<I", 10), "damaged inside the zip"),
        ((16, "<I", 0), "damaged inside the zip"),
        ((8, "<H", 1), "encrypted"),
        ((10, "<H", zipfile.ZIP_BZIP2), "Make the zip with Deflate"),
    ],
    ids=["bomb", "bomb with a false size", "checksum", "password", "method"],
)
def test_a_bad_member_of_a_zip_is_named_and_the_others_are_read(root, field, cause):
    path = zip_of(root, {"bad.jpg": bytes(1_000_000), "good.jpg": b"good"})
    patch_directory(path, *field)

    contents, (refusal,) = read(path)

    assert contents == {"good.jpg": b"good"}
    assert refusal.startswith("bad.jpg: ")
    assert cause in refusal


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl"])
def test_a_manifest_lists_images_with_their_details(root, suffix):
    header = ["Image", "language", "source", "URL", "license"]
    rows = [["a\\1.jpg", "zh_cn", "Market", "https://example.org/1", "CC0"], ["2.jpg", *[""] * 4]]
    path = folder_of(root, dict.fromkeys(["a/1.jpg", "2.jpg", "unlisted.jpg"], b"x"))
    path /= f"list.{suffix}"
    if suffix == "xlsx":
        workbook = Workbook()
        for row in (header, *rows):
            workbook.active.append(row)
        workbook.save(path)
    elif suffix == "jsonl":
        path.write_text("\n".join(json.dumps(dict(zip(header, r, strict=True))) for r in rows))
    else:
        path.write_text("\n".join(map({"csv": ",", "tsv": "\t"}[suffix].join, (header, *rows))))

    assert details(path) == {
        "a/1.jpg": ("zh-CN", "Market", "https://example.org/1", "CC0"),
        "2.jpg": ("", "", "", ""),
    }
    assert read(path) == ({"a/1.jpg": b"x", "2.jpg": b"x"}, [])


@pytest.mark.parametrize("given", ["manifest.csv", "."])
def test_a_manifest_may_spell_a_name_differently_if_only_one_file_matches(root, given):
    listing = "image,language\nSHOPS/a\xa0b.JPG,en\nAB.jpg,en\nab.jpg,en\n"
    files = {
        "shops/a b.jpg": b"1",
        "ab.jpg": b"2",
        "Ab.jpg": b"3",
        "manifest.csv": listing.encode(),
    }
    path = folder_of(root, files) / given

    contents, (refusal,) = read(path)

    assert {name for name in contents if details(path)[name][0]} == {"shops/a b.jpg", "ab.jpg"}
    assert refusal.startswith("manifest.csv, row 3, AB.jpg: There is no such")


def test_a_manifests_paths_cannot_leave_its_folder(root):
    (root / "link.jpg").symlink_to("../private.jpg")
    paths = ["../private.jpg", "a/../../private.jpg", root.parent / "private.jpg", "link.jpg"]
    listing = "\n".join(map(str, ["image", *paths, root / "a.jpg"]))
    folder_of(root, {"a.jpg": b"a", "list.csv": listing.encode()})

    contents, refusals = read(root / "list.csv")

    assert contents == {"a.jpg": b"a"}
    assert len(refusals) == len(paths)
    assert all(refusal.endswith(OUTSIDE) for refusal in refusals)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"image": "gone.jpg"}, "no such file"),
        ({"image": "x" * 300}, "cannot be read"),
        ({"image": "a\0.jpg"}, "NUL"),
        ({"image": ["a.jpg"]}, "must be text"),
        ({"language": "en"}, "“image” is missing"),
        ({"image": "a.jpg", "language": "Klingon"}, "not a language tag"),
        ({"image": "a.jpg", "url": "javascript:alert(1)"}, "must begin with http"),
        ({"image": "a.jpg", "licence": "x" * 201}, "longer than 200"),
        ("a.jpg", "must be an object"),
    ],
)
def test_a_bad_row_is_named_and_the_others_are_read(root, row, cause):
    listing = f'{{"image": "café.jpg"}}\n{json.dumps(row)}\n'
    folder_of(root, {unicodedata.normalize("NFD", "café.jpg"): b"a", "m.jsonl": listing.encode()})

    contents, (refusal,) = read(root / "m.jsonl")

    assert contents == {"café.jpg": b"a"}
    assert refusal.startswith("m.jsonl, line 2")
    assert cause in refusal


@pytest.mark.parametrize(
    ("name", "listing", "message"),
    [
        ("m.csv", b"file\na.jpg\n", "m.csv: .*Missing: image"),
        ("m.csv", b"image,source\na.jpg,x\nb.jpg,x,y\n", "m.csv, row 3: .*more cells"),
        ("m.jsonl", b'{"image": "a.jpg"}\n{"ima', "m.jsonl, line 2: This is not JSON"),
        ("m.jsonl", b'{"file": "a.jpg"}\n', "m.jsonl, line 1: “image” is missing"),
    ],
)
def test_a_manifest_that_cannot_be_parsed_is_refused_whole(root, name, listing, message):
    with pytest.raises(InputError, match=message):
        read(folder_of(root, {name: listing}) / name)


def test_a_manifest_among_the_images_describes_them(packed):
    listing = b"image,language\n1.jpg,en\n3.jpg,Klingon\ngone.jpg,en\n"
    path = packed({f"set/{n}.jpg": b"x" for n in (1, 2, 3)} | {"set/Manifest.csv": listing})

    contents, (klingon, gone) = read(path)

    assert [details(path)[name][0] for name in contents] == ["en", ""]
    assert klingon.startswith("Manifest.csv, row 3, set/3.jpg: “Klingon”")
    assert gone == "Manifest.csv, row 4, set/gone.jpg: There is no such image."
