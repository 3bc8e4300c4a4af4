from pathlib import Path
from typing import Annotated, Any

import typer

from twinread.errors import InputError
from twinread_site.cli.site import Slug, finish, open_project

app = typer.Typer(help="Bring in images or answers.", no_args_is_help=True)

ANSWER_FILES = (
    "Label Studio JSON, CVAT XML, COCO JSON, ICDAR gt_*.txt, CSV, TSV, xlsx or JSON Lines; or "
    "folders or zips of them."
)
Annotators = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Whose the files are: once for all, or once for each."),
]
Renames = Annotated[
    list[str] | None, typer.Option(metavar="OLD=NEW", help="Another name for an annotator.")
]
SkipEmpty = Annotated[
    bool,
    typer.Option("--skip-empty", help="Take another tool's unmarked images as not yet answered."),
]
TextField = Annotated[
    str, typer.Option(metavar="NAME", help="The other tool's field that holds the transcription.")
]


@app.command()
def images(
    slug: Slug,
    path: Annotated[Path, typer.Argument(help="A folder, a zip or a manifest.")],
    language: Annotated[str, typer.Option(help="For images whose manifest names none.")] = "",
    batch: Annotated[str, typer.Option(metavar="NAME", help="Put the new images in it.")] = "",
) -> None:
    """Import images. A bad file is named, and the rest still go in."""
    project = open_project(slug)
    from annotation.image_imports import import_path

    typer.echo(finish(import_path(project, path, language, batch)))


@app.command()
def answers(
    slug: Slug,
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help=f"{ANSWER_FILES} Or finished gold: a release, AdvSpot's JSON, a VLMEvalKit TSV.",
        ),
    ],
    annotator: Annotators = None,
    rename: Renames = None,
    text_field: TextField = "",
    skip_empty: SkipEmpty = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")
    ] = False,
) -> None:
    """Import blind answers or finished gold: all of it, or none."""
    options = reading_options(annotator, rename, text_field, skip_empty)
    project = open_project(slug)
    from exports.imports import import_paths

    typer.echo(finish(import_paths(project, files, options, dry_run=dry_run)))


def reading_options(
    annotators: list[str] | None, renames: list[str] | None, text_field: str, skip_empty: bool
) -> dict[str, Any]:
    """Those of `AnswerReader`'s options that were given."""
    if not all("=" in rename for rename in renames or ()):
        raise InputError("--rename takes OLD=NEW.")
    options = {
        "annotators": annotators,
        "renames": dict(rename.rsplit("=", 1) for rename in renames or ()),
        "text_field": text_field,
        "skip_empty": skip_empty,
    }
    return {name: value for name, value in options.items() if value}
