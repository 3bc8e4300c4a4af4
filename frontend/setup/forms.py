import re

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from annotation.messages import translated
from annotation.models import Project, Role
from annotation.projects import guidelines
from annotation.projects.configuration import rules_are_fixed
from twinread.kinds import KINDS

PRESET_TITLES = {"revico": _("ReViCo: types of error"), "advspot": _("AdvSpot: kinds of hard text")}


class NewProjectForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    slug = forms.SlugField(
        label=_("Short name"),
        max_length=50,
        help_text=_("For addresses and commands, such as shop-signs. It cannot change."),
    )
    kind = forms.ChoiceField(
        label=_("What annotators mark"),
        choices=lambda: [(name, translated(kind.title)) for name, kind in KINDS.items()],
        widget=forms.RadioSelect,
    )
    unit = forms.ChoiceField(
        label=_("One region is"),
        choices=Project.Unit.choices,
        required=False,
        help_text=_("For boxes with transcriptions. Annotators and models are told this."),
    )
    taxonomy = forms.ChoiceField(
        label=_("Taxonomy"),
        required=False,
        choices=[("", _("The usual one for this kind")), *PRESET_TITLES.items()],
        help_text=_("You can edit it, or upload your own, in Set-up."),
    )
    on_disagreement = forms.ChoiceField(
        label=_("When two answers differ"),
        choices=Project.OnDisagreement.choices,
        initial=Project.OnDisagreement.ADJUDICATE,
        widget=forms.RadioSelect,
    )
    screens = forms.BooleanField(
        label=_("Screen images before they are annotated"),
        required=False,
        help_text=_("Members can then add candidates, and one person keeps or rejects each."),
    )

    def clean_unit(self) -> str:
        """Return the chosen unit, or the default for a kind that has no regions."""
        kind = KINDS.get(self.cleaned_data.get("kind", ""))
        return (kind and kind.has_tolerances and self.cleaned_data["unit"]) or Project.Unit.ANY


class SettingsForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    unit = NewProjectForm.base_fields["unit"]
    on_disagreement = NewProjectForm.base_fields["on_disagreement"]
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

    def __init__(self, data: QueryDict | None, project: Project) -> None:
        initial = {name: getattr(project, name) for name in self.base_fields}
        super().__init__(data, initial=initial)
        if not project.kind.has_tolerances:
            for name in ("unit", "min_iou", "edge_tolerance", "text_tolerance"):
                del self.fields[name]
        self.rules_are_fixed = rules_are_fixed(project)
        for name, field in self.fields.items():
            field.disabled = self.rules_are_fixed and name not in ("name", "unit")


class PlaceForm(forms.Form):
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


class NewMemberForm(PlaceForm):
    username = forms.CharField(
        label=_("Account"),
        required=False,
        max_length=150,
        help_text=_("Leave it empty to get a link that lets one person join."),
    )
    field_order = ["username"]


class GuidelinesForm(forms.Form):
    text = forms.CharField(
        label=_("Guidelines, in Markdown"),
        required=False,
        max_length=guidelines.MAX_LENGTH,
        widget=forms.Textarea({"rows": 16}),
    )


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
