"""The interactive prompts of `twinread import answers`. Import this after Django has started."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import typer

from annotation.models import Project
from imports import gold
from imports.answers import Options, find_questions, listed
from twinread.formats.finished import is_finished_gold
from twinread.text import fold


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def ask(project: Project, paths: Sequence[Path], options: Options) -> dict[str, Any]:
    """Prompt for each choice that the options leave open, and return the completed options."""
    answered = dict(options)
    if any(map(is_finished_gold, paths)):
        return answered
    find = gold.find_questions if options.get("as_gold") else find_questions
    questions = find(project, paths, options)
    members = {fold(str(m.user)): str(m.user) for m in project.memberships.select_related("user")}
    renames = dict(options.get("renames", {}))
    named = {*members, *map(fold, [*renames, *options.get("annotators", ())])}
    unknown = {fold(name): name for name in questions.annotators if fold(name) not in named}
    if unknown:
        typer.echo("Say who each name is, so that nobody is asked to judge their own answer.")
        typer.echo(f"Members: {listed(list(members.values())) or 'none yet'}.")
        answered["renames"] = renames | {name: _ask_who(name, members) for name in unknown.values()}
    if questions.asks_about_labels(options):
        typer.echo(
            f"Labels that the taxonomy lacks: {questions.label_count} ({listed(questions.labels)})."
        )
        add = typer.confirm("Add them? Otherwise they are left out", default=None)
        answered["add_labels" if add else "ignore_labels"] = True
    if questions.asks_about_unmarked(options):
        names = listed(questions.unmarked)
        typer.echo(f"Images with nothing marked: {questions.unmarked_count} ({names}).")
        keep = typer.confirm("Were they checked? Otherwise they stay unanswered", default=None)
        answered["keep_empty" if keep else "skip_empty"] = True
    return answered


def _ask_who(name: str, members: Mapping[str, str]) -> str:
    while True:
        typed = str(typer.prompt(f"Who is “{listed([name])}”? A member, or a name to sign up with"))
        if member := members.get(fold(typed)):
            return member
        if typed.strip() and typer.confirm(f"“{typed}” is not a member. Use this name?"):
            return typed
