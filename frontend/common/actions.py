"""Pages that have several small forms, each of which makes one change."""

from collections.abc import Sequence
from typing import ClassVar

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.utils.functional import Promise

from annotation.models import Job, Project
from frontend.common.job_status import redirect_when_done
from frontend.common.views import current_user, errors_on_form, post_data
from twinread.errors import InputError, Message


class ActionForm(forms.Form):
    """A form with one button that makes one change."""

    name: ClassVar[str]
    title: ClassVar[Promise]
    hint: ClassVar[Promise]
    button: ClassVar[Promise]

    seen = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, request: HttpRequest, project: Project) -> None:
        super().__init__(post_data(request, self.name), prefix=self.name)
        self.project, self.user = project, current_user(request)
        self.prepare()
        self.initial["seen"] = self.version(project)

    def prepare(self) -> None:
        """Adapt the fields to the project."""

    def version(self, project: Project) -> str:
        """Return a text that changes whenever this action is applied, or an empty one.

        An action with a version is refused on a page that was loaded before the last change, so
        a second tab neither repeats it nor reverts it.
        """
        return ""

    def apply(self) -> str | Job:
        """Make the change, and return what happened, or the job that will. Raises `InputError`."""
        raise NotImplementedError

    def apply_unless_stale(self) -> str | Job:
        if not (seen := self.cleaned_data.pop("seen")):
            return self.apply()
        with transaction.atomic():
            if seen == (current := self.version(self.project.lock())):
                return self.apply()
        self.data = {**dict(self.data.items()), self.add_prefix("seen"): current}
        raise InputError(
            Message(
                "This has been done or changed since the page was opened, perhaps in another tab. "
                "Nothing was done now. If you still want it, press the button again."
            )
        )


def apply_posted_action(
    request: HttpRequest, actions: Sequence[ActionForm], url: str = ""
) -> HttpResponse | None:
    """Apply the action whose button was pressed. If it succeeds, redirect to `url` or this page."""
    for action in actions:
        if action.is_valid():
            with errors_on_form(action):
                return redirect_when_done(request, action.apply_unless_stale(), url or request.path)
    return None
