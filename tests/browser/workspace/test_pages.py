"""Accessibility, page size and escaping, in annotation and adjudication of every kind."""

import pytest
from playwright.sync_api import expect

from annotation.projects.guidelines import revise_guidelines
from tests.browser.workspace.driving import (
    add_region,
    decide,
    finished,
    press,
    ready,
    submit,
    submit_nothing,
    type_pair,
)
from tests.support.browsing import axe_findings
from tests.support.factories import answer_twice, make_project, pairs, region
from twinread.taxonomy import Taxonomy

HOSTILE = "<img src=x onerror=alert(1)></script>%(name)s$&"
DISPUTES = {
    "corrections": (pairs(("teh", "the"), ("adn", "and")), pairs(("teh", "the"), ("adn", "an"))),
    "regions": (
        {"regions": [region(labels=["tiny"]), region("EXIT", (10, 250, 90, 280))]},
        {"regions": [region("OPEM"), region("EXIT", (10, 250, 90, 280))]},
    ),
    "labels": ({"labels": ["tiny", "rotated"]}, {"labels": ["tiny"]}),
}
START = {
    "corrections": lambda page: type_pair(page, "teh", "the"),
    "regions": lambda page: add_region(page, (40, 12, 220, 64), "OPEN", "Tiny"),
    "labels": lambda page: press(page, "3"),
}


def disputed(kind):
    project = make_project(kind, 2, taxonomy="advspot" if kind == "regions" else None)
    revise_guidelines(project, "# Rules\n\nSee [the home page](/).")
    answer_twice(project, *DISPUTES[kind])
    return project


@pytest.mark.parametrize("kind", DISPUTES)
def test_no_serious_axe_finding_in_either_theme(work, kind):
    project = disputed(kind)
    workspace, desk = work(project, size=(1280, 720)), work(project, "adjudicate")
    START[kind](workspace)
    decide(desk, "a", "g")

    for page in (workspace, desk):
        for theme in ("light", "dark"):
            page.emulate_media(color_scheme=theme)
            assert axe_findings(page) == []


def test_no_serious_axe_finding_in_the_dialogs_or_the_empty_queue(work):
    page = work(disputed("labels"))
    for key in ("?", "Shift+F"):
        press(page, key)
        expect(page.get_by_role("dialog")).to_be_visible()
        assert axe_findings(page) == []
        press(page, "Escape")
    press(page, "n")
    finished(page)
    assert axe_findings(page) == []
    press(page, "r")
    expect(page.locator("#recent .choices button")).to_be_visible()
    assert axe_findings(page) == []


@pytest.mark.parametrize("kind", DISPUTES)
def test_the_heaviest_page_loads_under_220_kb_of_scripts_and_styles(work, kind):
    page = work(disputed(kind), "adjudicate", language="zh")

    sizes = page.evaluate(
        """() => performance.getEntriesByType("resource")
            .filter(({name}) => /\\.(js|css)$/.test(name)).map((file) => file.decodedBodySize)"""
    )

    assert all(sizes)
    assert 50_000 < sum(sizes) < 220_000


def test_markup_in_text_is_escaped(work):
    label = {"id": "x", "name": HOSTILE, "definition": HOSTILE}
    taxonomy = Taxonomy.read({"categories": [{"id": "c", "name": HOSTILE, "labels": [label]}]})
    project = make_project("regions", 1, taxonomy=taxonomy)
    project.name = HOSTILE
    project.save()
    project.items.update(name=HOSTILE)
    revise_guidelines(project, f"{HOSTILE} [link](javascript:alert(1))")
    answer_twice(project, {"regions": [region(HOSTILE, labels=["x"])]}, {"regions": [region()]})
    page = work(project, "adjudicate")

    for place in ("h1", ".differences", "#guidelines-text", "#guidelines dd", ".palette"):
        expect(page.locator(place)).to_contain_text(HOSTILE)
    page.locator(".differences button", has_text=HOSTILE).click()
    submit(page)
    press(page, "r")
    expect(page.locator("#recent strong")).to_have_text(HOSTILE)
    expect(page.locator("#toast")).to_have_text(f"Submitted: {HOSTILE}")
    expect(page.locator("img[src=x], a[href^=javascript]")).to_have_count(0)


@pytest.mark.parametrize("stage", ["annotate", "screen"])
def test_the_page_shows_a_short_id_and_never_the_files_path(work, stage):
    project = make_project(images=2, screens=stage == "screen")
    project.items.update(name="misspelt/teh.png")
    page = work(project, stage)
    assert ready(page) == project.items.first().key[:8]

    if stage == "annotate":
        submit_nothing(page)
        press(page, "r")
        expect(page.locator("#recent small")).to_have_text(project.items.first().key[:8])

    assert "misspelt/" not in page.content()
