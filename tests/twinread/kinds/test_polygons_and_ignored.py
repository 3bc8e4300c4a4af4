import pytest

from twinread.errors import InputError
from twinread.kinds import KINDS, Rules

KIND = KINDS["regions"]
RISING = [[0, 90], [90, 0], [100, 10], [10, 100]]
FALLING = [[0, 10], [10, 0], [100, 90], [90, 100]]


def answer(*regions, ignored=()):
    raw = {"regions": list(regions), "ignored": [{"box": box} for box in ignored]}
    return KIND.clean(raw, None, (1000, 1000))


def word(text, left, top=0, width=50):
    return {"box": [left, top, left + width, top + 20], "text": text}


def compare(a, b):
    return KIND.compare(a, b, Rules())


def texts(parts):
    return [part["text"] for part in parts]


def test_a_polygon_decides_its_box():
    cleaned = answer({"polygon": RISING, "text": "A"}, {"polygon": RISING, **word("B", 500)})

    assert [region["box"] for region in cleaned["regions"]] == [[0, 0, 100, 100]] * 2
    assert "ignored" not in cleaned


@pytest.mark.parametrize("field", ["regions", "ignored"])
@pytest.mark.parametrize(
    ("polygon", "cause"),
    [
        ([[0, 0], [9, 9]], "3 to 200 points, and this one has 2"),
        ([[n, n % 2] for n in range(100_000)], "this one has 100,000"),
        ([[0, 0], [9, 0], [float("nan"), 9]], "finite"),
        ([[0, 0], [9, 0], [9, 1001]], r"point \[9, 1001\] is outside the image"),
        ([[0, 0], [9, 0], [0, 9], [9, 9]], "crosses itself"),
        ([[0, 0], [5, 5], [9, 9]], "no area"),
    ],
    ids=["two", "many", "nan", "outside", "crossing", "flat"],
)
def test_a_bad_polygon_is_refused(field, polygon, cause):
    region = {"polygon": polygon} | ({"text": "A"} if field == "regions" else {})

    with pytest.raises(InputError, match=cause):
        KIND.clean({"regions": [], field: [region]}, None, (1000, 1000))


def test_a_pile_of_polygons_is_refused_before_it_is_compared():
    with pytest.raises(InputError, match="on top of each other"):
        answer(*[{"polygon": RISING, "text": "A"}] * 250)


def test_polygons_are_compared_only_if_both_have_one():
    rising, falling = (answer({"polygon": p, "text": "A"}) for p in (RISING, FALLING))

    assert [d.causes for d in compare(rising, falling).differences] == [("box",)]
    assert compare(rising, answer({"box": [2, 2, 98, 98], "text": "A"})).common == rising


def test_gold_takes_the_smaller_polygon():
    wider = [[0, 88], [88, 0], [102, 12], [12, 102]]
    a, b = (answer({"polygon": polygon, "text": "A"}) for polygon in (wider, RISING))

    assert compare(a, b).common == b


def test_ignored_regions_cause_no_dispute_and_gold_has_each_once():
    a = answer(word("OPEN", 0), ignored=[[100, 100, 200, 140], [500, 500, 520, 510]])
    b = answer(word("OPEN", 0), ignored=[[98, 100, 202, 141], [700, 700, 720, 710]])

    result = compare(a, b)

    assert result.agreed
    assert [region["box"][0] for region in result.common["ignored"]] == [98, 500, 700]
    assert len(result.units) == 1


@pytest.mark.parametrize(("left", "cause"), [(24, "unreadable"), (25, "missed")])
def test_text_that_only_one_annotator_could_read_is_a_difference(left, cause):
    result = compare(answer(word("OPEN", 0)), answer(ignored=[[left, 0, 90, 20]]))

    [difference] = result.differences
    assert difference.causes == (cause,)
    assert ("ignored" in result.common) == (cause == "missed")


def test_a_line_against_its_words_is_one_difference():
    words = [word("RIVERSIDE", 0, width=130), word("ST", 140, width=30), word("4", 180, width=20)]
    line, apart = word("RIVERSIDE ST 4", 0, width=200), word("EXIT", 0, 300)

    result = compare(answer(line, apart), answer(apart, *words[::-1]))

    [difference] = result.differences
    assert difference.causes == ("split",)
    assert texts(difference.a_parts() + difference.b_parts()) == [line["text"], *texts(words)]
    assert KIND.sides_taken([difference], answer(apart, *words), Rules()) == (0, 1)
    assert KIND.sides_taken([difference], answer(apart, line), Rules()) == (1, 0)


def test_whoever_marked_text_as_unreadable_is_upheld_if_the_gold_has_none_there():
    read, unread = answer(word("OPEN", 0)), answer(ignored=[[0, 0, 50, 20]])
    differences = compare(read, unread).differences

    assert KIND.sides_taken(differences, read, Rules()) == (1, 0)
    assert KIND.sides_taken(differences, unread, Rules()) == (0, 1)


def test_a_dropped_difference_becomes_one_ignored_region():
    a, b = (answer(word("OPEN", 0), word(text, 100)) for text in ("SALE", "SEAL"))

    assert KIND.salvage(compare(a, b)) == answer(word("OPEN", 0), ignored=[[100, 0, 150, 20]])


def test_gold_is_trimmed_and_quotation_marks_do_not_differ():
    result = compare(answer(word(" JOE’S ", 0)), answer(word("JOE'S", 0)))

    assert texts(result.common["regions"]) == ["JOE’S"]


def slanted(text, x, y):
    """Return a word on a line that rises one pixel in two."""
    return {"polygon": [[x, y], [x + 80, y - 40], [x + 88, y - 24], [x + 8, y + 16]], "text": text}


def column(text, left):
    return {"box": [left, 0, left + 20, 20 * len(text)], "text": text}


@pytest.mark.parametrize(
    "regions",
    [
        [word("a", 0, 3), word("b", 60, 0), word("c", 120, 5), word("d", 0, 26), word("e", 60, 24)],
        [
            slanted("a", 0, 200),
            slanted("b", 90, 155),
            slanted("c", 12, 224),
            slanted("d", 102, 179),
        ],
        [word("שלום", 60), word("עולם", 0), word("a", 0, 30), word("b", 60, 30)],
        [column("床前明月光", 60), column("疑是地上霜", 30), column("李白", 0)],
    ],
    ids=["uneven", "slanted", "hebrew", "columns"],
)
def test_gold_is_in_reading_order(regions):
    assert texts(KIND.as_gold(answer(*regions[::-1]), Rules())["regions"]) == texts(regions)
