import json
from collections import Counter

import pytest

from tests.twinread.training.releases import BOX, sign, typo, write_release
from twinread.backends import ModelSettings
from twinread.errors import InputError
from twinread.strategies import STRATEGIES
from twinread.taxonomy import preset
from twinread.training._examples import REWARDS, reading_examples, task_examples
from twinread.training._releases import Release

SETTINGS = ModelSettings(model="m")


@pytest.fixture
def release(tmp_path):
    return lambda *items, **facts: Release(
        write_release(tmp_path / "signs", *items, **facts), for_training=True
    )


def regions(*texts, **more):
    return {"regions": [{"box": BOX, "text": text, **more} for text in texts]}


@pytest.mark.parametrize("task", ["direct", "background", "grounded", "spotting"])
def test_prompts_are_those_of_a_run(task, release):
    make, kind = (typo, "corrections") if task in ("direct", "background") else (sign, "regions")
    source = release(make("open"), make("tea", language="zh-CN"), kind=kind)

    cases = STRATEGIES[task].cases(source.benchmark, SETTINGS, {"open": "", "tea": ""})

    prompts = [example.prompt for example in task_examples(source, [task], SETTINGS)]
    assert prompts == [case.prompt for case in cases]
    assert len(set(prompts)) == 2


def test_the_right_reply_to_each_task_earns_its_whole_reward(release):
    box = [100, 300, 900, 700]
    right = {
        "text-to-box": str(box),
        "box-to-text": "open",
        "spotting": json.dumps([{"text": "open", "bbox": box}]),
        "grounded": json.dumps({"text": "open", "bbox": box}),
    }

    examples = task_examples(release(sign("open")), [], SETTINGS)

    earned = {e.task: REWARDS[e.task](right[e.task], e.target) for e in examples}
    assert earned == dict.fromkeys(right, 1)
    assert str(box) in examples[1].prompt


def test_what_has_no_one_right_answer_is_not_asked(release):
    item = sign("a", answer=regions("Tea", "TEA", "open", ""), questions=[])
    withheld = sign("b", image=None, sha256="0" * 64)
    source = release(item, withheld, protocol={"on_disagreement": "drop"})

    examples = task_examples(source, [], SETTINGS)

    assert Counter(e.task for e in examples) == {"text-to-box": 1, "box-to-text": 3}


def test_a_question_without_a_box_is_only_asked_and_takes_any_accepted_answer(release):
    item = sign("open")
    item["questions"][0] |= {"boxless": True, "also_accepted": ["ouvert"]}

    (example,) = task_examples(release(item), [], SETTINGS)

    earned = [REWARDS[example.task](reply, example.target) for reply in ("OPEN", "ouvert", "shut")]
    assert (example.task, earned) == ("grounded", [1, 1, 0])


@pytest.mark.parametrize(
    ("item", "facts", "tasks", "cause"),
    [
        (sign("a"), {}, ["direct"], "“direct” is not a task for regions"),
        (sign("a", questions=[]), {}, ["spotting", "grounded"], "anything for grounded"),
        (sign("a", image=None, sha256="0"), {}, [], "No image has anything"),
        (sign("a"), {"protocol": {"on_disagreement": "drop"}}, ["spotting"], "leaves some"),
        (sign("a", imported={"partial": True}), {}, ["spotting"], "leaves some"),
        (sign("a", answer={"labels": []}), {"kind": "labels"}, [], "not of labels"),
    ],
)
def test_tasks_that_do_not_fit_are_refused(item, facts, tasks, cause, release):
    with pytest.raises(InputError, match=f"signs: .*{cause}"):
        task_examples(release(item, **facts), tasks, SETTINGS)


def test_only_the_teacher_is_given_the_text_and_the_prior(release):
    taxonomy = preset("advspot")
    made = sign("bakery", synthesis={"prior": "Dots spell it, for $5."})
    real = sign("b", answer=regions("cake", "tea", labels=["mirrored"]))
    blank = sign("c", answer=regions())

    first, second = reading_examples(release(made, real, blank, taxonomy=taxonomy.model_dump()))

    assert first.prompt == second.prompt
    assert first.teacher_prompt.endswith(first.prompt)
    assert "Dots spell it, for $5." in first.teacher_prompt
    assert "bakery" in first.teacher_prompt
    assert taxonomy.labels["mirrored"].definition in second.teacher_prompt
    assert "cake\ntea" in second.teacher_prompt


def test_distillation_needs_some_text(release):
    with pytest.raises(InputError, match="OTSD needs"):
        reading_examples(release(sign("a", answer={"pairs": []}), kind="corrections"))


def test_the_teachers_text_runs_from_the_top(release):
    regions = [{"box": [0, 50, 90, 90], "text": "low"}, {"box": [9, 0, 90, 40], "text": "high"}]

    (example,) = reading_examples(release(sign("a", answer={"regions": regions}, questions=[])))

    assert example.target == "high\nlow"
