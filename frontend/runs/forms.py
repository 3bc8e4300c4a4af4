"""The forms that start a run and upload predictions."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotation.messages import translated
from evaluation.uploads import MAX_STRATEGY, MAX_TITLE
from questions.models import VisionModel
from twinread.backends import BoxConvention
from twinread.strategies import Strategy


class StartForm(forms.Form):
    model = forms.ModelChoiceField(VisionModel.objects.all(), label=_("Model"), empty_label=None)
    strategy = forms.ChoiceField(label=_("Strategy"), required=False)
    reader = forms.ModelChoiceField(
        VisionModel.objects.all(),
        label=_("Text for OCR, then a language model"),
        required=False,
        empty_label=_("The gold’s own text"),
    )
    fresh = forms.BooleanField(
        label=_("Ask again, without reusing earlier replies"), required=False
    )

    def __init__(self, data: Any, strategies: Sequence[Strategy]) -> None:
        super().__init__(data)
        choices = [(strategy.name, translated(strategy.title)) for strategy in strategies]
        choices.insert(0, ("", gettext("The first that fits")))
        self.fields["strategy"].choices = choices  # type: ignore[attr-defined]
        if not any(strategy.needs_text for strategy in strategies):
            del self.fields["reader"]


class UploadForm(forms.Form):
    file = forms.FileField(
        label=_("File of predictions"),
        help_text=_(
            "JSON Lines. Each line has the “id” of an item or a question, and a parsed “answer” "
            "or the model’s raw “prediction”. The files of AdvSpot’s script, VLMEvalKit, "
            "Inspect and lmms-eval are read as they are."
        ),
    )
    title = forms.CharField(
        label=_("Model"),
        max_length=MAX_TITLE,
        help_text=_("Its name on the leaderboard. Keep it the same from version to version."),
    )
    strategy = forms.CharField(
        label=_("Strategy"),
        required=False,
        max_length=MAX_STRATEGY,
        help_text=_("Optional, such as direct or background."),
    )
    box_convention = forms.ChoiceField(
        label=_("How raw replies write boxes"),
        required=False,
        choices=lambda: [(choice.value, translated(choice.label)) for choice in BoxConvention],
    )
    accept_missing = forms.BooleanField(
        label=_("Rank it even if some calls failed, with those as missing"), required=False
    )

    def __init__(self, data: Any, files: Any) -> None:
        super().__init__(data, data and files, auto_id="upload-%s")
