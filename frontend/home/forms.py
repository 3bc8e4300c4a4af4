"""The form that creates a project."""

from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.messages import translated
from annotation.models import Project
from frontend.common.forms import ON_DISAGREEMENT_FIELD, PRESET_TITLES, SCREENS_FIELD, UNIT_FIELD
from twinread.kinds import KINDS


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
    unit = UNIT_FIELD
    taxonomy = forms.ChoiceField(
        label=_("Taxonomy"),
        required=False,
        choices=[("", _("The usual one for this kind")), *PRESET_TITLES.items()],
        help_text=_("You can edit it, or upload your own, in Set-up."),
    )
    on_disagreement = ON_DISAGREEMENT_FIELD
    screens = SCREENS_FIELD

    def clean_unit(self) -> str:
        """Return the chosen unit, or the default for a kind that has no regions."""
        kind = KINDS.get(self.cleaned_data.get("kind", ""))
        return (kind and kind.has_tolerances and self.cleaned_data["unit"]) or Project.Unit.ANY
