"""The `train` commands, and `attention`."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from twinread.backends._devices import Device
from twinread.errors import InputError, Problem
from twinread_site.cli.site import open_site

app = typer.Typer()
trainers = typer.Typer(help="Train a model on a release.", no_args_is_help=True)
app.add_typer(trainers, name="train")

Release = Annotated[Path, typer.Argument(metavar="RELEASE", help="The release's folder or zip.")]
Model = Annotated[str, typer.Option(metavar="ID_OR_FOLDER", help="A transformers model.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where to save checkpoints and the model.")]
TestSets = Annotated[
    list[Path] | None,
    typer.Option(metavar="RELEASE", help="Refuse to train on this release's images. Repeatable."),
]
HeldOut = Annotated[
    Path | None, typer.Option(metavar="RELEASE", help="Evaluate on this before and after training.")
]
Lora = Annotated[
    int | None,
    typer.Option(
        metavar="RANK", help="The LoRA adapter's rank; 0 trains all weights. Default: 32."
    ),
]
DeviceOption = Annotated[
    Device, typer.Option(case_sensitive=False, help="With gpu, refuse to train on the CPU.")
]
Steps = Annotated[int | None, typer.Option(help="The number of optimiser steps.")]
Epochs = Annotated[float | None, typer.Option(help="The number of epochs, instead of --steps.")]
Batch = Annotated[int | None, typer.Option(help="Prompts in a step, over all devices.")]
LearningRate = Annotated[
    float | None, typer.Option(help="The peak learning rate. Default: 1e-5, or 1e-6 with --lora 0.")
]
MaxTokens = Annotated[int | None, typer.Option(help="The maximum length of a reply.")]
MaxSide = Annotated[int | None, typer.Option(help="Scale larger images down to this many pixels.")]
SaveEvery = Annotated[int | None, typer.Option(metavar="STEPS", help="Steps between checkpoints.")]
Seed = Annotated[int | None, typer.Option(help="The random seed.")]
TrainerOptions = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Any other setting of the trainer."),
]


@trainers.command()
def grpo(
    context: typer.Context,
    release: Release,
    model: Model,
    out: Out,
    test_set: TestSets = None,
    held_out: HeldOut = None,
    preset: Annotated[
        str,
        typer.Option(
            metavar="revico|armorocr",
            help="The paper whose settings to use. Default: revico for corrections, else armorocr.",
        ),
    ] = "",
    tasks: Annotated[
        list[str] | None,
        typer.Option(
            "--task",
            metavar="T",
            help="direct or background; text-to-box, box-to-text, spotting or grounded. "
            "Repeatable. Default: direct, or all of the last four.",
        ),
    ] = None,
    lora: Lora = None,
    device: DeviceOption = Device.AUTO,
    steps: Steps = None,
    epochs: Epochs = None,
    batch: Batch = None,
    rollouts: Annotated[int | None, typer.Option(help="Replies to sample for each prompt.")] = None,
    device_batch: Annotated[
        int | None, typer.Option(help="Replies in one pass on one device.")
    ] = None,
    steps_per_generation: Annotated[
        int | None, typer.Option(help="Training passes for each round of sampling.")
    ] = None,
    learning_rate: LearningRate = None,
    kl: Annotated[float | None, typer.Option(help="The weight of the KL penalty.")] = None,
    max_tokens: MaxTokens = None,
    max_side: MaxSide = None,
    save_every: SaveEvery = None,
    seed: Seed = None,
    trainer_options: TrainerOptions = None,
) -> None:
    """Train with GRPO, using ReViCo's multi-level reward or ArmorOCR's four rewards.

    To resume, repeat the command. Settings that you do not give come from the preset.
    """
    from twinread.formats.benchmark import read_benchmark

    if not preset:
        preset = "revico" if read_benchmark(release).kind.name == "corrections" else "armorocr"
    _train("grpo", preset.lower(), context.params)


@trainers.command()
def otsd(
    context: typer.Context,
    release: Release,
    model: Model,
    out: Out,
    test_set: TestSets = None,
    held_out: HeldOut = None,
    judge: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="The registered model that picks views. Default: --model."
        ),
    ] = "",
    preset: Annotated[
        str, typer.Option(metavar="armorocr", help="The paper whose settings to use.")
    ] = "armorocr",
    lora: Lora = None,
    device: DeviceOption = Device.AUTO,
    steps: Steps = None,
    epochs: Epochs = None,
    batch: Batch = None,
    learning_rate: LearningRate = None,
    jsd_beta: Annotated[float | None, typer.Option(help="β in ArmorOCR's equation 8.")] = None,
    gate_sharpness: Annotated[
        float | None, typer.Option(help="γ in ArmorOCR's equation 9.")
    ] = None,
    max_tokens: MaxTokens = None,
    max_side: MaxSide = None,
    save_every: SaveEvery = None,
    seed: Seed = None,
    trainer_options: TrainerOptions = None,
) -> None:
    """Train by self-distillation from a teacher that sees an easier view (ArmorOCR, stage 1).

    To resume, repeat the command. Settings that you do not give come from the preset.
    """
    _train("otsd", preset.lower(), context.params)


@app.command()
def attention(
    image: Annotated[Path, typer.Argument(metavar="IMAGE")],
    model: Model,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The PNG to write.")],
    prompt: Annotated[str, typer.Option(help="Default: the prompt of the “direct” strategy.")] = "",
    language: Annotated[
        str, typer.Option(metavar="L", help="The default prompt's language.")
    ] = "en",
    layer: Annotated[
        list[int] | None,
        typer.Option(
            help="A layer to draw, counting from 1. Repeatable. "
            "Default: two at the same relative depths as in ReViCo."
        ),
    ] = None,
    max_side: MaxSide = 1024,
    max_tokens: MaxTokens = 256,
) -> None:
    """Print a local model's reply, and draw where in the image it looked."""
    from twinread.attention import attend
    from twinread.backends import ModelSettings
    from twinread.images import prepare
    from twinread.languages import base_language, language_tag
    from twinread.strategies import STRATEGIES

    if out.suffix.lower() != ".png" or not out.parent.is_dir() or out.resolve() == image.resolve():
        raise InputError(
            Problem("--out", "Give a .png file other than IMAGE, in an existing folder.")
        )
    try:
        content = prepare(image.read_bytes()).content
    except InputError as error:
        raise error.at(image.name) from None
    prompts = STRATEGIES["direct"].templates
    prompt = prompt or prompts.get(base_language(language_tag(language)), prompts["en"])
    params: dict[str, Any] = {"model": model, "max_side": max_side, "max_tokens": max_tokens}
    with _errors_as_options(params):
        result = attend(ModelSettings(**params), content, prompt, layer or ())
    result.overlay().save(out)
    typer.echo(result.reply.strip())


def _train(method: str, preset: str, params: Mapping[str, Any]) -> None:
    """Train with a command's raw parameters, in which paths are still strings."""
    from twinread.training import PRESETS, Recipe, train

    if (method, preset) not in PRESETS:
        known = " or ".join(paper for name, paper in PRESETS if name == method)
        raise InputError(Problem("--preset", f"Use {known}."))
    changes = {f.name: params[f.name] for f in fields(Recipe) if params.get(f.name) is not None}
    if "epochs" in changes:
        if "steps" in changes:
            raise InputError("Give --steps or --epochs, not both.")
        changes["steps"] = 0
    changes["trainer_options"] = dict(map(_option, params["trainer_options"] or ()))

    judge = None
    if params.get("judge"):
        open_site()
        from questions.registry import model_named

        judge = model_named(params["judge"]).settings
    is_main_process = os.environ.get("RANK", "0") == "0"
    if is_main_process and not params["test_set"]:
        typer.echo("No --test-set was given, so nothing checks for benchmark images.", err=True)
    with (
        _errors_as_options(params),
        redirect_stdout(sys.stderr),
    ):  # The trainers print their progress.
        record = train(
            replace(PRESETS[method, preset], **changes),
            params["model"],
            Path(params["release"]),
            Path(params["out"]),
            test_sets=[Path(path) for path in params["test_set"] or ()],
            held_out=Path(params["held_out"]) if params["held_out"] else None,
            judge=judge,
        )
    if is_main_process:
        typer.echo("\n".join(_summary(record, params["out"])))


def _option(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(Problem("--set", f"Write NAME=VALUE, not “{text}”."))
    with suppress(ValueError):
        return name, json.loads(value.lower() if value.lower() in ("true", "false") else value)
    return name, value


@contextmanager
def _errors_as_options(names: Mapping[str, object]) -> Iterator[None]:
    """Reword input errors so that they name command-line options, not parameters."""
    flags = {name: f"--{name.replace('_', '-')}" for name in names} | {"trainer_options": "--set"}
    try:
        yield
    except InputError as error:
        raise InputError(*(Problem(flags.get(at, at), c) for at, c in error.problems)) from None


def _summary(record: Mapping[str, Any], out: str) -> Iterator[str]:
    yield f"Trained for {record['steps']} steps on {sum(record['prompts'].values())} prompts."
    if record["withheld"]:
        yield f"Withheld images, which were left out: {record['withheld']}."
    for figure in ("reward", "loss"):
        if figure in record.get("after", ()):
            before, after = record["before"], record["after"]
            count = len(after["replies"])
            yield f"Held-out {figure}: {before[figure]:.3f} → {after[figure]:.3f} (n = {count})"
    yield f"To run it: twinread model add NAME --local {out}"
