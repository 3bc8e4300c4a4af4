from django import forms
from django.utils.translation import gettext_lazy as _

from evaluation.baselines import MOST_CASES
from evaluation.suspects import FEWEST_MODELS


class BaselineForm(forms.Form):
    size = forms.IntegerField(label=_("Images"), min_value=1, max_value=MOST_CASES, initial=200)
    seed = forms.IntegerField(label=_("Seed"), min_value=0, max_value=10**9, initial=1)


class SuspectsForm(forms.Form):
    fewest = forms.IntegerField(
        label=_("Models that must agree"), min_value=FEWEST_MODELS, max_value=99
    )
