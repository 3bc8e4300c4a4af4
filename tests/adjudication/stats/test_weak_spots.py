from adjudication.stats.weak_spots import weak_annotators, weak_labels, weak_languages
from twinread.agreement import Record, measure
from twinread.kinds import KINDS
from twinread.taxonomy import preset


def shared(raters, agreed, differed, language="en"):
    return [
        Record(tuple(raters), language, outcome, True, [], {}, times)
        for outcome, times in ((True, agreed), (False, differed))
    ]


def names(shortfalls):
    return [one.name for one in shortfalls]


def test_an_annotator_is_named_and_their_partners_are_not():
    good = [record for pair in ("ab", "ac", "bc") for record in shared(pair, 48, 2)]
    bad = [record for pair in ("ax", "bx", "cx") for record in shared(pair, 25, 25)]

    assert weak_annotators(good + bad) == [("x", 0.5, 0.96)]


def test_nobody_is_named_on_few_images_or_on_a_gap_that_chance_explains():
    assert weak_annotators(shared("ab", 100, 0) + shared("cd", 0, 19)) == []
    assert weak_annotators(shared("ab", 45, 5) + shared("cd", 40, 10)) == []


def test_a_harder_language_is_named_in_place_of_those_who_read_it():
    records = shared("ab", 95, 5) + shared("cd", 50, 50, "zh")

    assert names(weak_languages(records)) == ["zh"]
    assert weak_annotators(records) == []


def test_a_label_is_named_only_if_it_is_common_enough_to_judge():
    def labelled(a, b, times):
        return Record(("a", "b"), "en", a == b, True, [(a, b)], {}, times)

    records = [labelled([label], [label], 80) for label in ("rotated", "mirrored", "handwritten")]
    records += [labelled(["tiny"], [], 40), labelled(["tiny"], ["tiny"], 5)]
    records += [labelled(["stylized"], [], 3)]

    assert names(weak_labels(measure(KINDS["labels"], preset("advspot"), records))) == ["tiny"]
