import datasets
import pytest

from tests.support.releases import ANSWERS, AWKWARD, IDS, REGIONS, WITH_POLYGONS, converted
from twinread.converters import _huggingface


def load(folder, *config):
    return datasets.load_dataset(str(folder), *config, cache_dir=str(folder.parent / "cache"))[
        "test"
    ]


def without_nulls(value):
    if isinstance(value, dict):
        absent = [("box", []), ("polygon", []), ("ignored", [])]
        return {
            k: without_nulls(v) for k, v in value.items() if v is not None and (k, v) not in absent
        }
    return [without_nulls(member) for member in value] if isinstance(value, list) else value


@pytest.mark.parametrize("kind", ANSWERS)
def test_datasets_loads_each_item_with_its_image_and_gold(kind, tmp_path):
    rows = list(load(converted(tmp_path, "huggingface", kind)))

    assert [row["id"] for row in rows] == IDS
    assert [row["image"] and row["image"].getpixel((0, 0)) for row in rows] == [0, None, 2]
    assert [without_nulls(row["answer"]) for row in rows] == ANSWERS[kind]
    assert rows[1]["sha256"] == "0" * 64


def test_questions_are_on_their_items_and_in_a_configuration_of_their_own(tmp_path):
    folder = converted(tmp_path, "huggingface", asks=True)

    items, questions = load(folder), list(load(folder, "questions"))

    assert [len(asked) for asked in items["questions"]] == [0, 1, 2]
    assert [(row["id"], row["answer"]) for row in questions[1:]] == [
        ("full-1", "007"),
        ("full-2", AWKWARD),
    ]
    assert questions[2]["image"].size == (800, 600)


def test_images_that_are_spread_over_folders_are_loaded(tmp_path, monkeypatch):
    monkeypatch.setattr(_huggingface, "MAX_FOLDER_FILES", 1)
    folder = converted(tmp_path, "huggingface", asks=True)

    items, questions = load(folder), load(folder, "questions")

    assert not list(folder.glob("images/*.png"))
    assert [row["image"] and row["image"].getpixel((0, 0)) for row in items] == [0, None, 2]
    assert questions[2]["image"].getpixel((0, 0)) == 2


def test_a_column_has_its_type_even_where_no_row_shows_it(tmp_path):
    features = load(converted(tmp_path, "huggingface", "corrections")).features

    assert (
        features["source"]
        == features["answer"]["pairs"].feature["type"]
        == datasets.Value("string")
    )


@pytest.mark.parametrize("withheld", [(), IDS[:2]], ids=["three-images", "one-image"])
def test_text_that_looks_like_a_date_stays_text(withheld, tmp_path):
    dates = ["2024-01-31", "2024-01-31T09:30", "1999-12-01 10:00:00Z"]
    answers = [{"regions": [REGIONS[0] | {"text": date}]} for date in dates]
    folder = converted(tmp_path, "huggingface", asks=True, answers=answers, withheld=withheld)

    items, questions = load(folder), load(folder, "questions")

    assert [answer["regions"][0]["text"] for answer in items["answer"]] == dates
    assert [asked[0]["answer"] for asked in items["questions"]] == dates
    assert list(questions["answer"]) == dates
    assert items[2]["image"].size == (800, 600)


def test_polygons_and_ignored_regions_are_loaded(tmp_path):
    answers = [*ANSWERS["regions"][:2], WITH_POLYGONS]

    rows = load(converted(tmp_path, "huggingface", answers=answers))

    assert [without_nulls(row["answer"]) for row in rows] == answers


def test_splits_are_real_splits_and_a_hidden_one_has_no_answers(tmp_path):
    folder = converted(tmp_path, "huggingface", asks=True, splits=["dev-a", "", "test"])

    items, questions = (
        datasets.load_dataset(str(folder), config, cache_dir=str(tmp_path / "cache"))
        for config in ("default", "questions")
    )

    assert {name: list(rows["id"]) for name, rows in items.items()} == {
        "dev_a": ["empty"],
        "test": ["full"],
        "unassigned": ["withheld"],
    }
    assert (items["test"][0]["answer"], items["test"][0]["image"].getpixel((0, 0))) == (None, 2)
    assert {name: list(rows["answer"]) for name, rows in questions.items()} == {
        "test": [None, None],
        "unassigned": ["007"],
    }
