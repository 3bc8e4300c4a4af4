import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from twinread.errors import InputError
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
    typer.Option("--font", metavar="FILE", help="In place of the usual fonts. May be repeated."),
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
    size: Annotated[str, typer.Option(help="In pixels: 768, or 1024x768.")] = "768",
    per_image: Annotated[int, typer.Option(help="The most texts in one image.")] = 3,
    label: Annotated[
        list[str] | None, typer.Option(help="One of AdvSpot's; all by default. May be repeated.")
    ] = None,
    language: Annotated[list[str] | None, typer.Option(help="en or zh; both by default.")] = None,
    fonts: Fonts = None,
    writer: Annotated[str, _model("writes the texts, in place of Faker")] = "",
    editor: Annotated[str, _model("edits images, for aigc-fusion")] = "",
    strong: Annotated[str, _model("must be able to read an image")] = "",
    weak: Annotated[str, _model("must not be able to read it")] = "",
    processes: Annotated[int, typer.Option(min=0, help="0 is one for each core.")] = 0,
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
        labels=_listed(label),
        languages=_listed(language) or HardText.languages,
        fonts=fonts or (),
        writer=_registered(writer),
        editor=_registered(editor),
        strong=_registered(strong),
        weak=_registered(weak),
    )
    if not label and not editor:
        typer.echo("Leaving out aigc-fusion, which needs an image-editing --editor.", err=True)
    with _bar() as progress:
        report = plan.make(out, processes, progress)
    _tell(report, out)


@app.command()
def typos(
    source: Annotated[
        Path, typer.Argument(metavar="SOURCE", help="A release of regions: its folder or zip.")
    ],
    out: Out,
    per_photo: Annotated[int, typer.Option(min=1, help="Edits to try of each photo.")] = 1,
    seed: Seed = 0,
    types: Annotated[
        list[str] | None,
        typer.Option("--type", help="One of ReViCo's; all by default. May be repeated."),
    ] = None,
    clean: Annotated[
        float, typer.Option(min=0, max=1, help="The share that is edited without an error.")
    ] = 0.2,
    fonts: Fonts = None,
    writer: Annotated[str, _model("proposes the errors, in place of rules")] = "",
    text_only: Annotated[str, _model("must not find an error without the picture")] = "",
    editor: Annotated[str, _model("edits images, in place of a local redraw")] = "",
    examiner: Annotated[str, _model("must see the error in the result")] = "",
) -> None:
    """Put spelling errors into photos whose text and boxes are known."""
    from twinread.synth import Typos

    plan = Typos(
        source=source,
        per_photo=per_photo,
        seed=seed,
        types=_listed(types),
        clean=clean,
        fonts=fonts or (),
        writer=_registered(writer),
        text_only=_registered(text_only),
        editor=_registered(editor),
        examiner=_registered(examiner),
    )
    with _bar() as progress:
        report = plan.make(out, progress)
    _tell(report, out)


def _listed(values: list[str] | None) -> list[str]:
    return [part for value in values or () for part in value.split(",") if part.strip()]


def _registered(name: str) -> "ModelSettings | None":
    if not name:
        return None
    open_site()
    from questions.registry import model_named

    return model_named(name).settings


@contextmanager
def _bar() -> Iterator[Callable[[int, int], None]]:
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Making images", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _tell(report: "Report", out: Path) -> None:
    typer.echo(report)
    if not report.kept:
        raise InputError("Nothing was kept, so there is no release.")
    typer.echo(f"The release is in {out}. Look at its contact-sheet.png before you train on it.")
