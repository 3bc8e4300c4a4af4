"""Switching the parts of a study on and off."""

from django.db import transaction

from annotation.models import Project
from annotation.projects.configuration import validate
from study import oracle
from study.entry_test import admit_those_at_work, admit_those_who_passed
from study.models import Practice
from twinread.errors import InputError, Message

SWITCHES = ("screens", "pass_mark", "practice_every", "has_oracle")


@transaction.atomic
def change_plan(project: Project, **switches: int | None) -> None:
    """Change those of `SWITCHES` that are given, and not None."""
    before = project.lock()
    for name in SWITCHES:
        value = switches.get(name)
        setattr(project, name, getattr(before, name) if value is None else value)
    validate(project)
    if project.has_oracle and not project.kind.has_oracle:
        raise InputError(Message("Only error-correction pairs have oracle text."))
    if project.practice_every == 1:
        raise InputError(Message("If every image were practice, there would be no work."))
    if project.pass_mark and not before.pass_mark:
        if not Practice.objects.filter(item__project=project, use=Practice.Use.ENTRY).exists():
            raise InputError(Message("Give the entry test some images before its pass mark."))
        admit_those_at_work(project)
    project.save(update_fields=SWITCHES)
    admit_those_who_passed(project)
    if project.has_oracle != before.has_oracle:
        oracle.switch(project)
