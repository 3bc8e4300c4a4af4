"""The commands `split`, `release`, `publish` and `unpublish`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from twinread.converters import FORMATS, format_named
from twinread.errors import InputError
from twinread_site.cli.site import Slug, finish, open_project

if TYPE_CHECKING:
    from exports.models import Release

app = typer.Typer()


@app.command()
def split(
    slug: Slug,
    shares: Annotated[
        str,
        typer.Option(
            "--random",
            metavar="SHARES",
            help="Divide the images that have no split, as in train=80,test=20.",
        ),
    ] = "",
    seed: Annotated[int, typer.Option(min=0, help="The seed for --random.")] = 0,
    selection: Annotated[
        str, typer.Option(metavar="NAME", help="Move this saved selection to the split --to.")
    ] = "",
    to: Annotated[str, typer.Option(metavar="SPLIT", help="The split for --selection.")] = "",
) -> None:
    """Put images in splits, and print the size of each. Near-duplicates stay together."""
    if bool(selection) != bool(to) or (shares and selection):
        raise InputError("Give either --random, or --selection with --to.")
    project = open_project(slug)
    from exports import splits
    from study.balance import selection_named

    if shares:
        typer.echo(finish(splits.start_draw(project, shares, seed)), err=True)
    elif selection:
        ids = selection_named(project, selection).items.order_by("pk").values_list("pk", flat=True)
        typer.echo(finish(splits.start_move(project, list(ids), to)), err=True)
    for name, count in splits.count_by_split(project).items():
        typer.echo(f"{repr(name)[1:-1] or '(none)'}\t{count}")


@app.command()
def release(
    slug: Slug,
    version: str,
    out: Annotated[
        Path | None,
        typer.Option(
            help="Where to write: a folder, a .zip file or, for JSON formats, a .json file."
        ),
    ] = None,
    format_name: Annotated[
        str, typer.Option("--format", metavar="F", help=f"One of {', '.join(FORMATS)}.")
    ] = "twinread",
    selection: Annotated[
        str, typer.Option(metavar="NAME", help="Release only the images of this saved selection.")
    ] = "",
    blind_answers: Annotated[
        bool,
        typer.Option("--blind-answers", help="Include both blind answers, under pseudonyms."),
    ] = False,
) -> None:
    """Freeze VERSION if it is new, then export it and print its path."""
    format_ = format_named(format_name)
    project = open_project(slug)
    from exports.delivery import file_name, write_release
    from exports.releases import start_release
    from exports.rights import warnings_about
    from study.balance import selection_named

    chosen = selection_named(project, selection) if selection else None
    wanted = project.releases.filter(version=version).first()
    if (
        wanted is None
        or (chosen and wanted.selection != chosen)
        or (blind_answers and not wanted.has_blind_answers)
    ):
        wanted = start_release(project, version, selection=chosen, blind_answers=blind_answers)
    if wanted.frozen_at is None:
        typer.echo(finish(wanted.job), err=True)
        wanted.refresh_from_db()
    target = out or Path(file_name(wanted, format_name).removesuffix(".zip"))
    write_release(wanted, target, format_name)
    for warning in filter(None, [*warnings_about(wanted.facts), format_.warning(wanted.facts)]):
        typer.echo(f"Warning: {warning}", err=True)
    typer.echo(target)


@app.command()
def publish(
    slug: Slug,
    version: str,
    hide: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SPLIT",
            help="Keep this split's answers secret. Repeat it for more. The default is the splits "
            "that were hidden before.",
        ),
    ] = None,
    hide_nothing: Annotated[
        bool, typer.Option("--hide-nothing", help="Publish the answers of every split.")
    ] = False,
    daily_limit: Annotated[
        int | None,
        typer.Option(min=0, max=1000, help="Submissions for each account in 24 hours; 5 at first."),
    ] = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="Only prepare it, for a lead to look at and publish.")
    ] = False,
) -> None:
    """Make a frozen VERSION public, and print the address of its page."""
    if hide and hide_nothing:
        raise InputError("Give either --hide or --hide-nothing.")
    wanted = _frozen_release(slug, version)
    from django.conf import settings

    from exports.publishing import start_publishing, warnings_of

    hidden = [] if hide_nothing else hide or None
    publication = start_publishing(wanted, hidden, daily_limit=daily_limit, preview=preview)
    typer.echo(finish(publication.job), err=True)
    publication.refresh_from_db()
    for warning in warnings_of(publication):
        typer.echo(f"Warning: {warning}", err=True)
    lead_page = f"{settings.SITE_URL}/projects/{wanted.project.slug}/releases/{version}/publish"
    typer.echo(lead_page if preview else wanted.public_url)


@app.command()
def unpublish(slug: Slug, version: str) -> None:
    """Take VERSION's public page and downloads down, at once."""
    wanted = _frozen_release(slug, version)
    from exports import publishing

    publishing.unpublish(wanted)
    typer.echo(f"Version {version} is no longer public.")


def _frozen_release(slug: str, version: str) -> "Release":
    project = open_project(slug)
    found = project.releases.filter(version=version, frozen_at__isnull=False).first()
    if found is None:
        raise InputError(f"There is no version {version!r}. Freeze it with `twinread release`.")
    found.require_not_withdrawn()
    return found
