"""The `import` commands."""

from pathlib import Path
from typing import Annotated

import typer

from twinread.formats.answer_options import import_options, reading_options
from twinread_site.cli.site import Slug, finish, open_project

app = typer.Typer(help="Import images or answers.", no_args_is_help=True)

ANSWER_FILES = (
    "A table (CSV, TSV, xlsx), JSON Lines, or the files of Label Studio, CVAT, COCO, COCO-Text, "
    "ICDAR, MLT, Total-Text, PPOCRLabel, LabelMe or X-AnyLabeling; or folders or zips of them."
)
Annotators = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME",
        help="Who annotated the files. Give it once for all files, or once for each.",
    ),
]
Encoding = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help="The encoding, such as gbk, of the names in a zip and of text files outside one.",
    ),
]
ImageColumn = Annotated[
    str, typer.Option(metavar="HEADING", help="The table's column that names the image.")
]
AnnotatorColumn = Annotated[
    str, typer.Option(metavar="HEADING", help="The table's column that names the annotator.")
]
LabelColumns = Annotated[
    list[str] | None,
    typer.Option(
        metavar="HEADING",
        help="The table's column of labels. Repeat it if each annotator has a column.",
    ),
]
Renames = Annotated[
    list[str] | None, typer.Option(metavar="OLD=NEW", help="Rename an annotator. Repeatable.")
]
SkipEmpty = Annotated[
    bool,
    typer.Option("--skip-empty", help="Treat another tool's unmarked images as unanswered."),
]
TextField = Annotated[
    str, typer.Option(metavar="NAME", help="The other tool's field that holds the transcription.")
]


@app.command()
def images(
    slug: Slug,
    path: Annotated[Path, typer.Argument(help="A folder, a zip or a manifest.")],
    language: Annotated[
        str, typer.Option(help="The language of images that have none in a manifest.")
    ] = "",
    batch: Annotated[
        str, typer.Option(metavar="NAME", help="Put the new images in this batch.")
    ] = "",
    encoding: Encoding = "",
) -> None:
    """Import images. Invalid files are reported, and the rest are imported."""
    project = open_project(slug)
    from imports.images import import_path

    typer.echo(finish(import_path(project, path, language, batch, encoding)))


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
    as_gold: Annotated[
        bool,
        typer.Option("--as-gold", help="Take the answers as finished gold, one for each image."),
    ] = False,
    annotator: Annotators = None,
    rename: Renames = None,
    text_field: TextField = "",
    image_column: ImageColumn = "",
    annotator_column: AnnotatorColumn = "",
    label_column: LabelColumns = None,
    encoding: Encoding = "",
    skip_empty: SkipEmpty = False,
    keep_empty: Annotated[
        bool,
        typer.Option(
            "--keep-empty", help="Treat CVAT's or COCO's unmarked images as “nothing here”."
        ),
    ] = False,
    add_labels: Annotated[
        bool, typer.Option("--add-labels", help="Add the files' labels to the taxonomy.")
    ] = False,
    ignore_labels: Annotated[
        bool,
        typer.Option(
            "--ignore-labels", help="Leave out another tool's labels that are not in the taxonomy."
        ),
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be imported, and change nothing.")
    ] = False,
) -> None:
    """Import blind answers or finished gold. If any is invalid, nothing is imported.

    On a terminal, it asks who each annotator is, and for any choice that the options leave open.
    """
    reading = reading_options(
        annotator,
        rename,
        text_field,
        skip_empty,
        encoding,
        image=image_column,
        annotator=annotator_column,
        labels=label_column,
    )
    options = import_options(
        reading,
        as_gold=as_gold,
        keep_empty=keep_empty,
        add_labels=add_labels,
        ignore_labels=ignore_labels,
    )
    project = open_project(slug)
    from imports.annotator_names import unidentified_names
    from imports.answers import listed
    from imports.previews import import_paths
    from twinread_site.cli import import_questions

    interactive = import_questions.can_ask() and not dry_run
    if interactive:
        options = import_questions.ask(project, files, options)
    typer.echo(finish(import_paths(project, files, options, dry_run=dry_run)))
    if not (interactive or dry_run or as_gold) and (
        names := [str(user) for user in unidentified_names(project)]
    ):
        typer.echo(
            f"These imported names belong to no member: {listed(names)}. If a member has another "
            f"name here, run: twinread import identify {slug} NAME MEMBER",
            err=True,
        )


@app.command()
def identify(
    slug: Slug,
    name: Annotated[str, typer.Argument(help="An annotator's name in an earlier import.")],
    member: Annotated[str, typer.Argument(help="That person's username.")],
) -> None:
    """Link imported answers to the member who made them, who then cannot judge them."""
    project = open_project(slug)
    from accounts.users import user_named
    from imports import annotator_names

    typer.echo(finish(annotator_names.identify(project, name, user_named(member))))
