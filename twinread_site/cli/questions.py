"""The `model` commands, and `draft`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from twinread.errors import InputError, Problem
from twinread_site.cli.site import Slug, finish, open_project, open_site

app = typer.Typer()
models = typer.Typer(help="Register the models that projects may use.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The model's name in Twinread.")]


@models.command()
def add(
    name: Name,
    url: Annotated[
        str, typer.Option(help="The URL of an OpenAI-compatible API, ending in /v1.")
    ] = "",
    model: Annotated[str, typer.Option(metavar="ID", help="The model's id on that server.")] = "",
    key_env: Annotated[
        str, typer.Option(metavar="VAR", help="The environment variable that holds the key.")
    ] = "",
    local: Annotated[
        str, typer.Option(metavar="ID_OR_FOLDER", help="A transformers model, or rapidocr.")
    ] = "",
    concurrency: Annotated[
        int | None, typer.Option(help="The maximum number of simultaneous calls.")
    ] = None,
    timeout: Annotated[
        float | None, typer.Option(help="The time limit of a call, in seconds.")
    ] = None,
    max_side: Annotated[
        int | None, typer.Option(help="Scale larger images down to this many pixels a side.")
    ] = None,
    max_tokens: Annotated[int | None, typer.Option(help="The maximum length of a reply.")] = None,
    box_convention: Annotated[
        str | None,
        typer.Option(
            help="How the model writes boxes: xy-1000, yx-1000, xy-pixels or xy-pixels-28."
        ),
    ] = None,
) -> None:
    """Register a hosted or local model. It is not contacted or loaded yet."""
    if (url or model) if local else not (url and model):
        raise InputError("Give either --url with --model, or --local.")
    open_site()
    from questions.models import VisionModel
    from questions.registry import save_model
    from twinread.backends import ModelSettings

    if local and (folder := Path(local).expanduser()).is_dir():
        local = str(folder.resolve())  # Workers have another working directory.
    options: dict[str, Any] = {
        "model": model or local,
        "url": url,
        "key_env": key_env,
        "concurrency": concurrency,
        "timeout": timeout,
        "max_side": max_side,
        "max_tokens": max_tokens,
        "box_convention": box_convention,
    }
    try:
        values = {option: value for option, value in options.items() if value is not None}
        save_model(VisionModel(name=name), ModelSettings(**values))
    except InputError as error:
        flags = {option: f"--{option.replace('_', '-')}" for option in options}
        problems = (Problem(flags.get(where, ""), cause) for where, cause in error.problems)
        raise InputError(*problems) from None
    typer.echo(f"Added {name}. To test it: twinread model try {name}")


@models.command("list")
def list_() -> None:
    """Print each model's name, id, URL and key variable, separated by tabs."""
    open_site()
    from questions.models import VisionModel

    for model in VisionModel.objects.all():
        settings = model.settings
        typer.echo(f"{model}\t{settings.model}\t{settings.url or 'local'}\t{settings.key_env}")


@models.command("try")
def try_(name: Name) -> None:
    """Test a model on an image of one word. Needs no worker."""
    open_site()
    from questions.registry import model_named, run_trial

    replied, message = run_trial(model_named(name))
    if not replied:
        raise InputError(message)
    typer.echo(message)


@models.command()
def remove(name: Name) -> None:
    """Remove a model. The questions that it drafted are kept."""
    open_site()
    from questions.registry import model_named, remove_model

    remove_model(model_named(name))
    typer.echo(f"Removed {name}.")


@app.command()
def draft(
    slug: Slug,
    model: Annotated[str, typer.Option(metavar="NAME", help="A registered model.")],
    model_checks: Annotated[
        bool,
        typer.Option("--model-checks", help="Have the model check each draft, in two more calls."),
    ] = False,
) -> None:
    """Draft a question for each gold region that has none, and list any failures."""
    project = open_project(slug)
    from questions.drafting import start_drafting
    from questions.registry import model_named

    typer.echo(finish(start_drafting(project, model_named(model), model_checks=model_checks)))
