"""Pages that have several small forms, each of which makes one change."""

from collections.abc import Sequence
from typing import ClassVar

from django import forms
from django.contrib import messages
from django.http import HttpRequest
from django.utils.functional import Promise

from annotation.models import Project
from frontend.views.base import errors_shown_on, posted, signed_in


class Action(forms.Form):
    name: ClassVar[str]
    title: ClassVar[Promise]
    hint: ClassVar[Promise]
    button: ClassVar[Promise]

    def __init__(self, request: HttpRequest, project: Project) -> None:
        super().__init__(posted(request, self.name), prefix=self.name)
        self.project, self.user = project, signed_in(request)
        self.prepare()

    def prepare(self) -> None:
        """Fit the fields to the project."""

    def apply(self) -> str:
        """Make the change, and say what came of it. Raises `InputError`."""
        raise NotImplementedError


def act(request: HttpRequest, actions: Sequence[Action]) -> bool:
    """Apply the one whose button was pressed. If this returns False, it holds the errors."""
    for action in actions:
        if action.is_valid():
            with errors_shown_on(action):
                messages.success(request, action.apply())
                return True
    return False
