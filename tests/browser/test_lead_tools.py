from playwright.sync_api import expect

from adjudication.models import Gold
from annotation.models import Item, Job
from tests.support.browsing import axe_findings
from tests.support.factories import answer_twice, make_project, member, picture, region


def test_a_lead_ticks_images_steps_through_them_and_redraws_a_box(visit):
    project = make_project("regions", 4)
    answer_twice(project, {"regions": [region("OPNE")]})
    page = visit(member(project, "lead", "lead").user, "/projects/signs/images")

    expect(page.get_by_role("button", name="Act on the selected")).to_be_disabled()
    page.get_by_label("Select 2.png").click()
    page.get_by_label("Select 4.png").click(modifiers=["Shift"])
    assert axe_findings(page) == []
    page.get_by_role("button", name="Act on the selected… 3").click()
    page.get_by_role("button", name="Exclude").dblclick()
    expect(page.get_by_text("Images excluded: 3.")).to_be_visible()
    assert Item.objects.get(excluded=False).name == "1.png"

    page.get_by_role("link", name="2.png").click()
    page.wait_for_load_state()
    page.keyboard.press("ArrowLeft")
    page.get_by_role("link", name="Correct the gold").click()
    page.get_by_label("Text", exact=True).fill("OPEN")
    canvas = page.locator(".outlining")
    canvas.drag_to(canvas, source_position={"x": 99, "y": 99}, target_position={"x": 300, "y": 200})
    box = [float(edge) for edge in page.get_by_label("Box").input_value().split(",")]
    page.get_by_label("Reason").fill("A typo")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Corrected by a lead")).to_be_visible()
    assert Gold.objects.current().get().body == {"regions": [region("OPEN", box)]}
    assert box != region()["box"]


def test_a_phone_collects_photos_that_all_have_one_name(visit):
    collector = member(make_project(screens=True), "a1").user
    page = visit(collector, "/projects/signs/collect", size=(390, 800), has_touch=True)

    for _ in range(2):
        with page.expect_file_chooser() as chooser:
            page.get_by_text("Take a photo").tap()
        assert chooser.value.element.get_attribute("capture") == "environment"
        chooser.value.set_files({"name": "image.png", "mimeType": "image/png", "buffer": picture()})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_role("button", name="Import images").tap()

    page.locator(".job").wait_for()
    assert len(Job.objects.get().arguments["uploads"]) == 2


def test_a_lead_leaves_a_region_out_of_drafting(visit):
    project = make_project("regions", 1)
    answer_twice(project, {"regions": [region("OPEN")]})
    page = visit(member(project, "lead", "lead").user, "/projects/signs/questions", size=(390, 800))

    page.get_by_label("Select OPEN").check()
    page.get_by_role("button", name="Leave out").click()

    expect(page.get_by_text("Not to be drafted")).to_be_visible()


def test_the_editor_keeps_each_picture_that_a_lead_adds_to_the_guidelines(visit):
    project = make_project()
    page = visit(member(project, "lead", "lead").user, "/projects/signs/setup/guidelines")
    page.locator("textarea").fill("Box each word.")

    for version in (1, 2):
        file = {"name": "a.png", "mimeType": "image/png", "buffer": picture()}
        page.locator("[type=file]").set_input_files(file)
        page.get_by_role("button", name="Publish a new version").click()
        expect(page.get_by_text(f"Annotators now see version {version}.")).to_be_visible()
        page.wait_for_load_state()
        assert page.locator("textarea").input_value().count("![Example]") == version


def test_a_phone_shows_all_of_a_wide_table_without_scrolling(visit):
    project = make_project()
    member(project, "an_annotator_with_a_long_name", "annotator", "adjudicator", languages=["zh"])
    lead = member(project, "lead", "lead").user
    page = visit(lead, "/projects/signs/setup/members", size=(390, 800))

    edges = "cells => cells.map((cell) => cell.getBoundingClientRect().right)"
    assert max(page.locator("tbody td").evaluate_all(edges)) < 390
    assert page.locator("td", has_text="zh").get_attribute("data-label") == "Languages"
    assert axe_findings(page) == []
    page.set_viewport_size({"width": 1280, "height": 800})
    expect(page.get_by_role("columnheader", name="Languages")).to_be_visible()
