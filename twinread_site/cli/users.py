"""The `user` and `member` commands."""

from datetime import datetime
from enum import StrEnum, auto
from typing import Annotated

import typer

from twinread.errors import InputError
from twinread_site.cli.site import Slug, invitation_url, open_project, open_site

app = typer.Typer(help="Manage accounts and API tokens.", no_args_is_help=True)
members = typer.Typer(help="Manage a project's members.", no_args_is_help=True)


class RoleName(StrEnum):
    ANNOTATOR = auto()
    ADJUDICATOR = auto()
    REVIEWER = auto()
    LEAD = auto()
    RESEARCHER = auto()


Names = Annotated[list[str], typer.Argument(metavar="NAME...")]
Roles = Annotated[
    list[RoleName],
    typer.Option("--role", case_sensitive=False, help="The role to give. Repeatable."),
]
Languages = Annotated[
    list[str] | None,
    typer.Option("--language", help="A language, such as en or zh. Repeatable. Default: all."),
]


@app.command("add")
def add_users(
    names: Names,
    admin: Annotated[
        bool, typer.Option("--admin", help="Make them admins, who lead every project.")
    ] = False,
) -> None:
    """Create accounts that do not exist, and print a link for each to set a password."""
    open_site()
    from django.db import transaction

    from accounts.invitations import invite
    from accounts.models import User
    from accounts.users import ensure_user
    from annotation.projects.recruiting import named_themselves

    for name in names:
        user = User.objects.named(name).filter(is_admin=False).first()
        if user and named_themselves(user):
            raise InputError(
                f"Somebody has signed up as {user}. If that is who you mean, use the People page. "
                "Otherwise choose another name."
            )
    with transaction.atomic():
        accounts = dict.fromkeys(ensure_user(name, admin=admin) for name in names)
        lines = [f"{user}\t{invitation_url(invite(user)[1])}" for user in accounts]
    typer.echo("\n".join(lines))


@app.command()
def token(
    name: str,
    days: Annotated[
        int | None, typer.Option(min=1, max=3650, help="Days until it expires. Default: 90.")
    ] = None,
) -> None:
    """Print a new API token."""
    open_site()
    from accounts.tokens import DEFAULT_DAYS, issue_token
    from accounts.users import user_named

    typer.echo(issue_token(user_named(name), days or DEFAULT_DAYS))


@members.command("add")
def add_members(slug: Slug, names: Names, roles: Roles, languages: Languages = None) -> None:
    """Add members, or give existing members more roles and languages."""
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
                f"{member.user} keeps every language. To restrict that, use the Members page, or "
                "remove them and add them again.",
                err=True,
            )


@members.command()
def invite(slug: Slug, roles: Roles, languages: Languages = None) -> None:
    """Print a link that lets one person join."""
    project = open_project(slug)
    from annotation.projects.members import invite_member

    typer.echo(invitation_url(invite_member(project, roles, languages or [])))


@members.command()
def recruit(
    slug: Slug,
    roles: Roles,
    people: Annotated[int, typer.Option(help="How many people may join.")],
    languages: Languages = None,
    until: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], help="The last day to join. Default: in 14 days."),
    ] = None,
    max_tasks: Annotated[int | None, typer.Option(help="The most tasks for each person.")] = None,
    completion_code: Annotated[str, typer.Option(help="Shown when a person has finished.")] = "",
    completion_url: Annotated[str, typer.Option(help="Linked when a person has finished.")] = "",
    id_parameter: Annotated[
        str, typer.Option(help="The URL parameter with the participant id.")
    ] = "PROLIFIC_PID",
    require_id: Annotated[
        bool, typer.Option("--require-id", help="Ask for the id if the link lacks it.")
    ] = False,
) -> None:
    """Print a link that lets many people join."""
    project = open_project(slug)
    from annotation.projects.recruiting import create_link

    secret = create_link(
        project,
        roles,
        languages or [],
        people=people,
        until=until.date() if until else None,
        max_tasks=max_tasks,
        completion_code=completion_code,
        completion_url=completion_url,
        id_parameter=id_parameter,
        requires_id=require_id,
    )
    typer.echo(invitation_url(secret))


@members.command()
def remove(slug: Slug, name: str) -> None:
    """Remove a member from a project. Their answers are kept."""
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
