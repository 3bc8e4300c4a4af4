"""The `synth` commands, which make synthetic training images."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from twinread.errors import InputError
from twinread.progress import progress_bar
from twinread_site.cli.site import open_site

if TYPE_CHECKING:
    from twinread.backends import ModelSettings
    from twinread.synth import Report

app = typer.Typer(help="Make synthetic images to train on.", no_args_is_help=True)

Out = Annotated[
    Path, typer.Argument(metavar="OUT", help="A new folder, or an unfinished one to resume.")
]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same release.")]
Fonts = Annotated[
    list[Path] | None,
    typer.Option(
        "--font", metavar="FILE", help="Use this instead of the default fonts. Repeatable."
    ),
]


def _model(purpose: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        metavar="NAME", help=f"A registered model that {purpose}."
    )
    return option


@app.command("hard-text")
def hard_text(
    out: Out,
    count: Annotated[int, typer.Option(min=1, help="Images to draw. Checks may drop some.")] = 260,
    seed: Seed = 0,
    size: Annotated[
        str, typer.Option(help="The image size in pixels, such as 768 or 1024x768.")
    ] = "768",
    per_image: Annotated[int, typer.Option(help="The maximum number of texts in an image.")] = 3,
    label: Annotated[
        list[str] | None, typer.Option(help="An AdvSpot label to draw. Repeatable. Default: all.")
    ] = None,
    language: Annotated[list[str] | None, typer.Option(help="en or zh. Default: both.")] = None,
    fonts: Fonts = None,
    writer: Annotated[str, _model("writes the texts, instead of Faker")] = "",
    editor: Annotated[str, _model("edits images, for aigc-fusion")] = "",
    strong: Annotated[str, _model("must be able to read each image")] = "",
    weak: Annotated[str, _model("must fail to read each image")] = "",
    processes: Annotated[
        int, typer.Option(min=0, help="Worker processes. 0 means one for each core.")
    ] = 0,
) -> None:
    """Draw text that is hard to read, with its boxes, questions and priors."""
    from twinread.synth import HardText

    if not (sides := re.fullmatch(r"(\d{1,9})(?: ?[xX×*] ?(\d{1,9}))?", size)):
        raise InputError("Give --size as 768, or as 1024x768.")
    plan = HardText(
        count=count,
        seed=seed,
        size=(int(sides[1]), int(sides[2] or sides[1])),
        per_image=per_image,
        labels=_split_commas(label),
        languages=_split_commas(language) or HardText.languages,
        fonts=fonts or (),
        writer=_model_settings(writer),
        editor=_model_settings(editor),
        strong=_model_settings(strong),
        weak=_model_settings(weak),
    )
    if not label and not editor:
        typer.echo("Leaving out aigc-fusion, which needs an image-editing --editor.", err=True)
    with progress_bar("Making images") as progress:
        report = plan.make(out, processes, progress)
    _print_report(report, out)


@app.command()
def typos(
    source: Annotated[
        Path, typer.Argument(metavar="SOURCE", help="A release of regions: its folder or zip.")
    ],
    out: Out,
    per_photo: Annotated[int, typer.Option(min=1, help="How many edits to try on each photo.")] = 1,
    seed: Seed = 0,
    types: Annotated[
        list[str] | None,
        typer.Option("--type", help="A ReViCo error type to make. Repeatable. Default: all."),
    ] = None,
    clean: Annotated[
        float,
        typer.Option(min=0, max=1, help="The share of images to edit without adding an error."),
    ] = 0.2,
    fonts: Fonts = None,
    writer: Annotated[str, _model("proposes the errors, instead of rules")] = "",
    text_only: Annotated[str, _model("must not find an error without the picture")] = "",
    editor: Annotated[str, _model("edits images, instead of a local redraw")] = "",
    examiner: Annotated[str, _model("must see the error in the result")] = "",
) -> None:
    """Put spelling errors into photos whose text and boxes are known."""
    from twinread.synth import Typos

    plan = Typos(
        source=source,
        per_photo=per_photo,
        seed=seed,
        types=_split_commas(types),
        clean=clean,
        fonts=fonts or (),
        writer=_model_settings(writer),
        text_only=_model_settings(text_only),
        editor=_model_settings(editor),
        examiner=_model_settings(examiner),
    )
    with progress_bar("Making images") as progress:
        report = plan.make(out, progress)
    _print_report(report, out)


def _split_commas(values: list[str] | None) -> list[str]:
    return [part for value in values or () for part in value.split(",") if part.strip()]


def _model_settings(name: str) -> "ModelSettings | None":
    if not name:
        return None
    open_site()
    from questions.registry import model_named

    return model_named(name).settings


def _print_report(report: "Report", out: Path) -> None:
    typer.echo(report)
    if not report.kept:
        raise InputError("Nothing was kept, so there is no release.")
    typer.echo(f"The release is in {out}. Look at its contact-sheet.png before you train on it.")
