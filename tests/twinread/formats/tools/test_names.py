import pytest

from twinread.errors import InputError
from twinread.formats.answers import Given, ImageIndex
from twinread.formats.answers._raw_answer import NameSource

OWN, PATH, ADDRESS = NameSource
IMAGES = [
    "1.jpg",
    "a/2.jpg",
    "b/2.jpg",
    "c/3.jpg",
    "c/3.png",
    "My sign (醋).jpg",
    "d e.png",
    "d_e.png",
]


@pytest.fixture
def find():
    index = ImageIndex()
    for name in IMAGES:
        index.add(name, name, f"id of {name}")
    return lambda name, naming, origin="": index.meant_by(
        Given("", name, "", {}, naming, origin=origin)
    )


@pytest.mark.parametrize(
    ("name", "naming", "image"),
    [
        ("test/1.jpg", OWN, None),
        ("test/1.jpg", PATH, "1.jpg"),
        ("C:\\work\\B\\2.JPG", PATH, "b/2.jpg"),
        ("1", PATH, "1.jpg"),
        ("1.png", PATH, None),
        ("test/3.jpg", PATH, None),
        ("s3://bucket/3.jpg", ADDRESS, "c/3.jpg"),
        ("/data/upload/7/0a1b2c3d-My_sign_醋.jpg", ADDRESS, "My sign (醋).jpg"),
        ("/images/20240101-1.jpg", ADDRESS, None),
    ],
)
def test_a_tools_name_finds_its_image(find, name, naming, image):
    assert find(name, naming) == image


@pytest.mark.parametrize(
    "name", ["2.jpg", "3", "s3://x/2.jpg", "upload/1/0a1b2c3d-2.jpg", "upload/0a1b2c3d-d_e.png"]
)
def test_a_name_that_fits_two_images_is_refused(find, name):
    with pytest.raises(InputError, match="fits several images"):
        find(name, ADDRESS)


def test_two_names_in_one_file_cannot_be_one_image(find):
    assert find("train/1.jpg", PATH, "ana") == find("data/1.jpg", PATH, "ben") == "1.jpg"
    with pytest.raises(InputError, match=r"“test/1\.jpg” and “train/1\.jpg” both fit"):
        find("test/1.jpg", PATH, "ana")


def test_an_uploaded_folder_with_a_plain_name_does_not_hide_its_images():
    index = ImageIndex()
    for name in "Images/1.jpg", "train/2.jpg":
        index.add(name, name, name)

    assert index.named("test/1.jpg", NameSource.PATH) == "Images/1.jpg"
    assert index.named("test/2.jpg", NameSource.PATH) is None
