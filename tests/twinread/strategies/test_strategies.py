import json
from dataclasses import replace
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.support.endpoint import ScriptedEndpoint, completion, failure
from twinread.backends import BoxConvention, CallFailedError, ModelSettings, open_backend
from twinread.errors import InputError
from twinread.scoring import Benchmark, score
from twinread.strategies import (
    STRATEGIES,
    ask,
    choose_strategy,
    oracle_texts,
    strategies_for,
    transcription,
    transcription_cases,
)
from twinread.taxonomy import preset

MODEL = ModelSettings(url="https://models.example/v1", model="m", max_side=400)
OCR = ModelSettings(model="rapidocr", max_side=400)
HASHES = {"a": "1" * 64}
BOX = [80, 100, 400, 200]


def benchmark(kind, answer, taxonomy=None, **item):
    item = {"id": "a", "answer": answer, "width": 800, "height": 400, **item}
    return Benchmark.read(
        {"format": "twinread/1", "kind": kind, "taxonomy": taxonomy, "items": [item]}
    )


def typos(wrong="tongues", **item):
    answer = {"pairs": [{"wrong": wrong, "correct": "tongs"}], "text": "Use the tongues"}
    return benchmark("corrections", answer, **item)


def signs(text="OPEN", box=BOX, **item):
    return benchmark("regions", {"regions": [{"box": box, "text": text}]}, **item)


def questions(text="OPEN", box=BOX, wording="What is on the door?", **item):
    question = {"id": "a-1", "question": wording, "answer": text, "box": box}
    return signs(text, box, questions=[question], **item)


def labelled(label="tiny", taxonomy="advspot", **item):
    return benchmark("labels", {"labels": [label]}, preset(taxonomy).model_dump(), **item)


BENCHMARKS = {
    "direct": typos,
    "background": typos,
    "ocr-llm": typos,
    "grounded": questions,
    "spotting": signs,
    "labels": labelled,
}


def case_of(name, benchmark=None, settings=MODEL, hashes=HASHES, text="Some text"):
    benchmark = benchmark or BENCHMARKS[name]()
    (case,) = STRATEGIES[name].cases(benchmark, settings, hashes, {"a": text})
    return case


def scored(name, reply, settings=MODEL):
    prediction = STRATEGIES[name].prediction(case_of(name, settings=settings), reply)
    assert prediction.reply == reply
    return score(BENCHMARKS[name](), [prediction])


@pytest.mark.parametrize(
    ("benchmark", "names"),
    [
        (typos(), ["direct", "background", "ocr-llm"]),
        (questions(), ["grounded", "spotting"]),
        (questions(wording=None), ["spotting"]),
        (signs(), ["spotting"]),
        (labelled(), ["labels"]),
    ],
)
def test_the_first_strategy_that_fits_is_the_default(benchmark, names):
    assert [strategy.name for strategy in strategies_for(benchmark)] == names
    assert choose_strategy(benchmark, MODEL).name == names[0]
    assert choose_strategy(benchmark, MODEL, names[-1]).name == names[-1]


def test_an_ocr_engine_spots_by_default_and_boxes_the_projects_unit():
    assert choose_strategy(questions(), OCR).name == "spotting"
    assert case_of("spotting", settings=OCR).prompt == "lines"
    assert case_of("spotting", replace(signs(), unit="word"), settings=OCR).prompt == "words"


@pytest.mark.parametrize(("language", "word"), [("en", "is one word"), ("zh", "是一个词")])
def test_the_spotting_prompt_states_the_unit_and_what_to_leave_out(language, word):
    def prompt(**protocol):
        return case_of("spotting", replace(signs(language=language), **protocol)).prompt

    assert word in prompt(unit="word")
    assert word not in prompt(unit="line") + prompt()
    assert len({prompt(), prompt(unit="line"), prompt(has_ignored_regions=True)}) == 3


@pytest.mark.parametrize(
    ("benchmark", "settings", "name", "cause"),
    [
        (typos(), MODEL, "spotting", "Use direct, background, ocr-llm"),
        (signs(), MODEL, "grounded", "Use spotting"),
        (typos(), OCR, "", "RapidOCR only"),
        (questions(), OCR, "grounded", "RapidOCR only"),
        (benchmark("labels", {"labels": []}), MODEL, "", "No strategy fits"),
    ],
)
def test_a_strategy_that_does_not_fit_is_refused(benchmark, settings, name, cause):
    with pytest.raises(InputError, match=cause):
        choose_strategy(benchmark, settings, name)


@pytest.mark.parametrize("name", STRATEGIES)
def test_the_prompt_is_in_the_language_of_the_image(name):
    en, zh, fr = (case_of(name, BENCHMARKS[name](language=tag)) for tag in ("en", "zh-TW", "fr"))

    assert "请" in zh.prompt
    assert "请" not in en.prompt
    assert fr == en
    assert "$" not in en.prompt + zh.prompt
    assert STRATEGIES[name].templates.keys() == {"en", "zh"}


@pytest.mark.parametrize(
    ("name", "other_gold"),
    [
        *((name, typos("tonges")) for name in ("direct", "background", "ocr-llm")),
        ("grounded", questions("SHUT", [1, 2, 3, 4])),
        ("spotting", signs("SHUT", [1, 2, 3, 4])),
        ("labels", labelled("mirrored")),
    ],
)
def test_a_case_does_not_depend_on_the_gold(name, other_gold):
    assert case_of(name, other_gold) == case_of(name)


def test_background_is_one_step_before_the_direct_prompt():
    direct, background = case_of("direct").prompt, case_of("background").prompt

    assert background.endswith(direct)
    assert "describing this image" in background.removesuffix(direct)


def test_the_labels_prompt_offers_the_taxonomy():
    several, one = (case_of("labels", labelled(taxonomy=t)).prompt for t in ("advspot", "revico"))

    assert "every label" in several
    assert "the one label" in one
    for label in preset("advspot").labels.values():
        assert f"- {label.id} ({label.name}) {label.definition}" in several


def test_fields_in_a_question_or_a_text_stay_text():
    text = "$5 {text} ${box_format} \\1"

    assert text in case_of("grounded", questions(wording=text)).prompt
    assert text in case_of("ocr-llm", text=text).prompt


def test_the_fingerprint_follows_whatever_can_change_a_reply():
    changes = [
        {"model": "n"},
        {"url": "https://other.example/v1"},
        {"max_side": 500},
        {"max_tokens": 9},
        {"max_pixels": 5000},
        {"temperature": 1},
        {"extra_body": {"reasoning_effort": "low"}},
        {"box_convention": BoxConvention.YX_1000},
    ]
    cases = [
        case_of("grounded"),
        case_of("spotting"),
        case_of("grounded", hashes={"a": "2" * 64}),
        case_of("grounded", questions(wording="What is on the wall?")),
        case_of("ocr-llm", text="one"),
        case_of("ocr-llm", text="two"),
        *(case_of("grounded", settings=replace(MODEL, **change)) for change in changes),
    ]

    assert len({case.fingerprint for case in cases}) == len(cases)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("grounded", {"concurrency": 9, "timeout": 9, "retries": 9, "key_env": "KEY"}),
        ("grounded", {"temperature": 0, "max_pixels": 10**6}),
        ("grounded", {"url": f"{MODEL.url}/"}),
        ("direct", {"box_convention": BoxConvention.YX_1000}),
        ("ocr-llm", {"max_side": 500}),
    ],
)
def test_the_fingerprint_ignores_the_rest(name, change):
    changed = case_of(name, settings=replace(MODEL, **change))

    assert changed.fingerprint == case_of(name).fingerprint


def test_the_fingerprint_stays_the_same_from_one_twinread_to_the_next():
    assert case_of("spotting", settings=OCR).fingerprint == (
        "5434b46ce57781ec7ddc207a403c6e0f3ee0de7773c8700b54c12405259a9228"
    )


CONVENTIONS = [
    (replace(MODEL, box_convention="xy-1000"), "bbox", [100, 250, 500, 500]),
    (replace(MODEL, box_convention="xy-1000"), "bbox_2d", [100, 250, 500, 500]),
    (replace(MODEL, box_convention="xy-1"), "bbox", [0.1, 0.25, 0.5, 0.5]),
    (replace(MODEL, box_convention="yx-1000"), "box_2d", [250, 100, 500, 500]),
    (replace(MODEL, box_convention="xy-pixels"), "box", [40, 50, 200, 100]),
    (replace(MODEL, box_convention="xy-pixels-28", max_side=800), "bbox_2d", [81, 98, 406, 196]),
]


@pytest.mark.parametrize(("settings", "key", "box"), CONVENTIONS)
def test_a_box_in_the_models_convention_scores_as_the_gold(settings, key, box):
    reading = json.dumps({"text": "OPEN", key: box})

    answered = scored("grounded", f"```json\n{reading}\n```", settings)
    spotted = scored("spotting", f"[{reading}]", settings)

    for figures in (answered, answered["published"]):
        assert (figures["accuracy"], figures["mean_iou"]) == (1, pytest.approx(1, abs=0.001))
    assert spotted["spotting"]["f1"] == 1


def test_a_box_in_prose_is_converted_too():
    report = scored("grounded", "OPEN, at [250, 100, 500, 500].", CONVENTIONS[3][0])

    assert (report["accuracy"], report["mean_iou"]) == (1, pytest.approx(1))


def test_an_ocr_engines_boxes_are_pixels_whatever_its_settings_say():
    report = scored("spotting", '[{"text": "OPEN", "bbox": [40, 50, 200, 100]}]', OCR)

    assert report["spotting"]["f1"] == 1


def test_replies_in_the_form_that_is_asked_for_score():
    reply = 'A bakery, with [trays]. <answer>[["tongues", "tongs"]]</answer>'

    assert scored("background", reply)["token_correction"]["f1"] == 1
    assert scored("labels", '{"labels": ["tiny"]}')["accuracy"] == 1


@pytest.mark.parametrize("name", STRATEGIES)
@pytest.mark.parametrize("reply", ["", "I cannot help with that."])
def test_a_refusal_is_unparsed_and_not_missing(name, reply):
    report = scored(name, reply)

    assert (report["unparsed"], report["missing"]) == (1, 0)


@given(
    st.sampled_from(["grounded", "spotting"]),
    st.sampled_from([settings for settings, _, _ in CONVENTIONS]),
    st.lists(st.floats() | st.integers() | st.none(), min_size=3, max_size=5),
    st.text() | st.none() | st.integers(),
)
def test_any_box_gives_a_prediction_that_can_be_stored_and_scored(name, settings, box, text):
    reply = json.dumps([{"text": text, "bbox": box}])
    prediction = STRATEGIES[name].prediction(case_of(name, settings=settings), reply)

    json.dumps(prediction.answer, allow_nan=False)
    assert score(BENCHMARKS[name](), [prediction])["missing"] == 0


@pytest.mark.parametrize("name", ["grounded", "spotting"])
def test_unstorable_characters_are_replaced_in_the_answer(name):
    reply = r'[{"text": "A\u0000\ud800", "bbox": [1, 2, 3, 4]}]'
    case = case_of(name, settings=CONVENTIONS[3][0])

    assert "A\ufffd\ufffd" in str(STRATEGIES[name].prediction(case, reply).answer)


def test_the_oracle_is_the_golds_text():
    assert oracle_texts(typos()) == {"a": "Use the tongues"}
    with pytest.raises(InputError, match="1 of 1, such as “a”"):
        oracle_texts(benchmark("corrections", {"pairs": []}))


def test_an_image_has_a_case_once_it_has_been_read_even_as_blank():
    assert not list(STRATEGIES["ocr-llm"].cases(typos(), MODEL, HASHES, {}))
    assert not case_of("ocr-llm", text="").needs_image


@pytest.mark.parametrize(
    ("reader", "reply"),
    [
        (MODEL, "<think>Hm.</think>```\nUse the\ntongues\n```"),
        (OCR, '[{"text": "Use the", "bbox": [1, 2, 3, 4]}, {"text": "tongues"}]'),
    ],
)
def test_a_readers_reply_becomes_the_text(reader, reply):
    (case,) = transcription_cases(typos(), reader, HASHES)

    assert case.needs_image
    assert transcription(case, reply) == "Use the\ntongues"


def test_asking_sends_the_prompt_and_only_an_image_that_is_needed():
    file = BytesIO()
    Image.new("RGB", (8, 4)).save(file, "PNG")
    direct, blind = case_of("direct"), case_of("ocr-llm")
    steps = "[]", completion(None, refusal="No."), failure(400)

    with (
        ScriptedEndpoint(*steps) as endpoint,
        open_backend(replace(MODEL, url=endpoint.url)) as backend,
    ):
        assert ask(backend, direct, file.getvalue()).raw == "[]"
        assert ask(backend, blind, file.getvalue()).raw == "No."
        with pytest.raises(CallFailedError):
            ask(backend, blind)
        with pytest.raises(InputError, match="without its image"):
            ask(backend, direct)

    sent = [(request.prompt, bool(request.image)) for request in endpoint.requests]
    assert sent == [(direct.prompt, True), (blind.prompt, False), (blind.prompt, False)]
