import json

import pytest

from twinread.errors import InputError
from twinread.formats.taxonomies import load_taxonomy
from twinread.taxonomy import preset


@pytest.fixture
def load(tmp_path):
    def load(content, name="t.json"):
        path = tmp_path / name
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return load_taxonomy(str(path))

    return load


def outline(taxonomy):
    return {group.id: [label.id for label in group.labels] for group in taxonomy.categories}


def test_a_preset_is_found_by_name_and_survives_a_file(load):
    assert load_taxonomy("AdvSpot") == load(preset("advspot").model_dump_json())


@pytest.mark.parametrize(
    "data",
    [
        {"categories": [{"id": "Size", "labels": ["tiny", {"name": "huge"}]}]},
        {"Categories": [{"Name": "Size", "Labels": {"tiny": "Small.", "huge": {"name": "Big"}}}]},
        {"categories": {"Size": ["tiny", "huge"]}},
        {"Size": ["tiny", "huge"]},
        [{"name": "Size", "labels": ["tiny", "huge"]}],
    ],
)
def test_categories_may_be_written_in_short(load, data):
    assert outline(load(data)) == {"Size": ["tiny", "huge"]}


def test_labels_need_no_category(load):
    assert outline(load(["tiny", 2])) == {"labels": ["tiny", "2"]}
    assert load({"multiple": True, "labels": ["tiny"]}).multiple


def test_a_table_gives_a_single_choice_taxonomy(load):
    taxonomy = load("Category;Label;Name zh\nSize;tiny;微小\n;odd;\nsize;huge;\n", "t.csv")

    assert outline(taxonomy) == {"Size": ["tiny", "huge"], "labels": ["odd"]}
    assert taxonomy.resolve("微小") == "tiny"
    assert not taxonomy.multiple


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ('{\n"labels": [,]}', "t.json", "t.json, line 2: This is not JSON"),
        ('["a", "A"]', "t.json", "t.json: .*twice"),
        ('{"labels": ["a"], "multi": true}', "t.json", "t.json, multi: "),
        ('{"labels": [["a"]]}', "t.json", r"t.json, categories\[0\].labels\[0\]: "),
        ("label\na\nA\n", "t.csv", "t.csv, row 3: .*twice"),
        ("label,name\n,Tiny\n", "t.csv", "t.csv, row 2: The row has no label"),
        ("label\n", "t.csv", "t.csv: The table holds no labels"),
        ("label\n" + "\n".join(map(str, range(3000))), "t.csv", "row 2002: .*at most 2000"),
    ],
    ids=["syntax", "twice", "key", "shape", "twice-in-table", "blank", "empty", "many"],
)
def test_a_bad_taxonomy_is_refused_with_its_cause(load, content, name, message):
    with pytest.raises(InputError, match=message):
        load(content, name)


def test_a_mistyped_preset_lists_the_presets():
    with pytest.raises(InputError, match=r"revic: .*revico, advspot"):
        load_taxonomy("revic")
