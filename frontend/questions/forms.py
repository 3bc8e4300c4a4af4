"""The forms for drafting settings, prompts and a question's wording."""

from collections.abc import Mapping
from typing import Any, cast

from django import forms
from django.utils.translation import gettext_lazy as _

from frontend.common.forms import MultilineField
from questions.models import VisionModel
from twinread.drafting import MAX_PROMPT, MAX_QUESTION


class DrafterForm(forms.Form):
    model = forms.ModelChoiceField(VisionModel.objects.all(), label=_("Model"), empty_label=None)
    automatic = forms.BooleanField(
        label=_("Draft regions as they become gold"),
        required=False,
        help_text=_("Once an image has a question, revisions of its answers no longer count."),
    )
    model_checks = forms.BooleanField(
        label=_("Have the model test each draft"),
        required=False,
        help_text=_(
            "Two more calls warn of a question that leads elsewhere, or that needs no image."
        ),
    )
    only_chosen = forms.BooleanField(
        label=_("Draft only the regions that I choose"), required=False
    )
    min_length = forms.IntegerField(
        label=_("Fewest characters"), required=False, min_value=1, max_value=1000
    )
    labels = forms.MultipleChoiceField(
        label=_("Only regions with one of these labels"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("Tick none to draft regions with any label, or without one."),
    )

    def __init__(self, data: Any, initial: dict[str, Any], labels: Mapping[str, str]) -> None:
        super().__init__(data, initial=initial)
        cast(forms.MultipleChoiceField, self.fields["labels"]).choices = list(labels.items())
        if not labels:
            del self.fields["labels"]
        self.models = VisionModel.objects.promptable()
        self.fields["model"].queryset = self.models  # type: ignore[attr-defined]

    def clean_min_length(self) -> int:
        return int(self.cleaned_data["min_length"] or 1)


class PromptForm(forms.Form):
    text = MultilineField(
        label=_("Prompt"),
        max_length=MAX_PROMPT,
        widget=forms.Textarea({"rows": 18}),
        help_text=_(
            "It needs {text} and {box}, and may use {box_format} and {language}. "
            'It must ask for the reply {"question": "…"}.'
        ),
    )


class WordingForm(forms.Form):
    text = MultilineField(
        label=_("Question"),
        max_length=MAX_QUESTION,
        widget=forms.Textarea({"rows": 3, "autofocus": True, "dir": "auto"}),
        help_text=_(
            "Pick out this region and no other by what can be seen, without its text or "
            "coordinates. You count as one of its two acceptances."
        ),
    )
