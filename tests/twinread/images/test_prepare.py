import hashlib
import struct
import zlib
from contextlib import suppress
from io import BytesIO

import numpy as np
import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageFile, PngImagePlugin

from twinread.errors import InputError
from twinread.images import prepare

FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "HEIF"]
CORNERS = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (0, 0, 0)]
WHITE = (255, 255, 255)
SECRET = b"22 Acacia Avenue"
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()

# EXIF names the sides of the scene on which the stored rows and columns begin.
AS_STORED = {
    1: lambda scene: scene,
    2: lambda scene: scene[:, ::-1],
    3: lambda scene: scene[::-1, ::-1],
    4: lambda scene: scene[::-1],
    5: lambda scene: scene.swapaxes(0, 1),
    6: lambda scene: scene[:, ::-1].swapaxes(0, 1),
    7: lambda scene: scene[::-1, ::-1].swapaxes(0, 1),
    8: lambda scene: scene[::-1].swapaxes(0, 1),
}


@pytest.fixture(scope="module", autouse=True)
def _pillow_writes_heic():
    pillow_heif.register_heif_opener()


def quarters():
    """Return a 96 × 64 image in four colours."""
    return Image.fromarray(np.uint8(CORNERS).reshape(2, 2, 3).repeat(32, 0).repeat(48, 1))


def noise():
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8))


def saved(image, format, **options):
    file = BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def opened(data):
    return Image.open(BytesIO(data))


def pixels(data):
    return np.asarray(opened(data).convert("RGB"), int)


def stored_row(data):
    return [tuple(pixel) for pixel in pixels(prepare(data).content)[0].tolist()]


def exif(orientation):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    tags[ExifTags.Base.Artist] = SECRET.decode()
    tags[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSMapDatum: SECRET.decode()}
    return tags.tobytes()


def png(width, height, depth=8, colour_type=0, **chunks):
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        len(body).to_bytes(4) + name.encode() + body + zlib.crc32(name.encode() + body).to_bytes(4)
        for name, body in {"IHDR": header, **chunks, "IEND": b""}.items()
    )


def assert_shows_quarters(data):
    picture = pixels(data)
    assert picture.shape == (64, 96, 3)
    assert np.abs(picture[16::32, 24::48].reshape(4, 3) - CORNERS).max() < 16


@pytest.mark.parametrize(
    ("format", "extension"),
    list(zip(FORMATS, ["jpg", "png", "webp", "png", "png", "png", "png"], strict=True)),
)
def test_every_format_is_stored_as_one_that_browsers_show(format, extension):
    image = prepare(saved(quarters(), format))

    assert (image.extension, image.width, image.height) == (extension, 96, 64)
    assert opened(image.content).format == Image.registered_extensions()[f".{extension}"]
    assert image.sha256 == hashlib.sha256(image.content).hexdigest()
    assert_shows_quarters(image.content)
    assert_shows_quarters(image.thumbnail)


@pytest.mark.parametrize("format", FORMATS)
def test_no_pixel_changes_and_preparing_again_changes_nothing(format):
    original = saved(noise(), format)

    image = prepare(original)

    assert np.array_equal(pixels(image.content), pixels(original))
    assert prepare(image.content).content == image.content


@pytest.mark.parametrize("orientation", AS_STORED)
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"])
def test_every_orientation_is_stored_upright(format, orientation):
    as_stored = Image.fromarray(AS_STORED[orientation](np.asarray(quarters())))

    image = prepare(saved(as_stored, format, exif=exif(orientation)))

    assert (image.width, image.height) == (96, 64)
    assert_shows_quarters(image.content)
    assert_shows_quarters(image.thumbnail)
    assert not opened(image.content).getexif()


def test_a_rotated_jpeg_keeps_every_artefact():
    original = saved(noise(), "JPEG", quality=20, exif=exif(6))

    assert np.array_equal(AS_STORED[6](pixels(prepare(original).content)), pixels(original))


@pytest.mark.parametrize("tags", [exif(0), exif(9), exif(6)[:12], b"Exif\0\0nonsense"])
def test_an_invalid_orientation_is_ignored(tags):
    assert_shows_quarters(prepare(saved(quarters(), "JPEG", exif=tags)).content)


@pytest.mark.parametrize(
    ("format", "options", "coded_pixels"),
    [
        ("JPEG", {}, b"\xff\xda"),
        ("JPEG", {"progressive": True}, b"\xff\xda"),
        ("JPEG", {"keep_rgb": True}, b"\xff\xda"),
        ("JPEG", {"restart_marker_blocks": 2}, b"\xff\xda"),
        ("PNG", {}, b"IDAT"),
        ("WEBP", {}, b"VP8 "),
        ("WEBP", {"lossless": True}, b"VP8L"),
    ],
)
def test_an_upright_file_keeps_its_encoded_pixels(format, options, coded_pixels):
    plain = saved(noise(), format, **options)

    content = prepare(saved(noise(), format, exif=exif(1), **options)).content

    assert plain[plain.index(coded_pixels) :] in content
    assert np.array_equal(pixels(content), pixels(plain))
    assert content == prepare(plain).content


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"])
def test_the_colour_profile_is_kept(format, orientation):
    image = prepare(saved(noise(), format, icc_profile=PROFILE, exif=exif(orientation)))

    assert opened(image.content).info["icc_profile"] == PROFILE
    assert opened(image.thumbnail).info["icc_profile"] == PROFILE


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("format", FORMATS)
def test_no_metadata_or_trailing_data_is_left(format, orientation):
    text = PngImagePlugin.PngInfo()
    text.add_text("Comment", SECRET)
    text.add_itxt("XML:com.adobe.xmp", SECRET)
    text.add(b"prVt", SECRET, after_idat=True)
    metadata = {"exif": exif(orientation), "xmp": SECRET, "comment": SECRET, "pnginfo": text}
    trailer = struct.pack(">I4s", 8 + len(SECRET), b"free") + SECRET

    image = prepare(saved(noise(), format, **metadata) + trailer)

    for content in (image.content, image.thumbnail):
        assert SECRET not in content
        assert b"Exif" not in content
        assert not opened(content).info.keys() & {"exif", "xmp", "comment"}


@pytest.mark.parametrize("format", ["MPO", "PNG", "WEBP", "TIFF", "GIF", "HEIF"])
def test_only_the_first_of_several_frames_is_stored(format):
    second = Image.new("RGB", (96, 64), "yellow")

    content = prepare(saved(quarters(), format, save_all=True, append_images=[second])).content

    assert getattr(opened(content), "n_frames", 1) == 1
    assert_shows_quarters(content)


@pytest.mark.parametrize(
    ("format", "mode"),
    [
        *(("PNG", mode) for mode in ["1", "L", "LA", "P", "RGBA"]),
        *(("TIFF", mode) for mode in ["1", "L", "LA", "P", "PA", "RGBA", "CMYK", "I", "F"]),
        *(("JPEG", mode) for mode in ["L", "CMYK", "YCbCr"]),
        *(("BMP", mode) for mode in ["1", "L", "P", "RGBA"]),
        *(("HEIF", mode) for mode in ["L", "RGBA"]),
        ("TIFF", "LAB"),
        ("TIFF", "YCbCr"),
        ("GIF", "L"),
        ("WEBP", "RGBA"),
    ],
)
def test_black_and_white_stay_so_in_every_mode(format, mode):
    picture = Image.new("RGB", (64, 64), "white")
    picture.paste("black", (0, 0, 32, 64))
    options = {"compression": "tiff_lzw"} if format == "TIFF" else {}

    image = prepare(saved(picture.convert(mode), format, **options))

    for content in (image.content, image.thumbnail):
        assert pixels(content)[32, 16].max() < 5
        assert pixels(content)[32, 48].min() > 250


def test_cmyk_with_a_broken_profile_is_still_converted():
    original = saved(quarters().convert("CMYK"), "JPEG", icc_profile=b"broken" * 40)

    content = prepare(original).content

    assert (opened(content).mode, opened(content).info) == ("RGB", {})
    assert_shows_quarters(content)


@pytest.mark.parametrize(
    ("format", "mode"), [("PNG", "RGBA"), ("PNG", "LA"), ("WEBP", "RGBA"), ("TIFF", "RGBA")]
)
def test_transparency_is_laid_on_white(format, mode):
    picture = Image.fromarray(np.uint8([[[0, 0, 0, alpha] for alpha in (0, 128, 255)]]))

    original = saved(picture.convert(mode), format, lossless=True)

    assert stored_row(original) == [WHITE, (127, 127, 127), (0, 0, 0)]
    assert opened(prepare(original).content).mode == "RGB"


@pytest.mark.parametrize("format", ["PNG", "GIF"])
def test_a_palettes_transparent_colour_is_white(format):
    picture = Image.frombytes("P", (2, 1), b"\0\1")
    picture.putpalette([10, 20, 30, 200, 0, 0])

    assert stored_row(saved(picture, format, transparency=0)) == [WHITE, (200, 0, 0)]


@pytest.mark.parametrize(
    ("depth", "colour_type", "row", "transparent"),
    [
        (2, 0, b"\x40", b"\0\1"),
        (4, 0, b"\x50", b"\0\5"),
        (8, 0, b"\x55\0", b"\0\x55"),
        (16, 0, b"\x55\x55\0\0", b"\x55\x55"),
        (8, 2, b"\x55" * 3 + bytes(3), b"\0\x55" * 3),
        (16, 2, b"\x55" * 6 + bytes(6), b"\x55" * 6),
    ],
)
def test_a_pngs_transparent_colour_is_white_at_any_depth(depth, colour_type, row, transparent):
    original = png(2, 1, depth, colour_type, tRNS=transparent, IDAT=zlib.compress(b"\0" + row))

    assert stored_row(original) == [WHITE, (0, 0, 0)]


@pytest.mark.parametrize(
    ("format", "values"),
    [
        ("PNG", np.array([0, 0x8080, 0xFFFF], "<u2")),
        ("TIFF", np.array([0, 0x8080, 0xFFFF], "<u2")),
        ("TIFF", np.array([0, 0x8080, 0xFFFF], ">u2")),
        ("TIFF", np.int32([0, 0x8080, 0xFFFF])),
        ("TIFF", np.int32([-1000, 1, 1000])),
        ("TIFF", np.float32([0, 0.501, 1])),
        ("TIFF", np.float32([np.nan, 128, 255])),
    ],
)
def test_deep_grey_is_scaled_and_not_clipped(format, values):
    original = saved(Image.fromarray(values[None]), format)

    assert stored_row(original) == [(0, 0, 0), (128, 128, 128), WHITE]


def test_16_bit_colour_is_stored_in_8_bits():
    original = png(1, 1, 16, 2, IDAT=zlib.compress(b"\0" + b"\xff\xff\x80\x80\0\0"))

    assert prepare(original).content[24] == 8
    assert stored_row(original) == [(255, 128, 0)]


@pytest.mark.parametrize(
    ("size", "expected"), [((1920, 1080), (480, 270)), ((5000, 1), (480, 1)), ((9, 7), (9, 7))]
)
@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_a_thumbnail_fits_480_pixels_and_is_never_enlarged(format, size, expected):
    image = prepare(saved(Image.new("RGB", size), format))

    assert (image.width, image.height) == size
    assert opened(image.thumbnail).size == expected


@pytest.mark.parametrize("share", [0.02, 0.5, 0.9])
@pytest.mark.parametrize("format", FORMATS)
def test_a_file_that_is_cut_short_is_refused(format, share):
    whole = saved(noise(), format)

    with pytest.raises(InputError, match="cut short"):
        prepare(whole[: int(len(whole) * share)])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"<html>Not found</html>", "not a JPEG"),
        (b"%!PS-Adobe-3.0 EPSF-3.0", "not a JPEG"),
        (b"BMW, the price list of this year", "not a JPEG"),
        (png(1, 1, IDAT=zlib.compress(b"\0\0"))[:-13] + b"?" + png(1, 1)[-12:], "damaged"),
    ],
)
def test_what_is_not_an_image_is_refused_with_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        prepare(data)


def test_more_than_100_mb_is_refused():
    with pytest.raises(InputError, match="larger than 100 MB"):
        prepare(bytes(100_000_001))


def claiming(format, side):
    """Return a tiny file whose header says that it is `side` pixels square."""
    if format == "PNG":
        return png(side, side, IDAT=zlib.compress(b"\0"))
    data = saved(Image.new("RGB", (77, 77)), format)
    layout = {"JPEG": ">H", "GIF": "<H", "BMP": "<I", "TIFF": "<I"}[format]
    return data.replace(struct.pack(layout, 77), struct.pack(layout, side))


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [14_143, 60_000])
@pytest.mark.parametrize("format", ["JPEG", "PNG", "GIF", "BMP", "TIFF"])
def test_more_than_200_megapixels_is_refused_before_decoding(format, side, monkeypatch):
    data = claiming(format, side)
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda _: pytest.fail("It was decoded."))

    with pytest.raises(InputError, match="more than 200 megapixels"):
        prepare(data)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", FORMATS)
def test_a_damaged_file_gives_a_whole_image_or_a_message(format):
    whole = saved(quarters(), format, exif=exif(1))

    @settings(max_examples=40, derandomize=True, deadline=None, database=None)
    @given(st.integers(0, len(whole) - 1), st.integers(0, 255))
    def check(index, byte):
        with suppress(InputError):
            image = prepare(whole[:index] + bytes([byte]) + whole[index + 1 :])
            assert pixels(image.content).shape == (image.height, image.width, 3)

    check()
