"""The `model` commands."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from twinread.errors import InputError, Problem
from twinread_site.cli.site import open_site

if TYPE_CHECKING:
    from inference.models import VisionModel

app = typer.Typer(help="Register the models that projects may use.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The model's name in Twinread.")]
Url = Annotated[
    str | None, typer.Option(help="The URL of an OpenAI-compatible API, ending in /v1.")
]
ModelId = Annotated[str | None, typer.Option(metavar="ID", help="The model's id on that server.")]
KeyEnv = Annotated[
    str | None, typer.Option(metavar="VAR", help="The environment variable that holds the key.")
]
Local = Annotated[
    str | None, typer.Option(metavar="ID_OR_FOLDER", help="A transformers model, or rapidocr.")
]
Concurrency = Annotated[int | None, typer.Option(help="The maximum number of simultaneous calls.")]
Timeout = Annotated[float | None, typer.Option(help="The time limit of a call, in seconds.")]
MaxSide = Annotated[
    int | None, typer.Option(help="Scale larger images down to this many pixels a side.")
]
MaxPixels = Annotated[int | None, typer.Option(help="Scale larger images down to this area.")]
MaxTokens = Annotated[
    int | None, typer.Option(help="The maximum length of a reply, including reasoning.")
]
Convention = Annotated[
    str | None,
    typer.Option(
        help="How the model writes boxes: xy-1000, yx-1000, xy-1, xy-pixels or xy-pixels-28."
    ),
]
Temperature = Annotated[
    float | None, typer.Option(metavar="T", help="Default: 0, unless the server refuses that.")
]
ExtraBody = Annotated[
    str | None,
    typer.Option(metavar="JSON", help="More fields for each request. null removes a field."),
]
Device = Annotated[
    str | None, typer.Option(metavar="auto|gpu|cpu", help="Where a local model runs.")
]


@app.command("add", help="Register a hosted or local model. It is not contacted or loaded yet.")
@app.command("set", help="Change a model's settings. Those that are not given stay as they are.")
def add_or_set(
    context: typer.Context,
    name: Name,
    url: Url = None,
    model: ModelId = None,
    key_env: KeyEnv = None,
    local: Local = None,
    concurrency: Concurrency = None,
    timeout: Timeout = None,
    max_side: MaxSide = None,
    max_pixels: MaxPixels = None,
    max_tokens: MaxTokens = None,
    box_convention: Convention = None,
    temperature: Temperature = None,
    extra_body: ExtraBody = None,
    device: Device = None,
) -> None:
    is_new = context.info_name == "add"
    if (url or model) if local else is_new and not (url and model):
        raise InputError("Give either --url with --model, or --local.")
    open_site()
    from inference.models import VisionModel
    from questions.registry import model_named

    given = {option: value for option, value in context.params.items() if value is not None}
    del given["name"]
    if given.pop("local", None) and local:
        folder = Path(local).expanduser()  # Made absolute, since workers run in another folder.
        given = {"key_env": "", "extra_body": {}} | given
        given |= {"model": str(folder.resolve()) if folder.is_dir() else local, "url": ""}
    if extra_body is not None:
        try:
            given["extra_body"] = json.loads(extra_body or "{}")
        except (ValueError, RecursionError) as error:
            raise InputError(Problem("--extra-body", f"This is not valid JSON: {error}")) from None
    _save(VisionModel(name=name, options={}) if is_new else model_named(name), given)
    typer.echo(
        f"{'Added' if is_new else 'Changed'} {name}. To test it: twinread model check {name}"
    )


def _save(model: "VisionModel", changes: dict[str, Any]) -> None:
    from questions.registry import save_model
    from twinread.backends import ModelSettings

    try:
        save_model(model, ModelSettings(**model.options | changes))
    except InputError as error:
        problems = (
            Problem("" if field == "name" else f"--{field.replace('_', '-')}", cause)
            for field, cause in error.problems
        )
        raise InputError(*problems) from None


@app.command("list")
def list_() -> None:
    """Print each model's name, id, URL and key variable, separated by tabs."""
    open_site()
    from inference.models import VisionModel

    for model in VisionModel.objects.all():
        settings = model.settings
        typer.echo(f"{model}\t{settings.model}\t{settings.url or 'local'}\t{settings.key_env}")


@app.command("try", hidden=True)
@app.command()
def check(name: Name) -> None:
    """Test whether a model answers, sees images and reasons, and how it writes boxes."""
    open_site()
    from questions.registry import model_named, run_trial

    trial = run_trial(model_named(name))
    if not trial.replied:
        raise InputError(trial.message)
    typer.echo(trial.message)
    if not trial.works:
        raise typer.Exit(1)


@app.command()
def remove(name: Name) -> None:
    """Remove a model. The questions that it drafted are kept."""
    open_site()
    from questions.registry import model_named, remove_model

    remove_model(model_named(name))
    typer.echo(f"Removed {name}.")
