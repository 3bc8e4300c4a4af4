from playwright.sync_api import expect

from adjudication.models import Gold
from tests.browser.workspace.driving import decide, finished, press, ready, saved, side_with, submit
from tests.browser.workspace.records import answers, bodies
from tests.support.factories import answer_twice, make_project, pairs, region

AGREED = region("EXIT", (10, 250, 90, 280))


def regions_in_dispute():
    project = make_project("regions", 1)
    first = [AGREED, region("OPEN"), region("SALE", (40, 100, 220, 140))]
    second = [AGREED, region("OPEM"), region("BAR", (40, 180, 220, 220))]
    answer_twice(project, {"regions": first}, {"regions": second})
    return project


def test_differences_are_marked_and_each_must_be_decided(work):
    page = work(regions_in_dispute(), "adjudicate")
    cards = page.locator(".differences > li")

    expect(cards.locator("h3")).to_have_text(["Text", "Missed region", "Missed region"])
    assert sorted(cards.locator("mark").all_inner_texts()) == ["M", "N"]
    expect(cards.locator(".crop")).to_have_count(3)
    expect(page.locator("#shapes .settled")).to_have_count(1)
    press(page, "Enter")
    expect(page.locator("#toast")).to_have_text("Decide this difference first.")

    press(page, "d", "Control+a", *"OPENS", "Enter", "Enter")
    decide(page, side_with(page, "SALE"), "x")
    press(page, "n", *"a stain", "Enter")
    submit(page)

    assert [r["text"] for r in Gold.objects.get().body["regions"]] == ["OPENS", "SALE", "EXIT"]
    assert answers()[0].note == "a stain"


def test_choices_can_be_undone_survive_a_reload_and_come_back_for_revision(work):
    page = work(regions_in_dispute(), "adjudicate")
    taken = page.locator(".differences [aria-pressed=true]")
    decide(page, "x", "Control+z")
    decide(page, side_with(page, "OPEM"))
    decide(page, side_with(page, "Not marked"), "a", "Control+z")
    saved(page)
    page.reload()
    ready(page)
    expect(taken).to_contain_text(["OPEM", "Not marked"])
    decide(page, side_with(page, "BAR"))
    submit(page)
    finished(page)

    press(page, "r")
    page.locator("#recent .choices button").click()
    expect(taken).to_contain_text(["OPEM", "Not marked", "BAR"])
    decide(page, side_with(page, "OPEN"))
    submit(page)

    assert [r["text"] for r in bodies()[-1]["regions"]] == ["EXIT", "OPEN", "BAR"]


def test_an_adjudicator_changes_the_type_that_the_rule_gave(work):
    project = make_project("corrections", 1)
    answer_twice(project, pairs(("teh", "the"), ("form", "from")), pairs(("teh", "the")))
    page = work(project, "adjudicate")

    decide(page, side_with(page, "from"))
    menu = page.get_by_label("Error type").nth(1)
    expect(menu.locator("option:checked")).to_have_text("Letter transposition (by rule)")
    menu.select_option(label="Word confusion")
    submit(page)

    assert Gold.objects.get().body["pairs"] == [
        {"wrong": "form", "correct": "from", "type": "word-confusion"},
        {"wrong": "teh", "correct": "the", "type": "letter-transposition", "type_source": "rule"},
    ]


def test_a_third_label_replaces_both_where_an_image_takes_one(work):
    project = make_project("labels", 1, taxonomy="revico")
    answer_twice(project, {"labels": ["phonetic"]}, {"labels": ["graphic"]})
    page = work(project, "adjudicate")

    decide(page, "a", "2")
    submit(page)

    assert Gold.objects.get().body == {"labels": ["letter-insertion"]}


def test_agreed_labels_stay_and_each_other_one_is_decided(work):
    project = make_project("labels", 1)
    answer_twice(project, {"labels": ["tiny", "rotated"]}, {"labels": ["tiny", "stylized"]})
    page = work(project, "adjudicate")

    decide(page, side_with(page, "Rotated"), "x")
    submit(page)

    assert Gold.objects.get().body == {"labels": ["rotated", "tiny"]}
