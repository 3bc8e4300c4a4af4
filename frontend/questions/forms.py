"""The forms for drafting settings, prompts and a question's wording."""

from typing import Any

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

    def __init__(self, data: Any, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        self.models = VisionModel.objects.promptable()
        self.fields["model"].queryset = self.models  # type: ignore[attr-defined]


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
