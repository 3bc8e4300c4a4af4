import csv
import re
from datetime import timedelta
from html import unescape
from xml.etree import ElementTree

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from annotation.images.flags import exclude, flag
from tests.frontend.dashboard.teams import work_on
from tests.support.factories import (
    add_images,
    answer,
    answer_twice,
    make_project,
    member,
    pairs,
    region,
    signed_in,
    take,
)
from twinread.taxonomy import Taxonomy

DASHBOARD = "/projects/signs/dashboard"
SVG = "{http://www.w3.org/2000/svg}"


def lead_of(project):
    return signed_in(member(project, "lead", "lead").user)


def images_at(client, url):
    return client.get(url).context["page"].total


def table(client, name):
    content = client.get(f"{DASHBOARD}/{name}.csv").content
    assert content.startswith(b"\xef\xbb\xbf")
    return list(csv.reader(content.decode("utf-8-sig").splitlines(keepends=True)))


@pytest.mark.parametrize(
    ("kind", "policy"),
    [("corrections", "adjudicate"), ("labels", "adjudicate"), ("regions", "drop")],
)
def test_every_figure_links_to_exactly_its_images(kind, policy):
    taxonomy = "advspot" if kind == "regions" else None
    project = work_on(make_project(kind, taxonomy=taxonomy, on_disagreement=policy))
    project.comparisons.filter(language="zh").update(compared_at=F("compared_at") - timedelta(3))
    exclude(project.items.filter(state="gold").first(), member(project, "lead", "lead").user)
    lead = lead_of(project)
    board = lead.get(DASHBOARD).context["board"]
    one_rating_each = kind != "regions"
    images_of_row = {
        "by-pair": lambda row: row["Agreement, n"],
        "annotators": lambda row: row["Answers"],
        "by-label": lambda row: row["Given by both"] + row["Given by one"],
        "confusion": lambda row: row["Times"],
    }

    for panel in [board.progress, board.over_time, board.annotators, *board.details]:
        assert panel.rows
        for url, values in panel.rows:
            row = dict(zip(panel.heads, values, strict=True))
            expected = images_of_row.get(panel.name, lambda row: row["Images"])(row)
            if one_rating_each or panel.name not in ("by-label", "confusion"):
                assert images_at(lead, url) == expected, url
            else:
                assert expected / 2 <= images_at(lead, url) <= expected, url
    for tile in board.tiles:
        if tile.title.startswith("Agreement"):
            assert images_at(lead, tile.url) == tile.figure["n"]
    assert images_at(lead, board.pace.rows[-1].url) == 13


def test_corrections_give_detection_kappa_and_pair_f1_equal_weight(project, lead):
    for second in (pairs(("teh", "the")), pairs(("teh", "ten"))):
        answer_twice(project, pairs(("teh", "the")), second)
    answer_twice(project, pairs())

    tiles = lead.get(DASHBOARD).context["board"].tiles

    assert [(tile.title, tile.figure["value"]) for tile in tiles if tile.is_main] == [
        ("Detection κ", 1),
        ("Pair F1", 0.5),
        ("Agreement", 2 / 3),
    ]
    assert [row[0] for row in table(lead, "agreement")[4:]] == [
        *("Agreement where something was marked", "Krippendorff’s α", "Gwet’s AC1", "PABAK")
    ]


def test_regions_without_text_or_labels_say_why_they_have_no_kappa():
    project = make_project("regions", images=1)
    answer_twice(project, {"regions": [region("")]})

    response = lead_of(project).get(DASHBOARD)

    assert "No region has text or labels" in response.text
    assert [p.name for p in response.context["board"].details] == [
        *("by-pair", "by-language", "causes")
    ]


def test_a_project_that_drops_counts_its_losses_by_cause_and_label():
    project = make_project("regions", images=1, taxonomy="advspot", on_disagreement="drop")
    both, low = region(), (40, 100, 220, 160)
    answer_twice(
        project,
        {"regions": [both, region("A", low, ["tiny"]), region("B", (0, 200, 50, 250), ["tiny"])]},
        {"regions": [both, region("a", low, ["rotated"])]},
    )
    lead = lead_of(project)

    assert table(lead, "dropped-by-label")[1:] == [["Tiny", "2", "1"], ["Rotated", "1", "1"]]
    assert {row[0] for row in table(lead, "dropped-by-cause")[1:]} == {
        *("Text", "Label", "Missed region")
    }


@pytest.mark.parametrize(
    ("images", "answers", "sentence"),
    [(0, 0, "No images yet"), (1, 0, "Nobody has answered yet"), (1, 1, "No image has two")],
)
def test_an_empty_dashboard_says_why(images, answers, sentence):
    project = make_project(images=images)
    for _ in range(answers):
        answer(member(project, "a1"), pairs())

    page = lead_of(project).get(DASHBOARD).text

    assert sentence in page
    for link in re.findall(f'href="({DASHBOARD}/[^"]+)"', page):
        assert lead_of(project).get(link).status_code == 200


def test_attention_notes_appear_only_when_something_needs_it(project, lead):
    a1, a2 = member(project, "a1"), member(project, "a2")
    answered = answer(a1, pairs())
    answer(a2, pairs())
    assert "Needs attention" not in lead.get(DASHBOARD).text

    answered.answers.create(body=pairs(("teh", "the")), outcome="uncounted", guideline_version=0)
    flag(take(a1), "unreadable")
    project.memberships.update(languages=["en"])
    add_images(project, 2, "zh")

    notes = lead.get(DASHBOARD).context["notes"]
    assert [(note.sentence[:24], images_at(lead, note.url)) for note in notes] == [
        ("1 image is flagged. Excl", 1),
        ("2 images have work that ", 2),
        ("1 image has a revision t", 1),
    ]


def test_an_annotator_clearly_below_the_rest_is_named_and_listed_first(monkeypatch):
    monkeypatch.setattr("adjudication.stats.weak_spots.MIN_IMAGES", 6)
    project = make_project(images=12)
    for _ in range(6):
        answer_twice(project, pairs())
    for partner in ("a1", "a2") * 3:
        answer_twice(project, pairs(), pairs(("teh", "the")), names=(partner, "zed"))
    member(project, "judge", "adjudicator")

    context = lead_of(project).get(DASHBOARD).context

    [note] = context["notes"]
    assert note.sentence.startswith("zed agrees with a partner on 0% of images")
    assert [(annotator.name, weak) for annotator, weak in context["board"].people()][:2] == [
        ("zed", True),
        ("a1", False),
    ]


def test_names_stay_text_in_pages_charts_and_spreadsheets():
    label = {"id": "x", "name": "@<b>\x01倒置"}
    taxonomy = Taxonomy.read({"categories": [{"id": "all", "labels": [label, {"id": "y"}]}]})
    project, names = make_project("labels", 2, taxonomy=taxonomy), ("=1+1", '<i>"张三",&')
    answer_twice(project, {"labels": ["x"]}, {"labels": ["y"]}, names)
    answer_twice(project, {"labels": ["y"]}, {"labels": ["x"]}, names)
    lead = lead_of(project)

    page = lead.get(DASHBOARD).text
    assert "<i>" not in page
    assert "<b>" not in page
    [_, pair] = table(lead, "by-pair")
    assert (pair[:2], pair[6]) == ([names[1], "'=1+1"], "-1.0")
    assert table(lead, "confusion")[1][0] == "'@<b>\x01倒置"
    for name, text in [("by-pair", names[1]), ("confusion", "@<b>\ufffd倒置")]:
        chart = ElementTree.fromstring(lead.get(f"{DASHBOARD}/{name}.svg").content)
        assert text in [element.text for element in chart.iter(f"{SVG}text")]
    for link in re.findall(r'href="([^"]+/images\?[^"]+)"', page):
        assert lead.get(unescape(link)).status_code == 200


def test_every_chart_downloads_as_a_standalone_file():
    project = work_on(make_project("regions", taxonomy="advspot"))
    project.comparisons.filter(language="zh").update(compared_at=F("compared_at") - timedelta(3))
    lead = lead_of(project)
    page = lead.get(DASHBOARD).text
    links = re.findall(f'href="({DASHBOARD}/[^"]+[.]svg)"', page)

    assert len(links) == page.count('class="chart"') - page.count('class="on-phone"') == 9
    for link in links:
        response = lead.get(link)
        chart = ElementTree.fromstring(response.content)
        assert response["Content-Disposition"].startswith("attachment")
        assert chart.find(f"{SVG}title").text.startswith("signs · ")
        assert all(text.get("fill").startswith("#") for text in chart.iter(f"{SVG}text"))
        assert b"href" not in response.content


def test_a_large_team_is_truncated_on_the_page_but_not_in_its_tables(monkeypatch):
    monkeypatch.setattr("frontend.dashboard.agreement.MAX_CHART_ROWS", 2)
    monkeypatch.setattr("frontend.dashboard.layout.MAX_ANNOTATORS_SHOWN", 2)
    lead = lead_of(work_on(make_project()))

    page = lead.get(DASHBOARD).text

    assert "See all 3 annotators" in page
    assert "The chart shows the 2 with most images" in page
    assert len(table(lead, "by-pair")) == len(table(lead, "annotators")) == 1 + 3


@pytest.mark.parametrize("page", ["dashboard", "images", "images?cause=missed&needs=stranded"])
def test_queries_do_not_grow_with_images_or_annotators(page):
    def queries(slug, **size):
        lead = lead_of(work_on(make_project(slug=slug), **size))
        with CaptureQueriesContext(connection) as captured:
            assert lead.get(f"/projects/{slug}/{page}").status_code == 200
        return len(captured)

    assert queries("small", images=4) == queries("large", images=16, names=list("abcdefg"))


@pytest.mark.parametrize("page", ["", "/progress", "/progress.csv", "/progress.svg"])
def test_only_a_lead_may_view_and_post_is_refused(project, lead, client, page):
    others = member(project, "other", "annotator", "adjudicator", "reviewer", "researcher")
    outsider = member(make_project(slug="elsewhere"), "outsider", "lead")

    assert lead.get(DASHBOARD + page).status_code == 200
    assert lead.post(DASHBOARD + page).status_code == 405
    assert signed_in(others.user).get(DASHBOARD + page).status_code == 403
    assert signed_in(outsider.user).get(DASHBOARD + page).status_code == 404
    assert client.get(DASHBOARD + page).status_code == 302


@pytest.mark.parametrize("page", ["nothing", "nothing.csv", "annotators.svg"])
def test_a_figure_that_does_not_exist_is_not_found(lead, page):
    assert lead.get(f"{DASHBOARD}/{page}").status_code == 404
