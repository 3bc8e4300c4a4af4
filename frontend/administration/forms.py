"""The form that registers or edits a model."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.messages import translated, translated_problems
from questions.models import VisionModel
from questions.registry import save_model
from twinread.backends import BoxConvention, Device, ModelSettings
from twinread.errors import InputError


class _JsonField(forms.JSONField):
    def prepare_value(self, value: Any) -> Any:
        """Show nothing, in place of `null` or `{}`, when there is no value."""
        return "" if value in (None, {}) else super().prepare_value(value)


class VisionModelForm(forms.Form):
    name = forms.CharField(label=_("Name"), help_text=_("What leads and commands call it."))
    url = forms.CharField(
        label=_("Address"),
        required=False,
        max_length=500,
        help_text=_(
            "An OpenAI-compatible server, such as http://localhost:8001/v1. "
            "Leave it empty to run a transformers model in a worker."
        ),
    )
    model = forms.CharField(
        label=_("Model id"),
        max_length=500,
        help_text=_(
            "As the server knows it. For a local model, its Hugging Face id or its folder. "
            "For the OCR engine, rapidocr."
        ),
    )
    key_env = forms.CharField(
        label=_("Variable that holds the key"),
        required=False,
        help_text=_(
            "Its name only, such as OPENAI_API_KEY. Workers read it from their environment."
        ),
    )
    box_convention = forms.ChoiceField(
        label=_("How it writes boxes"),
        choices=lambda: [(choice.value, translated(choice.label)) for choice in BoxConvention],
    )
    device = forms.ChoiceField(
        label=_("Device for a local model"),
        required=False,
        choices=lambda: [(choice.value, translated(choice.label)) for choice in Device],
    )
    extra_body = _JsonField(
        label=_("Extra fields for each request"),
        required=False,
        widget=forms.TextInput,
        help_text=_(
            'A JSON object, such as {"reasoning_effort": "low"}. Researchers can read it on a run.'
        ),
    )
    concurrency = forms.IntegerField(label=_("Calls at once"), initial=ModelSettings.concurrency)
    timeout = forms.FloatField(label=_("Seconds for a call"), initial=ModelSettings.timeout)
    max_side = forms.IntegerField(
        label=_("Longest side, in pixels"), initial=ModelSettings.max_side
    )
    max_tokens = forms.IntegerField(label=_("Tokens in a reply"), initial=ModelSettings.max_tokens)
    max_pixels = forms.IntegerField(label=_("Largest area, in pixels"), required=False)
    temperature = forms.FloatField(label=_("Temperature"), required=False)

    def __init__(self, data: Any, model: VisionModel) -> None:
        super().__init__(data, initial={"name": model.name, **(model.options or {})})
        self.instance = model

    def save(self) -> bool:
        """Save the model and return True, or add the errors to the form and return False."""
        options = (self.instance.options or {}) | self.cleaned_data
        options["device"] = options["device"] or Device.AUTO
        if options["extra_body"] is None:
            options["extra_body"] = {}
        self.instance.name = options.pop("name")
        try:
            save_model(self.instance, ModelSettings(**options))
        except InputError as error:
            for field, cause in translated_problems(error):
                self.add_error(field, cause)
                if field in ("key_env", "url"):  # It may contain an API key: do not echo it.
                    self.data = {name: self.data[name] for name in self.data if name != field}
        return not self.errors
