"""The `project` commands."""

from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated

import typer

from twinread.errors import InputError, Problem
from twinread.formats.taxonomies import load_taxonomy
from twinread.kinds import KINDS
from twinread.taxonomy import Taxonomy
from twinread_site.cli.site import Slug, open_project, open_site

app = typer.Typer(help="Create projects and change their settings.", no_args_is_help=True)


class Policy(StrEnum):
    ADJUDICATE = auto()
    DROP = auto()


class TextTolerance(StrEnum):
    EXACT = auto()
    CASE = auto()
    LETTERS = auto()


class Unit(StrEnum):
    WORD = auto()
    LINE = auto()
    ANY = auto()


UNIT = "How much text one region holds."
SCREEN = "Have somebody keep or reject each new image before it is annotated."
POLICY = "What to do when the two answers differ."
Name = Annotated[str, typer.Option(help="The title that pages show.")]
TaxonomySource = Annotated[
    str | None, typer.Option("--taxonomy", metavar="revico|advspot|FILE", help="The labels.")
]
Multiple = Annotated[
    bool | None,
    typer.Option("--multiple/--single", help="With --taxonomy: allow several labels, or one."),
]


@app.command()
def create(
    slug: Slug,
    kind: Annotated[str, typer.Option(metavar="|".join(KINDS), help="What annotators mark.")],
    taxonomy: TaxonomySource = None,
    multiple: Multiple = None,
    on_disagreement: Annotated[Policy, typer.Option(help=POLICY)] = Policy.ADJUDICATE,
    name: Name = "",
    unit: Annotated[Unit, typer.Option(help=UNIT)] = Unit.ANY,
    screen: Annotated[bool, typer.Option("--screen", help=SCREEN)] = False,
) -> None:
    """Create a project."""
    labels = _taxonomy(taxonomy, multiple)
    open_site()
    from annotation.projects.configuration import create_project

    create_project(
        slug,
        kind,
        name=name,
        taxonomy=labels,
        on_disagreement=on_disagreement.value,
        unit=unit.value,
        screens=screen,
    )
    typer.echo(f"Created {slug}.")


@app.command("set")
def change(
    slug: Slug,
    name: Name = "",
    taxonomy: TaxonomySource = None,
    multiple: Multiple = None,
    guidelines: Annotated[Path | None, typer.Option(help="A Markdown file.")] = None,
    on_disagreement: Annotated[Policy | None, typer.Option(help=POLICY)] = None,
    min_iou: Annotated[
        float | None, typer.Option(help="The minimum IoU at which two boxes match.")
    ] = None,
    edge_tolerance: Annotated[
        float | None,
        typer.Option(help="Boxes also match if every edge is within this many pixels."),
    ] = None,
    text_tolerance: Annotated[
        TextTolerance | None, typer.Option(help="How closely two transcriptions must match.")
    ] = None,
    unit: Annotated[Unit | None, typer.Option(help=UNIT)] = None,
    screen: Annotated[bool | None, typer.Option(help=SCREEN)] = None,
    oracle: Annotated[
        bool | None, typer.Option(help="Have reviewers transcribe gold images.")
    ] = None,
    send_restricted_images: Annotated[
        bool | None,
        typer.Option(help="Allow sending flagged and withheld images to hosted models."),
    ] = None,
) -> None:
    """Change a project's settings, taxonomy or guidelines."""
    project = open_project(slug)
    from study.project_settings import change_project

    change_project(
        project,
        name=name,
        taxonomy=_taxonomy(taxonomy, multiple),
        guidelines=_read_guidelines(guidelines) if guidelines else None,
        on_disagreement=on_disagreement,
        min_iou=min_iou,
        edge_tolerance=edge_tolerance,
        text_tolerance=text_tolerance,
        unit=unit,
        screen=screen,
        oracle=oracle,
        send_restricted_images=send_restricted_images,
    )
    typer.echo(f"Changed {slug}.")


@app.command("list")
def list_projects() -> None:
    """Print each project's slug, kind and name."""
    open_site()
    from annotation.models import Project

    for project in Project.objects.all():
        typer.echo(f"{project.slug}\t{project.kind_name}\t{project.name}")


def _read_guidelines(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(Problem(path.name, "Save this file as UTF-8.")) from None


def _taxonomy(source: str | None, multiple: bool | None) -> Taxonomy | None:
    if source is None:
        if multiple is not None:
            raise InputError("--multiple and --single go with --taxonomy.")
        return None
    taxonomy = load_taxonomy(source)
    return taxonomy if multiple is None else taxonomy.model_copy(update={"multiple": multiple})
