"""The form that freezes a release."""

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from annotation.models import Project


class ReleaseForm(forms.Form):
    version = forms.CharField(
        label=_("Version"), max_length=40, widget=forms.TextInput({"placeholder": "1.0.0"})
    )
    blind_answers = forms.BooleanField(
        label=_("Include both blind answers, under pseudonyms, so that readers can recompute κ"),
        required=False,
    )

    def __init__(self, data: QueryDict | None, project: Project) -> None:
        super().__init__(data)
        if project.selections.exists():
            self.fields["selection"] = forms.ModelChoiceField(
                project.selections.all(),
                label=_("Selection"),
                required=False,
                empty_label=_("All images"),
            )
