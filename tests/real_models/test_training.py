"""Real optimiser steps of both trainers, with images, on tiny random models."""

import gc
import json
from dataclasses import replace

import pytest
import torch
from PIL import ImageOps
from safetensors.torch import load_file
from transformers import Trainer
from typer.testing import CliRunner

from tests.real_models.equations import direct_loss
from tests.real_models.pictures import sign as large
from tests.real_models.tiny import reply_of
from tests.support.endpoint import ScriptedEndpoint
from tests.twinread.training.releases import picture, sign, typo, write_release
from twinread.backends import ModelSettings, open_backend
from twinread.backends._local import build_inputs, load
from twinread.errors import InputError
from twinread.training import PRESETS, train
from twinread.training._examples import reading_examples, task_examples
from twinread.training._grpo import grpo_arguments, grpo_trainer
from twinread.training._otsd import Lesson, OtsdTrainer, otsd_arguments
from twinread.training._releases import Release
from twinread_site.cli import app

SHORT = {"steps": 3, "batch": 2, "max_tokens": 12, "learning_rate": 0.01, "warmup": 0, "lora": 0}
GRPO = replace(PRESETS["grpo", "armorocr"], **SHORT, rollouts=4, steps_per_generation=1)
OTSD = replace(PRESETS["otsd", "armorocr"], **SHORT)


@pytest.fixture(autouse=True, scope="module")
def _quick_collections():
    """Freeze imported objects, so that each training's garbage collection skips them."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture
def signs(tmp_path):
    prior = {"prior": "It is printed in black."}
    words = ("open", "bakery", "tea", "station")
    return write_release(tmp_path / "signs", *(sign(word, synthesis=prior) for word in words))


@pytest.fixture
def unseen(tmp_path):
    return write_release(tmp_path / "unseen", sign("garden"), sign("lane"))


def weights(folder):
    return load_file(f"{folder}/model.safetensors")


def changed(before, after):
    assert before.keys() == after.keys()
    return {name for name in before if not torch.equal(before[name], after[name])}


def logged(record, figure):
    return [entry[figure] for entry in record["log"] if entry.get(figure) is not None]


def otsd_trainer(model, release, out, recipe):
    lessons = [
        Lesson(example, "flipped")
        for example in reading_examples(Release(release, for_training=True))
    ]
    return OtsdTrainer(ModelSettings(model=model), lessons, recipe, otsd_arguments(recipe, out, 1))


@pytest.mark.parametrize("lora", [0, 4])
@pytest.mark.parametrize("recipe", [GRPO, OTSD], ids=["grpo", "otsd"])
def test_steps_change_the_weights_and_leave_a_model_that_runs(
    recipe, lora, tiny_model, signs, tmp_path
):
    record = train(replace(recipe, lora=lora, steps=4), tiny_model, signs, out := tmp_path / "out")

    assert record["steps"] == 4
    assert max(logged(record, "grad_norm")) > 0.001
    moved = changed(weights(tiny_model), weights(out))
    assert any("text_model.layers" in name for name in moved)
    assert any("vision_model" in name for name in moved) == (not lora)
    with open_backend(ModelSettings(model=str(out), max_tokens=30)) as backend:
        assert reply_of(backend, "read", picture("open"))


@pytest.mark.parametrize("recipe", [GRPO, OTSD], ids=["grpo", "otsd"])
def test_the_papers_architecture_trains_on_images_of_several_sizes(recipe, tiny_qwen, tmp_path):
    wide = sign("gate", content=large("gate", (256, 192)), width=256, height=192)
    release = write_release(tmp_path / "mixed", sign("open"), wide)
    recipe = replace(recipe, lora=4, steps=2, tasks=["box-to-text"])

    record = train(recipe, tiny_qwen, release, out := tmp_path / "out")

    assert max(logged(record, "grad_norm")) > 0.001
    assert changed(weights(tiny_qwen), weights(out))


def test_the_multi_level_reward_teaches_a_model_to_call_clean_images_clean(tiny_model, tmp_path):
    seen = write_release(tmp_path / "seen", typo("open"), typo("tea"), kind="corrections")
    held_out = write_release(tmp_path / "held", typo("lane"), typo("gate"), kind="corrections")
    recipe = replace(
        PRESETS["grpo", "revico"], **SHORT | {"steps": 8, "max_tokens": 4}, device_batch=12
    )

    record = train(recipe, tiny_model, seen, tmp_path / "out", held_out=held_out)

    assert logged(record, "rewards/multi_level/mean") == logged(record, "reward")
    assert (record["before"]["reward"], record["after"]["reward"]) == (0, 1)


def test_grpo_gives_the_model_the_tokens_that_a_run_does(tiny_model, tmp_path):
    release = write_release(tmp_path / "odd", sign("<image>"), sign("b"))
    settings = ModelSettings(model=tiny_model)
    examples = task_examples(Release(release, for_training=True), ["text-to-box"], settings)
    trainer = grpo_trainer(settings, examples, GRPO, grpo_arguments(GRPO, tmp_path, 1, 2))

    batch = trainer._generate_and_score_completions([trainer.train_dataset[0] for _ in range(4)])

    asked = build_inputs(examples[0].prompt, examples[0].image(settings), *load(tiny_model))
    assert batch["prompt_ids"][0].tolist() == asked["input_ids"][0].tolist()
    assert torch.equal(batch["pixel_values"][0], asked["pixel_values"][0])


@pytest.mark.parametrize("lora", [0, 4])
def test_the_loss_falls_and_is_still_taken_from_the_first_model(
    lora, tiny_model, signs, tmp_path, monkeypatch
):
    recipe = replace(OTSD, lora=lora, jsd_beta=0.3, gate_sharpness=2, learning_rate=0.002)
    trainer = otsd_trainer(tiny_model, signs, tmp_path / "out", recipe)
    processor, first = load(tiny_model)
    text = "a<analyze>red</analyze><answer>op</answer><end>"
    reply, roles = processor.tokenizer(text)["input_ids"], [0, 0, 1, 1, 1, 0, 0, 2, 2, 0, 0]
    monkeypatch.setattr(trainer, "sample", lambda _: torch.tensor(reply))
    lesson = trainer.train_dataset[0]
    image = lesson.example.image(trainer.settings)
    (before,) = trainer.held_out_losses([lesson])

    trainer.train()

    (after,) = trainer.held_out_losses([lesson])

    def expectations(model, prompt, shown):
        """Return the logits from one pass for each token, which sees only those before it."""
        inputs = build_inputs(prompt, shown, processor, model)
        ids, pixels = inputs["input_ids"][0].tolist(), inputs["pixel_values"]
        return [
            model(input_ids=torch.tensor([ids + reply[:i]]), pixel_values=pixels)
            .logits[0, -1]
            .tolist()
            for i in range(len(reply))
        ]

    student = expectations(trainer.model, lesson.example.prompt, image)
    teacher = expectations(first, lesson.example.teacher_prompt, ImageOps.mirror(image))
    assert student != expectations(first, lesson.example.prompt, image)
    assert after == pytest.approx(direct_loss(student, teacher, roles, 0.3, 2), rel=1e-3)
    assert after < 0.9 * before
    if not lora:
        assert not changed(first.state_dict(), trainer.teacher.state_dict())
        assert all(weight.grad is None for weight in trainer.teacher.parameters())


@pytest.mark.parametrize("recipe", [GRPO, replace(OTSD, lora=4)], ids=["grpo", "otsd"])
def test_an_interrupted_training_ends_where_a_whole_one_does(
    recipe, tiny_model, signs, unseen, tmp_path, monkeypatch
):
    def run(folder, recipe=recipe):
        return train(replace(recipe, save_every=1), tiny_model, signs, folder, held_out=unseen)

    whole, out, steps = run(tmp_path / "whole"), tmp_path / "out", []
    usual = Trainer.training_step

    def step(self, *arguments, **options):
        steps.append(self.state.global_step)
        if steps == [0, 0, 1, 1, 2]:
            raise KeyboardInterrupt
        return usual(self, *arguments, **options)

    monkeypatch.setattr(Trainer, "training_step", step)
    with pytest.raises(KeyboardInterrupt):
        run(out)
    (out / "checkpoints" / "checkpoint-3").mkdir()  # As a crash while saving leaves it.
    with pytest.raises(InputError, match="differs in seed"):
        run(out, replace(recipe, seed=1))
    resumed = run(out)

    assert steps[5:] == [2, 2]
    assert not changed(weights(tmp_path / "whole"), weights(out))
    assert (resumed["before"], resumed["after"]) == (whole["before"], whole["after"])
    record = json.loads((out / "training.json").read_text())
    assert run(out) == record

    del record["steps"], record["after"]  # As if it had stopped after its last step.
    (out / "training.json").write_text(json.dumps(record))
    (out / "model.safetensors").unlink()
    assert run(out)["steps"] == 3
    assert not changed(weights(tmp_path / "whole"), weights(out))
    assert steps[5:] == [2, 2]


def test_the_judge_sees_each_image_once_even_if_settings_change(tiny_model, tmp_path):
    release = write_release(tmp_path / "one", sign("open"))
    with ScriptedEndpoint("", "nepo", "opem", "OPEN") as endpoint:
        judge = ModelSettings(url=endpoint.url, model="judge")
        with pytest.raises(InputError, match="cannot be loaded"):
            train(OTSD, str(release), release, tmp_path / "out", judge=judge)

        record = train(OTSD, tiny_model, release, tmp_path / "out", judge=judge)

    assert record["views"] == {"flipped": 1}
    assert len(endpoint.requests) == 4


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"batch": 64, "steps_per_generation": 64}, "takes 64 prompts, and there are 16"),
        ({"trainer_options": {"colour": 1}}, "colour"),
    ],
)
def test_settings_that_cannot_work_are_refused(changes, cause, tiny_model, signs, tmp_path):
    with pytest.raises(InputError, match=cause):
        train(replace(GRPO, **changes), tiny_model, signs, tmp_path / "out")


def test_the_commands(tiny_model, signs, unseen, tmp_path):
    def twinread(*arguments):
        return CliRunner().invoke(app, map(str, arguments), catch_exceptions=False).stdout

    first, second, photo = tmp_path / "first", tmp_path / "second", tmp_path / "photo.png"
    short = ["--batch", 2, "--max-tokens", 8, "--lora", 2, "--held-out", unseen]
    photo.write_bytes(picture("lane"))

    distilled = twinread("train", "otsd", signs, "--model", tiny_model, "--out", first, *short)
    refined = twinread(
        *("train", "grpo", signs, "--model", first, "--out", second, *short, "--epochs", 1),
        *("--task", "spotting", "--task", "grounded", "--set", "max_grad_norm=0.5"),
    )
    twinread("attention", photo, "--model", second, "--out", tmp_path / "a.png", "--max-tokens", 4)

    assert distilled.startswith("Trained for 4 steps on 4 prompts.\nHeld-out reward: ")
    assert "\nHeld-out loss: " in distilled
    assert refined.startswith("Trained for 4 steps on 8 prompts.\n")
    assert refined.endswith(f"twinread model add NAME --local {second}\n")
    plan = json.loads((second / "training.json").read_text())["plan"]
    assert (plan["kl"], plan["trainer_options"]) == (0.04, {"max_grad_norm": 0.5})
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
