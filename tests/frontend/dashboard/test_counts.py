"""Every count on the dashboard and the Study pages equals the list of images that it opens."""

import re
from html import unescape
from random import Random

import pytest

from annotation.images import batches, erasure, flags
from annotation.images.languages import set_language
from annotation.images.rights import set_rights
from study import balance, checks, pilots, rounds
from tests.exports.test_releases import freeze
from tests.frontend.dashboard.teams import DRAW, work_on
from tests.study.support import TYPO, ids
from tests.support.factories import (
    add_images,
    answer,
    answer_twice,
    make_project,
    member,
    signed_in,
    take,
)
from twinread.taxonomy import Taxonomy

HOME = "/projects/signs"


def listed(client, url):
    return client.get(unescape(url)).context["page"].total


def eventful_project(kind, policy):
    """Build a project with a pilot, a second round, and sent-back, flagged and excluded gold."""
    taxonomy = "advspot" if kind == "regions" else None
    project, random = make_project(kind, taxonomy=taxonomy, on_disagreement=policy), Random(2)
    lead, draw = member(project, "lead", "lead").user, DRAW[kind]
    piloted = add_images(project, 2)
    pilots.start(project, ids(piloted))
    for _ in piloted:
        answer_twice(project, draw(random), draw(random))
    work_on(project)
    for name in ("a2", "a3", "a1"):
        while take(member(project, name)):
            answer(member(project, name), draw(random))
    rounds.start(project, ids(project.items.order_by("pk")[1:9]))
    for names in [("a1", "b1"), ("b1", "b2")] * 3:
        answer_twice(project, draw(random), draw(random), names)
    sent_back, flagged, excluded = project.items.filter(state="gold").order_by("-pk")[:3]
    checks.send_back(project, [sent_back.pk])
    flagged.flags.create(author=lead, reason="other")
    flags.exclude(excluded, lead)
    set_language(project, ids(project.items.order_by("pk")[2:5]), "fr")
    balance.set_target(project, 50)
    balance.set_target(project, 5, language="en")
    batches.put_in_batch(project, ids(project.items.all()[:4]), "first")
    balance.draw_sample(project, "sample", 1)
    set_rights(ids(project.items.all()[:3]), licence="CC0")
    erasure.erase(project.items.order_by("pk")[8], lead)
    return project, signed_in(lead)


@pytest.mark.parametrize(("kind", "policy"), [("corrections", "adjudicate"), ("regions", "drop")])
def test_every_count_equals_its_list(kind, policy):
    project, lead = eventful_project(kind, policy)
    context = lead.get(f"{HOME}/dashboard").context
    board = context["board"]
    count_columns = {"by-pair": "Agreement, n", "shortfall": "Gold", "confusion": "Times"}
    panels = [board.progress, board.over_time, board.pace, board.annotators, *board.study]
    # These two count regions, of which an image has several.
    by_region = ("by-label", "confusion") if kind == "regions" else ()
    panels += [panel for panel in board.details if panel.name not in by_region]

    assert {"by-round", "shortfall", "by-pair"} <= {panel.name for panel in panels}
    for panel in panels:
        for url, values in panel.rows:
            row = dict(zip(panel.heads, values, strict=True))
            assert listed(lead, url) == row[count_columns.get(panel.name, "Images")], (
                panel.name,
                url,
            )
    for tile in board.tiles:
        if tile.title.startswith("Agreement"):
            assert listed(lead, tile.url) == tile.figure["n"]
    for annotator in board.overview.annotators:
        url = f"{HOME}/images?annotator={annotator.name}&counted=1"
        assert listed(lead, url) == annotator.report["items"]
    for note in context["notes"]:
        if count := re.match(r"(\d+) image", note.sentence):
            assert listed(lead, note.url) == int(count[1])

    link = r'<a href="([^"]+/images\?[^"]+)">'
    for page, pattern, expected_count in [
        ("dashboard", link + r"\s*<span>Ready for release</span>\s*<strong>(\d+)", 1),
        ("dashboard", link + r"Pilot images[^<]*: (\d+)", 1),
        ("releases", link + r"Ready for release: (\d+)", 1),
        ("study/rounds", link + r"Round 2</a></th>\s*<td>[^<]*</td>\s*<td>(\d+)", 1),
        ("study/balance", link + r"(?:first|sample)</a></th>\s*<td[^>]*>(\d+)", 2),
        ("study/balance", link + r"(?:All|English)[^<]*</a></th>\s*<td.*\s*<td[^>]*>(\d+)", 2),
        ("study/quality", link + r"(\d+)</a>", 1),
        ("study/rights", link + r"CC0</a></th><td[^>]*>(\d+)", 1),
    ]:
        matches = re.findall(pattern, lead.get(f"{HOME}/{page}").text)
        assert len(matches) == expected_count, pattern
        for url, count in matches:
            assert listed(lead, url) == int(count) > 0, url

    facts = freeze(project).facts
    assert facts["counts"]["released"] == context["gold"]
    assert facts["agreement"]["items"] == board.overview.report["items"]


def test_gold_that_was_sent_back_is_not_ready_and_the_work_is_not_finished():
    project = make_project(images=2)
    item, _ = answer_twice(project, TYPO), answer_twice(project, TYPO)
    lead = signed_in(member(project, "lead", "lead").user)
    assert lead.get(f"{HOME}/dashboard").context["board"].is_finished

    checks.send_back(project, [item.pk])

    context = lead.get(f"{HOME}/dashboard").context
    assert (context["gold"], context["board"].is_finished) == (1, False)
    assert lead.get(f"{HOME}/images?state=sent_back").context["page"].items == [item]


def test_the_pages_stay_small_with_2000_labels():
    labels = [f"label-{number}" for number in range(2000)]
    category = {"id": "all", "labels": [{"id": label} for label in labels]}
    taxonomy = Taxonomy.read({"multiple": True, "categories": [category]})
    project = make_project("labels", images=10, taxonomy=taxonomy)
    for start in range(0, 300, 30):
        answer_twice(project, {"labels": labels[start : start + 30]})
    lead = signed_in(member(project, "lead", "lead").user)

    for page in ("dashboard", "images", "study/balance"):
        assert len(lead.get(f"{HOME}/{page}").content) < 250_000, page
    assert lead.get(f"{HOME}/dashboard/by-label.csv").text.count("label-") == 300
