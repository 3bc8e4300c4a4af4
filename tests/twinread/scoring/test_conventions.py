import json
import random
from functools import partial

import pytest

from twinread.backends import BoxConvention, Frame
from twinread.errors import InputError
from twinread.formats.predictions import read_predictions
from twinread.scoring import Benchmark, ConventionError, Prediction, convert_replies, score
from twinread.scoring._benchmarks import UnsizedBenchmark

DISTINCT = ["xy-1000", "yx-1000", "xy-1", "xy-pixels"]


def random_box(rng, size):
    x, y = rng.uniform(0, 0.8) * size[0], rng.uniform(0, 0.9) * size[1]
    return [round(edge) for edge in (x, y, x + 0.2 * size[0], y + 0.08 * size[1])]


def benchmark(count=8, size=(2000, 1500)):
    rng, items = random.Random(1), []
    for n in range(count):
        box = random_box(rng, size)
        items.append(
            {
                "id": f"i{n}",
                "width": size[0],
                "height": size[1],
                "answer": {"regions": [{"box": box, "text": "OPEN"}]},
                "questions": [{"id": f"q{n}", "answer": "OPEN", "box": box}],
            }
        )
    return Benchmark.read({"format": "twinread/1", "kind": "regions", "items": items})


def frames(convention, **limits):
    return partial(Frame.within, convention=BoxConvention(convention), **limits)


def replies(gold, frame_of, prefix="q", key="bbox"):
    boxes = (frame_of(item.size).box_for_model(item.questions[0].box) for item in gold.items)
    return [
        Prediction(f"{prefix}{n}", reply=json.dumps([{"text": "OPEN", key: box}]))
        for n, box in enumerate(boxes)
    ]


def quality(gold, predictions, frame_of=None, **options):
    report = score(gold, convert_replies(gold, predictions, frame_of, **options))
    return report.get("mean_iou") or report.get("spotting", {}).get("f1", 0), report["warnings"]


@pytest.mark.parametrize("size", [(2000, 1500), (640, 480)])
@pytest.mark.parametrize("prefix", ["q", "i"])
@pytest.mark.parametrize("written", DISTINCT)
def test_only_the_right_convention_is_scored_and_the_others_name_it(size, prefix, written):
    gold = benchmark(size=size)
    predictions = replies(gold, frames(written), prefix)

    assert quality(gold, predictions, frames(written)) == (pytest.approx(1, abs=0.03), [])
    for other in set(DISTINCT) - {written}:
        with pytest.raises(ConventionError, match=rf"--box-convention {written}\."):
            convert_replies(gold, predictions, frames(other))


@pytest.mark.parametrize("seed", range(20))
def test_a_model_that_guesses_is_scored(seed):
    rng, gold = random.Random(seed), benchmark(2 + 3 * seed)
    guesses = [
        Prediction(q.id, reply=json.dumps({"text": "OPEN", "bbox": random_box(rng, (1000, 1000))}))
        for item in gold.items
        for q in item.questions
    ]

    assert len(convert_replies(gold, guesses)) == len(guesses)


def test_impossible_boxes_are_refused_even_if_wrong_unless_the_prompt_gave_the_convention():
    gold = benchmark(3)
    wrong = [
        Prediction(f"q{n}", reply='{"text": "A", "bbox": [0.9, 0, 1, 0.01]}') for n in range(3)
    ]

    with pytest.raises(ConventionError, match=r"xy-1\."):
        convert_replies(gold, wrong)
    assert quality(gold, wrong, prompted=True)[0] == 0


@pytest.mark.parametrize("prefix", ["q", "i"])
@pytest.mark.parametrize(
    ("written", "used"), [("yx-1000", "xy-1000"), ("yx-1000", "yx-1000"), ("xy-1000", "xy-1000")]
)
def test_geminis_key_is_y_first_unless_the_model_plainly_writes_x_first(prefix, written, used):
    gold = benchmark()
    predictions = replies(gold, frames(written), prefix, "box_2d")

    assert quality(gold, predictions, frames(used)) == (pytest.approx(1, abs=0.03), [])


def test_pixels_of_a_smaller_image_are_refused_with_its_area():
    gold, smaller = benchmark(), frames("xy-pixels-28", max_pixels=1_003_520)
    predictions = replies(gold, smaller)

    with pytest.raises(ConventionError) as raised:
        convert_replies(gold, predictions, frames("xy-pixels-28"))

    assert raised.value.cause.values["area"] == pytest.approx(1_003_520, rel=0.15)
    assert quality(gold, predictions, smaller)[0] > 0.97


def test_pixels_need_the_images_sizes():
    gold = benchmark()
    unsized = UnsizedBenchmark(gold.kind, gold.items)

    with pytest.raises(InputError, match="does not give its images’ sizes"):
        convert_replies(unsized, replies(gold, frames("xy-pixels")), frames("xy-pixels"))


def test_a_line_with_an_error_is_missing_whatever_it_holds(tmp_path):
    (path := tmp_path / "p.jsonl").write_text('{"id": "q0", "prediction": "OPEN", "error": "Cut."}')

    assert score(benchmark(1), read_predictions(path))["missing"] == 1
