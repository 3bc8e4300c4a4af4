import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from twinread.errors import InputError, Problem
from twinread_site.cli.site import open_site

app = typer.Typer()
trainers = typer.Typer(help="Train a model on a release.", no_args_is_help=True)
app.add_typer(trainers, name="train")

Release = Annotated[Path, typer.Argument(metavar="RELEASE", help="Its folder or its zip.")]
Model = Annotated[str, typer.Option(metavar="ID_OR_FOLDER", help="A transformers model.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="For the checkpoints and the model.")]
TestSets = Annotated[
    list[Path] | None,
    typer.Option(metavar="RELEASE", help="Refuse to train on any of its images. Repeatable."),
]
HeldOut = Annotated[
    Path | None, typer.Option(metavar="RELEASE", help="Measured before and after training.")
]
Lora = Annotated[int | None, typer.Option(metavar="RANK", help="Train an adapter. [all weights]")]
Steps = Annotated[int | None, typer.Option(help="Optimiser steps.")]
Epochs = Annotated[float | None, typer.Option(help="In place of --steps.")]
Batch = Annotated[int | None, typer.Option(help="Prompts in a step, over all devices.")]
LearningRate = Annotated[float | None, typer.Option(help="At its peak.")]
MaxTokens = Annotated[int | None, typer.Option(help="In a reply.")]
MaxSide = Annotated[int | None, typer.Option(help="Larger images are scaled down to this.")]
SaveEvery = Annotated[int | None, typer.Option(metavar="STEPS", help="Between checkpoints.")]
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
        str, typer.Option(metavar="revico|armorocr", help="[revico for corrections]")
    ] = "",
    tasks: Annotated[
        list[str] | None,
        typer.Option(
            "--task",
            metavar="T",
            help="direct or background; text-to-box, box-to-text, spotting or grounded. "
            "Repeatable. [direct, or all four]",
        ),
    ] = None,
    lora: Lora = None,
    steps: Steps = None,
    epochs: Epochs = None,
    batch: Batch = None,
    rollouts: Annotated[int | None, typer.Option(help="Replies to each prompt.")] = None,
    device_batch: Annotated[int | None, typer.Option(help="Replies in a device's pass.")] = None,
    steps_per_generation: Annotated[
        int | None, typer.Option(help="Passes that one round of sampling feeds.")
    ] = None,
    learning_rate: LearningRate = None,
    kl: Annotated[float | None, typer.Option(help="The weight of the KL penalty.")] = None,
    max_tokens: MaxTokens = None,
    max_side: MaxSide = None,
    save_every: SaveEvery = None,
    seed: int | None = None,
    trainer_options: TrainerOptions = None,
) -> None:
    """Reinforcement learning, with ReViCo's multi-level reward or ArmorOCR's four.

    The same command resumes. Settings that are not given are the preset's.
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
        typer.Option(metavar="NAME", help="The registered model that picks views. [--model]"),
    ] = "",
    preset: Annotated[str, typer.Option(metavar="armorocr")] = "armorocr",
    lora: Lora = None,
    steps: Steps = None,
    epochs: Epochs = None,
    batch: Batch = None,
    learning_rate: LearningRate = None,
    jsd_beta: Annotated[float | None, typer.Option(help="β of equation 8.")] = None,
    gate_sharpness: Annotated[float | None, typer.Option(help="γ of equation 9.")] = None,
    max_tokens: MaxTokens = None,
    max_side: MaxSide = None,
    save_every: SaveEvery = None,
    seed: int | None = None,
    trainer_options: TrainerOptions = None,
) -> None:
    """Self-distillation from a teacher that sees an easier view: ArmorOCR's first stage.

    The same command resumes. Settings that are not given are the preset's.
    """
    _train("otsd", preset.lower(), context.params)


@app.command()
def attention(
    image: Annotated[Path, typer.Argument(metavar="IMAGE")],
    model: Model,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The PNG to write.")],
    prompt: Annotated[str, typer.Option(help="[that of the strategy “direct”]")] = "",
    language: Annotated[str, typer.Option(metavar="L", help="Of that default prompt.")] = "en",
    layer: Annotated[
        list[int] | None, typer.Option(help="From 1. Repeatable. [as deep as ReViCo's two]")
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
        raise InputError(Problem("--out", "Name a .png of its own, in a folder that exists."))
    try:
        content = prepare(image.read_bytes()).content
    except InputError as error:
        raise error.at(image.name) from None
    prompts = STRATEGIES["direct"].templates
    prompt = prompt or prompts.get(base_language(language_tag(language)), prompts["en"])
    given: dict[str, Any] = {"model": model, "max_side": max_side, "max_tokens": max_tokens}
    with _naming_flags(given):
        found = attend(ModelSettings(**given), content, prompt, layer or ())
    found.overlay().save(out)
    typer.echo(found.reply.strip())


def _train(method: str, preset: str, given: Mapping[str, Any]) -> None:
    """`given` has the command's values by name, before Typer has made paths of them."""
    from twinread.training import PRESETS, Recipe, train

    if (method, preset) not in PRESETS:
        known = " or ".join(paper for of, paper in PRESETS if of == method)
        raise InputError(Problem("--preset", f"Use {known}."))
    changes = {f.name: given[f.name] for f in fields(Recipe) if given.get(f.name) is not None}
    if "epochs" in changes:
        if "steps" in changes:
            raise InputError("Give --steps or --epochs, not both.")
        changes["steps"] = 0
    changes["trainer_options"] = dict(map(_option, given["trainer_options"] or ()))

    judge = None
    if given.get("judge"):
        open_site()
        from questions.registry import model_named

        judge = model_named(given["judge"]).settings
    speaks = os.environ.get("RANK", "0") == "0"
    if speaks and not given["test_set"]:
        typer.echo("No --test-set is named, so nothing keeps a benchmark's images out.", err=True)
    with _naming_flags(given), redirect_stdout(sys.stderr):  # The trainers print their progress.
        record = train(
            replace(PRESETS[method, preset], **changes),
            given["model"],
            Path(given["release"]),
            Path(given["out"]),
            test_sets=[Path(path) for path in given["test_set"] or ()],
            held_out=Path(given["held_out"]) if given["held_out"] else None,
            judge=judge,
        )
    if speaks:
        typer.echo("\n".join(_summary(record, given["out"])))


def _option(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(Problem("--set", f"Write NAME=VALUE, not “{text}”."))
    with suppress(ValueError):
        return name, json.loads(value.lower() if value.lower() in ("true", "false") else value)
    return name, value


@contextmanager
def _naming_flags(names: Mapping[str, object]) -> Iterator[None]:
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
