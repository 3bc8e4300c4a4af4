from enum import StrEnum, auto
from typing import Annotated

import typer

from twinread.errors import InputError
from twinread_site.cli.site import Slug, link, open_project, open_site

users = typer.Typer(help="Accounts and their API tokens.", no_args_is_help=True)
members = typer.Typer(help="Who does what in a project.", no_args_is_help=True)


class RoleName(StrEnum):
    ANNOTATOR = auto()
    ADJUDICATOR = auto()
    REVIEWER = auto()
    LEAD = auto()
    RESEARCHER = auto()


Names = Annotated[list[str], typer.Argument(metavar="NAME...")]
Roles = Annotated[
    list[RoleName], typer.Option("--role", case_sensitive=False, help="May be given again.")
]
Languages = Annotated[
    list[str] | None,
    typer.Option("--language", help="Such as en or zh; may be given again. None means all."),
]


@users.command("add")
def add_users(
    names: Names,
    admin: Annotated[bool, typer.Option("--admin", help="An admin leads every project.")] = False,
) -> None:
    """Print a link for setting a password, for each new or existing account."""
    open_site()
    from django.db import transaction

    from accounts.invitations import invite
    from accounts.users import ensure_user

    with transaction.atomic():
        accounts = dict.fromkeys(ensure_user(name, admin=admin) for name in names)
        lines = [f"{user}\t{link(invite(user)[1])}" for user in accounts]
    typer.echo("\n".join(lines))


@users.command()
def token(
    name: str,
    days: Annotated[
        int | None, typer.Option(min=1, max=3650, help="How long it is valid. [default: 90]")
    ] = None,
) -> None:
    """Print a new API token."""
    open_site()
    from accounts.tokens import DEFAULT_DAYS, issue_token
    from accounts.users import user_named

    typer.echo(issue_token(user_named(name), days or DEFAULT_DAYS))


@members.command("add")
def add_members(slug: Slug, names: Names, roles: Roles, languages: Languages = None) -> None:
    """Add to people's roles and languages."""
    project = open_project(slug)
    from django.db import transaction

    from accounts.users import user_named
    from annotation.projects.members import add_member

    with transaction.atomic():
        added = [add_member(project, user_named(name), roles, languages or []) for name in names]
    typer.echo(f"{', '.join(names)}: {', '.join(roles)} in {project.slug}.")
    for member in added:
        if languages and not member.languages:
            typer.echo(
                f"{member.user} keeps every language. To narrow that, use the Members page, or "
                "remove them and add them again.",
                err=True,
            )


@members.command()
def invite(slug: Slug, roles: Roles, languages: Languages = None) -> None:
    """Print a link that lets one person join."""
    project = open_project(slug)
    from annotation.projects.members import invite_member

    typer.echo(link(invite_member(project, roles, languages or [])))


@members.command()
def remove(slug: Slug, name: str) -> None:
    """Take someone out of a project. Their answers stay."""
    project = open_project(slug)
    from accounts.users import user_named
    from annotation.projects.members import remove_member

    member = project.memberships.filter(user=user_named(name)).first()
    if member is None:
        raise InputError(f"{name} is not a member of {project.slug}.")
    remove_member(member)
    typer.echo(f"{name} has left {project.slug}.")


@members.command("list")
def list_members(slug: Slug) -> None:
    """Print each member's name, roles and languages."""
    for member in open_project(slug).memberships.select_related("user").order_by("user"):
        typer.echo(f"{member.user}\t{','.join(member.roles)}\t{','.join(member.languages)}")
