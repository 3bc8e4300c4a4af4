import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.images import batches
from annotation.models import Job
from study import balance, pilots, practice, rounds
from study.plan import change_plan
from tests.evaluation.baselines.support import with_gold, work_through
from tests.study.support import CLEAN, OTHER, TYPO, ids
from tests.support.factories import (
    add_images,
    answer,
    answer_twice,
    member,
    picture,
    signed_in,
    take,
)

HOSTILE = "<b>x</b>"


def fill(project, images):
    items = with_gold(project, *[TYPO, CLEAN] * images)
    pilots.start(project, ids(items))
    for name in ("a1", "a2"):
        work_through(member(project, name), "pilot", lambda _: TYPO)
    rounds.start(project, ids(items[:1]))
    answer_twice(project, OTHER)
    practice.add(project, ids(items), "entry")
    batches.put_in_batch(project, ids(items), f"{HOSTILE}{images}")
    balance.set_target(project, images, marked=False)
    balance.save_selection(project, f"{HOSTILE}{images}", ids(items))
    return items[0]


def pages_about(item):
    return [
        f"/projects/signs/{path}"
        for path in (
            *("study", "study/rounds", "study/balance", "study/quality", "study/rights"),
            *("study/rounds/pilots/1", f"study/rounds/pilots/1/{item.key}", "images/selected"),
            *(f"images/{item.key}/black-out", f"images/{item.key}/erase", f"images/{item.key}"),
            *("dashboard", "dashboard/shortfall", "dashboard/by-round", "images?round=2"),
        )
    ]


def test_the_pages_are_for_leads_and_keep_names_as_text(project, lead):
    item, others = fill(project, 1), ["annotator", "adjudicator", "reviewer", "researcher"]
    leading, working = signed_in(lead.user), signed_in(member(project, "all", *others).user)

    for page in pages_about(item):
        assert (reply := leading.get(page)).status_code == 200, page
        assert HOSTILE not in reply.text
        assert working.get(page).status_code == 403
    for path in ("rounds/2/stop", "balance/batches/1", "quality/admit/1", "quality/retire/x"):
        assert working.post(f"/projects/signs/study/{path}").status_code == 403
        assert leading.get(f"/projects/signs/study/{path}").status_code == 405


@pytest.mark.parametrize("page", ["study", "study/balance", "study/quality", "images/selected"])
def test_more_images_take_no_more_queries(project, lead, page):
    counts, browser = [], signed_in(lead.user)
    for images in (1, 3):
        fill(project, images)
        browser.get(f"/projects/signs/{page}")
        with CaptureQueriesContext(connection) as queries:
            browser.get(f"/projects/signs/{page}")
        counts.append(len(queries))

    assert counts[0] == counts[1]


def test_an_action_takes_the_filtered_images_and_no_others(project, lead):
    add_images(project, 2, "en"), add_images(project, 1, "zh")
    sent = {"rights": "", "rights-licence": "CC0", "rights-redistributable": "False"}

    signed_in(lead.user).post("/projects/signs/images/selected?language=zh", sent)

    rights = project.items.order_by("pk").values_list("licence", "redistributable")
    assert list(rights) == [("", True), ("", True), ("CC0", False)]


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        ({"round": ""}, "A fresh round takes"),
        ({"back": ""}, "None of these images has gold"),
        ({"rights": ""}, "Fill in at least one"),
        ({"rights": "", "rights-url": "javascript:1"}, "must begin with http"),
    ],
)
def test_an_action_that_cannot_be_done_says_why(project, lead, sent, cause):
    add_images(project, 1)

    assert cause in signed_in(lead.user).post("/projects/signs/images/selected", sent).text


@pytest.mark.parametrize("boxes", ["1 2 3", "5,5,1,1", "-1,0,9,9", "0,0,9000,9", "nan,0,1,1"])
def test_a_bad_box_blacks_nothing_out(project, lead, boxes):
    [item] = add_images(project, 1)
    page = f"/projects/signs/images/{item.key}/black-out"

    assert signed_in(lead.user).post(page, {"boxes": boxes, "sure": "on"}).status_code == 200
    assert not project.erasures.exists()


def test_a_member_collects_once_the_project_screens_and_sees_only_their_own_jobs(project):
    finder, other = (signed_in(member(project, name).user) for name in ("finder", "other"))
    assert finder.get("/projects/signs/collect").status_code == 404
    change_plan(project, screens=True)

    finder.post("/projects/signs/collect", {"files": SimpleUploadedFile("a.png", picture())})

    job = f"/projects/signs/jobs/{Job.objects.get().pk}"
    assert (finder.get(job).status_code, other.get(job).status_code) == (200, 403)


def test_a_lead_corrects_a_known_answer_from_the_quality_page(project, lead):
    [item], client = add_images(project, 1), signed_in(lead.user)
    practice.add(project, [item.pk], "entry")
    answer(lead, TYPO, "known")
    correct = f"/projects/signs/study/quality/correct/{item.key}"
    assert correct in client.get("/projects/signs/study/quality").text

    assert client.post(correct).url == "/projects/signs/known"
    assert take(lead, "known").draft is not None


def test_the_dashboard_names_annotators_who_have_failed_the_entry_test(project, lead):
    practice.add(project, ids(with_gold(project, TYPO)), "entry")
    change_plan(project, pass_mark=100)
    answer(member(project, "newcomer"), OTHER, "entry")
    client = signed_in(lead.user)

    [note] = client.get("/projects/signs/dashboard").context["notes"]

    assert note.sentence.startswith("1 annotator cannot pass")
    assert "Has not passed" in client.get(note.url).text
