from functools import partial
from io import BytesIO

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from annotation import jobs
from annotation.images import batches
from annotation.models import Batch
from annotation.queue.availability import EmptyReason, why_empty
from annotation.queue.taking import take_next
from annotation.stages import screening
from annotation.stages.base import STAGES
from imports.images import import_upload
from study.bulk import change_turn
from tests.support.factories import (
    Api,
    add_images,
    answer,
    make_project,
    member,
    pairs,
    picture,
    take,
    together,
)

KEEP, REJECT = {"keep": True}, {"keep": False}


@pytest.fixture
def project():
    return make_project(screens=True)


def find(access, *contents):
    files = [(f"{n}.png", SimpleUploadedFile("x", data)) for n, data in enumerate(contents)]
    jobs.run(import_upload(access.project, files, "", access.user, found={"source": "Walk"}).pk)
    return list(access.project.items.order_by("pk"))


def scene(seed, size=(640, 480), kind="PNG"):
    coarse = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
    Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC).save(file := BytesIO(), kind)
    return file.getvalue()


def test_only_kept_images_are_annotated_and_never_by_their_finder(project):
    finder, screener = member(project, "finder"), member(project, "screener")
    kept, rejected, _waiting = find(finder, picture(), picture(), picture())
    assert take(screener) is None

    answer(screener, KEEP | {"language": "ZH"}, "screen")
    answer(screener, REJECT | {"reason": "too_easy"}, "screen")

    assert take(finder) is None
    assert answer(screener, pairs()).item == kept
    assert take(screener) is None
    assert take(member(project, "reader", languages=["en"])) is None
    assert take(member(project, "other", languages=["zh"])).item == kept
    rejected.refresh_from_db()
    assert (rejected.state, rejected.rejected_for, kept.source) == ("rejected", "too_easy", "Walk")


@pytest.mark.parametrize(
    "verdict",
    [
        {},
        {"keep": "no"},
        KEEP | {"reason": "x"},
        KEEP | {"label": "none"},
        KEEP | {"language": "?"},
    ],
)
def test_a_bad_verdict_is_refused(project, verdict):
    add_images(project, 1)
    api = Api(member(project, "screener").user)
    seat = api.post("projects/signs/next", stage="screen").json()["assignment"]

    assert api.post(f"assignments/{seat['id']}/submit", answer=verdict).status_code == 400


def test_a_smaller_recompressed_copy_is_pointed_out_and_another_scene_is_not(project):
    screener = member(project, "screener")
    first, copy, other = find(screener, scene(1), scene(1, (320, 240), "JPEG"), scene(2))
    assert [item.lookalike for item in (first, copy, other)] == [None, first, None]
    api = Api(screener.user)
    seats = api.post("projects/signs/next", stage="screen", count=3).json()["assignments"]
    address = seats[1]["lookalike"]["thumbnail_url"].removeprefix("/api/v1/")
    assert api.get(address).status_code == 200

    api.post(f"assignments/{seats[0]['id']}/submit", answer=REJECT | {"reason": "personal"})

    assert api.get(address).status_code == 404


def test_a_lead_keeps_what_is_waiting_or_was_rejected(project):
    items, screener = add_images(project, 3), member(project, "screener")
    answer(screener, KEEP, "screen")
    answer(screener, REJECT, "screen")
    take(screener, "screen")

    assert screening.keep([item.pk for item in items]) == 2

    assert take(screener, "screen") is None
    assert project.seats.filter(stage="annotate", on_offer=True).count() == 6


@pytest.mark.django_db(transaction=True)
def test_two_screeners_never_hold_the_same_image(project):
    add_images(project, 30)
    asks = [partial(take_next, member(project, n), STAGES["screen"], 20) for n in ("s1", "s2")]

    first, second = together(*asks)

    assert len({seat.item for seat in first + second}) == len(first + second) == 30


def test_a_batch_goes_first_or_waits():
    project = make_project()
    early, late, urgent = add_images(project, 3)
    person = member(project, "a1")
    for item in (early, urgent):
        batches.put_in_batch(project, [item.pk], item.name)
    change_turn(project.batches.get(name=urgent.name), Batch.Turn.FIRST)
    change_turn(paused := project.batches.get(name=early.name), Batch.Turn.PAUSED)

    assert [answer(person, pairs()).item for _ in range(2)] == [urgent, late]
    assert (take(person), why_empty([(person, STAGES["annotate"])])[0]) == (
        None,
        EmptyReason.PAUSED,
    )
    change_turn(paused, Batch.Turn.USUAL)
    assert take(person).item == early
