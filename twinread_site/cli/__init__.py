"""The `twinread` command. Results go to standard output, and progress to standard error.

Commands import the apps only after `open_site()`: Django's models cannot load before it, and
`score` and `agreement --file` must work with no data folder at all.
"""

import sys

import typer

from twinread.errors import InputError
from twinread_site.cli import (
    agreement,
    backups,
    imports,
    models,
    projects,
    questions,
    releases,
    runs,
    scores,
    servers,
    suggestions,
    synth,
    training,
    users,
)

app = typer.Typer(
    help="Build benchmarks of text in images.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(servers.app)
app.add_typer(users.app, name="user")
app.add_typer(projects.app, name="project")
app.add_typer(users.members, name="member")
app.add_typer(imports.app, name="import")
app.add_typer(agreement.app)
app.add_typer(scores.app)
app.add_typer(models.app, name="model")
app.add_typer(suggestions.app)
app.add_typer(questions.app)
app.add_typer(releases.app)
app.add_typer(runs.app)
app.add_typer(backups.app)
app.add_typer(synth.app, name="synth")
app.add_typer(training.app)


def main() -> None:
    try:
        app(prog_name="twinread")
    except (InputError, OSError) as error:
        sys.exit(f"twinread: {error}")
    except Exception as error:
        from django.db import OperationalError

        if not isinstance(error, OperationalError):
            raise
        sys.exit(f"twinread: The database is full or cannot be reached: {error}")
