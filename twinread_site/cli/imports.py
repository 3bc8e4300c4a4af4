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
    from imports.images import import_path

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
    keep_empty: Annotated[
        bool,
        typer.Option(
            "--keep-empty", help="Take CVAT's or COCO's unmarked images as “nothing here”."
        ),
    ] = False,
    add_labels: Annotated[
        bool, typer.Option("--add-labels", help="Add the files' labels to the taxonomy.")
    ] = False,
    ignore_labels: Annotated[
        bool,
        typer.Option("--ignore-labels", help="Leave out another tool's labels that it lacks."),
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")
    ] = False,
) -> None:
    """Import blind answers or finished gold: all of it, or none.

    On a terminal, it asks who each name is and whatever else the options leave open.
    """
    if keep_empty and skip_empty:
        raise InputError("Give either --keep-empty or --skip-empty, not both.")
    if add_labels and ignore_labels:
        raise InputError("Give either --add-labels or --ignore-labels, not both.")
    options = reading_options(annotator, rename, text_field, skip_empty)
    flags = {"keep_empty": keep_empty, "add_labels": add_labels, "ignore_labels": ignore_labels}
    options |= {name: True for name, is_set in flags.items() if is_set}
    project = open_project(slug)
    from imports.annotator_names import unidentified_names
    from imports.answers import listed
    from imports.previews import import_paths
    from twinread_site.cli import import_questions

    asks = import_questions.can_ask() and not dry_run
    if asks:
        options = import_questions.ask(project, files, options)
    typer.echo(finish(import_paths(project, files, options, dry_run=dry_run)))
    if not (asks or dry_run) and (names := [str(user) for user in unidentified_names(project)]):
        typer.echo(
            f"These imported names belong to no member: {listed(names)}. If a member has another "
            f"name here, run: twinread import identify {slug} NAME MEMBER",
            err=True,
        )


@app.command()
def identify(
    slug: Slug,
    name: Annotated[str, typer.Argument(help="An annotator's name in an earlier import.")],
    member: Annotated[str, typer.Argument(help="The account of the member who that is.")],
) -> None:
    """Give imported answers to the member who made them, who then cannot judge them."""
    project = open_project(slug)
    from accounts.users import user_named
    from imports import annotator_names

    typer.echo(finish(annotator_names.identify(project, name, user_named(member))))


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
