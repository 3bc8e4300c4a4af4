"""A run's boxes: behind a server that scales images down, in the wrong convention, and rescored."""

from io import BytesIO

import pytest
from PIL import Image

from annotation.images.items import add_items, store_image
from annotation.models import Item
from evaluation.models import Run
from evaluation.scores import current_report
from evaluation.status import status_of
from tests.evaluation.support import freeze, register, run_to_its_end
from tests.support.factories import answer_twice, make_project, region
from tests.support.seeing import qwen_grid, spotter
from twinread.images import prepare

BOXES = [(100 + 250 * n, 1300 - 300 * n, 500 + 250 * n, 1400 - 300 * n) for n in range(4)][::-1]
WORDS = ["OPEN"] * 4


@pytest.fixture
def release():
    image, file = Image.new("L", (2000, 1500), 255), BytesIO()
    for box in BOXES:
        image.paste(0, box)
    image.save(file, "PNG")
    project = make_project("regions")
    add_items(project, [Item(image=store_image(prepare(file.getvalue())), language="en")])
    answer_twice(project, {"regions": [region("OPEN", box) for box in BOXES]})
    return freeze(project)


def test_a_server_with_the_usual_limit_needs_no_setting(release, endpoint):
    endpoint.script(spotter(WORDS, qwen_grid(1_003_520)))

    run = run_to_its_end(release, register(endpoint, box_convention="xy-pixels-28"))

    assert (run.score["spotting"]["f1"], run.score["warnings"]) == (1, [])


@pytest.mark.parametrize(
    ("grid", "used", "advice", "fix"),
    [
        (qwen_grid(400_000), "xy-pixels-28", "--max-pixels", {"max_pixels": 400_000}),
        (lambda _: (1, 1), "xy-1000", "--box-convention xy-1.", {"box_convention": "xy-1"}),
    ],
)
def test_boxes_that_do_not_fit_stop_the_run_until_fixed(release, endpoint, grid, used, advice, fix):
    endpoint.script(spotter(WORDS, grid))

    run = run_to_its_end(release, register(endpoint, box_convention=used))

    assert not run.is_ranked
    assert advice in status_of(run).causes[0]
    fixed = run_to_its_end(release, register(endpoint, **{"box_convention": used} | fix))
    assert (fixed, fixed.score["spotting"]["f1"]) == (run, 1)


def test_an_earlier_run_is_read_again_at_the_size_that_it_was_sent(release, endpoint):
    run = run_to_its_end(release, register(endpoint, box_convention="xy-pixels"))
    reply = "".join(f"<ref>OPEN</ref><box>[{list(box)}]</box>" for box in BOXES)
    run.predictions.update(reply=reply, answer=None)
    del run.settings["max_pixels"]
    Run.objects.update(settings=run.settings, score=run.score | {"definitions": 2})

    assert current_report(Run.objects.get())["spotting"]["f1"] == 1
    assert run.predictions.get().answer["regions"][0]["box"] == list(BOXES[0])
