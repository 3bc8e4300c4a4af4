"""The filters of a run's mistakes, and the forms for baselines and suspect labels."""

from collections.abc import Sequence
from typing import cast

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from evaluation.baselines import MAX_CASES
from evaluation.leaderboard import Entry
from evaluation.mistakes import Split
from evaluation.scores import current_report
from evaluation.suspects import FEWEST_MODELS
from frontend.common.display import language_title
from frontend.leaderboard.names import ReleaseNames, order_columns


class MistakesForm(forms.Form):
    label = forms.ChoiceField(label=_("Label"), required=False)
    language = forms.ChoiceField(label=_("Language"), required=False)
    beside = forms.TypedChoiceField(
        label=_("Side by side with"), required=False, coerce=int, empty_value=None
    )
    wrong = forms.ChoiceField(
        label=_("Wrong in"),
        required=False,
        choices=[(name, name) for name in Split._fields],
        widget=forms.HiddenInput,
    )

    def __init__(self, query: QueryDict, own: Entry, others: Sequence[Entry]) -> None:
        super().__init__(query, label_suffix="")
        names = ReleaseNames(own.run.release)
        scores = [current_report(entry.run) for entry in (own, *others)]
        labels = order_columns(
            {label for score in scores for label in score["by_label"]}, names.labels
        )
        tags = sorted({tag for score in scores for tag in score["by_language"]})
        choices = {
            "label": [("", _("Any")), *((id_, label.title) for id_, label in labels.items())],
            "language": [("", _("Any")), *((tag, language_title(tag)) for tag in tags)],
            "beside": [("", _("No other run")), *((e.run.pk, str(e)) for e in others)],
        }
        for name, offered in choices.items():
            cast(forms.ChoiceField, self.fields[name]).choices = offered
            if len(offered) == 1 or (name == "language" and len(tags) == 1):
                self.fields[name].widget = forms.HiddenInput()


class BaselineForm(forms.Form):
    size = forms.IntegerField(label=_("Images"), min_value=1, max_value=MAX_CASES, initial=200)
    seed = forms.IntegerField(label=_("Seed"), min_value=0, max_value=10**9, initial=1)


class SuspectsForm(forms.Form):
    fewest = forms.IntegerField(
        label=_("Models that must agree"), min_value=FEWEST_MODELS, max_value=99
    )
