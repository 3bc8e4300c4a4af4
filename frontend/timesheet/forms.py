"""The form that chooses the timesheet's period."""

from datetime import date
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils.translation import gettext_lazy as _

from frontend.common.forms import DateInput

_PLAUSIBLE = [MinValueValidator(date(2000, 1, 1)), MaxValueValidator(date(2999, 12, 31))]


class PeriodForm(forms.Form):
    start = forms.DateField(
        label=_("First day"), required=False, widget=DateInput, validators=_PLAUSIBLE
    )
    end = forms.DateField(
        label=_("Last day"), required=False, widget=DateInput, validators=_PLAUSIBLE
    )

    def clean(self) -> dict[str, Any]:
        start, end = self.cleaned_data.get("start"), self.cleaned_data.get("end")
        if start and end and start > end:
            raise forms.ValidationError(_("The first day is after the last day."))
        return self.cleaned_data
