"""The forms for a project's settings, members and guidelines."""

import re
from typing import cast

from django import forms
from django.http import QueryDict
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.invitations import LIFETIME
from annotation.models import Project, Role
from annotation.models.projects import MAX_CAP
from annotation.projects import guidelines, recruiting
from annotation.projects.configuration import rules_are_fixed
from frontend.common.forms import ON_DISAGREEMENT_FIELD, UNIT_FIELD, DateInput, MultilineField


class TolerancesForm(forms.Form):
    min_iou = forms.FloatField(
        label=_("Least overlap"),
        help_text=_("Two boxes match from this intersection over union."),
        min_value=0.05,
        max_value=1,
    )
    edge_tolerance = forms.FloatField(
        label=_("Edge tolerance"),
        help_text=_("For tiny text: two boxes also match with every edge within this many pixels."),
        min_value=0,
        max_value=100,
    )
    text_tolerance = forms.ChoiceField(
        label=_("Two texts agree when they are"), choices=Project.TextTolerance.choices
    )


class SettingsForm(TolerancesForm):
    name = forms.CharField(label=_("Name"), max_length=100)
    unit = UNIT_FIELD
    on_disagreement = ON_DISAGREEMENT_FIELD
    field_order = ["name", "unit", "on_disagreement"]

    def __init__(self, data: QueryDict | None, project: Project) -> None:
        initial = {name: getattr(project, name) for name in self.base_fields}
        super().__init__(data, initial=initial)
        if not project.kind.has_tolerances:
            for name in ("unit", "min_iou", "edge_tolerance", "text_tolerance"):
                del self.fields[name]
        self.rules_are_fixed = rules_are_fixed(project)
        for name, field in self.fields.items():
            field.disabled = self.rules_are_fixed and name not in ("name", "unit")


class RolesForm(forms.Form):
    roles = forms.MultipleChoiceField(
        label=_("Roles"),
        choices=Role.choices,
        initial=[Role.ANNOTATOR],
        widget=forms.CheckboxSelectMultiple,
    )
    languages = forms.CharField(
        label=_("Languages"),
        required=False,
        max_length=200,
        help_text=_("Such as “en, zh”. Leave it empty for all."),
    )

    def clean_languages(self) -> list[str]:
        return re.findall(r"[^\s,;，、；]+", self.cleaned_data["languages"])


class NewMemberForm(RolesForm):
    username = forms.CharField(
        label=_("Account"),
        required=False,
        max_length=150,
        help_text=_("Leave it empty to get a link that lets one person join."),
    )
    field_order = ["username"]


class MemberForm(RolesForm):
    max_tasks = forms.IntegerField(
        label=_("Most tasks"),
        help_text=_("In this project, without the entry test. Leave it empty for no cap."),
        required=False,
        min_value=1,
        max_value=MAX_CAP,
    )
    completion_code = forms.CharField(
        label=_("Completion code"),
        help_text=_("Shown at the cap, or when no work is left after at least one task."),
        required=False,
        max_length=100,
    )
    completion_url = forms.URLField(
        label=_("Completion URL"),
        help_text=_("A button leads there at the same moment."),
        required=False,
        max_length=1000,
        assume_scheme="https",
    )


class SharedLinkForm(MemberForm):
    people = forms.IntegerField(
        label=_("Most people"), min_value=1, max_value=recruiting.MAX_PEOPLE
    )
    until = forms.DateField(
        label=_("Last day to join"),
        initial=lambda: timezone.localdate() + LIFETIME,
        widget=DateInput,
    )
    id_parameter = forms.CharField(
        label=_("URL parameter with the participant id"),
        help_text=_("The id is recorded, and only one account can join with it."),
        initial=recruiting.PROLIFIC_PARAMETER,
        max_length=50,
    )
    requires_id = forms.BooleanField(label=_("Ask for the id if the link lacks it"), required=False)
    field_order = ["people", "until"]

    def __init__(self, data: QueryDict | None) -> None:
        super().__init__(data)
        self.fields["max_tasks"].label = _("Most tasks for each person")
        roles = cast(forms.MultipleChoiceField, self.fields["roles"])
        roles.choices = [(role.value, role.label) for role in Role if role != Role.LEAD]


class GuidelinesForm(forms.Form):
    text = MultilineField(
        label=_("Guidelines, in Markdown"),
        required=False,
        max_length=guidelines.MAX_LENGTH,
        widget=forms.Textarea({"rows": 16}),
    )
    picture = forms.FileField(
        label=_("Add a picture"),
        required=False,
        widget=forms.FileInput({"accept": "image/*"}),
        help_text=_(
            "It is added as the last line, which you can then move. Every member sees it, so do "
            "not use an image that is still to be annotated."
        ),
    )

    def clean_picture(self) -> bytes | None:
        if (file := self.cleaned_data["picture"]) is None:
            return None
        if file.size > guidelines.MAX_PICTURE_BYTES:
            most = guidelines.MAX_PICTURE_BYTES // 10**6
            raise forms.ValidationError(_("A picture here is at most %s MB.") % most)
        return cast(bytes, file.read())
