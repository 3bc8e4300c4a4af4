import datasets
import pytest

from tests.support.releases import ANSWERS, AWKWARD, IDS, converted


def load(folder, *config):
    return datasets.load_dataset(str(folder), *config, cache_dir=str(folder.parent / "cache"))[
        "test"
    ]


def without_nulls(value):
    if isinstance(value, dict):
        return {
            k: without_nulls(v) for k, v in value.items() if v is not None and (k, v) != ("box", [])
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


def test_a_column_has_its_type_even_where_no_row_shows_it(tmp_path):
    features = load(converted(tmp_path, "huggingface", "corrections")).features

    assert (
        features["source"]
        == features["answer"]["pairs"].feature["type"]
        == datasets.Value("string")
    )
