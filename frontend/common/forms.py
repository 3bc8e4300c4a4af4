"""Form fields that several features use."""

from typing import Any

from django import forms
from django.forms.utils import flatatt
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy as _

from annotation.models import Project
from twinread.rights import LONGEST

PRESET_TITLES = {"revico": _("ReViCo: types of error"), "advspot": _("AdvSpot: kinds of hard text")}
UNIT_FIELD = forms.ChoiceField(
    label=_("One region is"),
    choices=Project.Unit.choices,
    required=False,
    help_text=_("For boxes with transcriptions. Annotators and models are told this."),
)
ON_DISAGREEMENT_FIELD = forms.ChoiceField(
    label=_("When two answers differ"),
    choices=Project.OnDisagreement.choices,
    initial=Project.OnDisagreement.ADJUDICATE,
    widget=forms.RadioSelect,
)
SCREENS_FIELD = forms.BooleanField(
    label=_("Screen images before they are annotated"),
    required=False,
    help_text=_("Members can then add candidates, and one person keeps or rejects each."),
)


class DateInput(forms.DateInput):
    """The browser's date picker, which needs an ISO date in every language."""

    input_type = "date"

    def __init__(self) -> None:
        super().__init__(format="%Y-%m-%d")


class MultilineField(forms.CharField):
    """Text in which a line break counts as one character, although browsers send two."""

    widget = forms.Textarea

    def to_python(self, value: Any) -> str | None:
        text = super().to_python(value)
        return text and text.replace("\r\n", "\n")

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        """Leave out `maxlength`, with which a browser cuts off pasted text without a word."""
        return {}


class RightsForm(forms.Form):
    source = forms.CharField(label=_("Source"), required=False, max_length=LONGEST["source"])
    url = forms.CharField(label=_("Web address"), required=False, max_length=LONGEST["url"])
    licence = forms.CharField(label=_("Licence"), required=False, max_length=LONGEST["licence"])


class _FlatSelect(forms.Select):
    """A select that renders without templates. Django's renders two for each option."""

    def render(
        self, name: str, value: Any, attrs: dict[str, Any] | None = None, renderer: Any = None
    ) -> SafeString:
        chosen = self.format_value(value)
        rows = ((key, " selected" * (key in chosen), title) for key, title in self.choices)
        options = format_html_join("\n", '<option value="{}"{}>{}</option>', rows)
        attributes = flatatt({"name": name} | self.build_attrs(self.attrs, attrs))
        return format_html("<select{}>{}</select>", attributes, options)


class LongChoiceField(forms.ChoiceField):
    """A choice that renders quickly with thousands of options."""

    widget = _FlatSelect
