"""The filters of the Images page. The dashboard links to images through the same fields."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from datetime import date
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef
from django.http import QueryDict
from django.utils.formats import localize
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from annotation.images.languages import languages_in
from annotation.models import Assignment, Project
from frontend.common.display import STATE_TITLES, ProjectDisplay, language_title
from frontend.common.forms import LongChoiceField
from study.selections import Content, Need, Outcome, Selection

_MAX_ID = 2**63 - 1
_MAX_SMALL_INT = 2**15 - 1
_KEYSET = ("after", "before")


def _validate_year(day: date) -> None:
    if not 1970 < day.year < 3000:
        raise ValidationError(_("That year is out of range."))


def _with_any(choices: Iterable[tuple[str, Any]]) -> list[tuple[str, Any]]:
    return [("", _("Any")), *choices]


def _list_annotators(project: Project) -> list[str]:
    worked = Assignment.objects.filter(holder=OuterRef("pk"), project=project)
    return list(User.objects.filter(Exists(worked)).values_list("username", flat=True))


class _IdsField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> tuple[int, ...]:
        number = forms.IntegerField(min_value=0, max_value=_MAX_ID)
        return tuple(number.clean(each) for each in value or ())

    def has_changed(self, initial: Any, data: Any) -> bool:
        return bool(data)


class SelectionForm(forms.Form):
    use_required_attribute = False

    search = forms.CharField(
        label=_("Search"),
        max_length=500,
        widget=forms.SearchInput({"placeholder": _("Name, id or text in the gold")}),
    )
    state = LongChoiceField(label=_("State"), choices=_with_any(STATE_TITLES.items()))
    outcome = LongChoiceField(label=_("Comparison"), choices=_with_any(Outcome.choices))
    cause = LongChoiceField(label=_("Cause"))
    label = LongChoiceField(label=_("Label in the gold"))
    language = LongChoiceField(label=_("Language"))
    annotator = LongChoiceField(label=_("Annotator"))
    needs = LongChoiceField(label=_("Attention"), choices=_with_any(Need.choices))
    batch = LongChoiceField(label=_("Batch"))
    pilot = LongChoiceField(label=_("Pilot"))

    # Only links set these.
    name = forms.CharField(label=_("Name"), max_length=500, widget=forms.HiddenInput)
    ids = _IdsField(label=_("Selected"))
    saved = forms.CharField(label=_("Selection"), widget=forms.HiddenInput)
    licence = forms.CharField(label=_("Licence"), widget=forms.HiddenInput)
    in_language = forms.CharField(label=_("Language"), widget=forms.HiddenInput)
    content = forms.ChoiceField(label=_("Gold"), widget=forms.HiddenInput)
    round = forms.IntegerField(
        label=_("Round"), min_value=1, max_value=_MAX_SMALL_INT, widget=forms.HiddenInput
    )
    in_round = forms.IntegerField(
        label=_("Sent for round"), min_value=1, max_value=_MAX_SMALL_INT, widget=forms.HiddenInput
    )
    counted = forms.BooleanField(label=_("Counts in agreement"), widget=forms.HiddenInput)
    piloted = forms.BooleanField(label=_("Used in a pilot"), widget=forms.HiddenInput)
    guideline = forms.IntegerField(
        label=_("Guidelines"), min_value=0, max_value=_MAX_SMALL_INT, widget=forms.HiddenInput
    )
    partner = forms.CharField(label=_("Partner"), widget=forms.HiddenInput)
    day = forms.DateField(
        label=_("Answered on"), validators=[_validate_year], widget=forms.HiddenInput
    )
    since = forms.DateTimeField(
        label=_("Compared from"), validators=[_validate_year], widget=forms.HiddenInput
    )
    until = forms.DateTimeField(
        label=_("Compared before"), validators=[_validate_year], widget=forms.HiddenInput
    )
    rating = forms.ChoiceField(label=_("Either gave"), widget=forms.HiddenInput)
    cell = forms.MultipleChoiceField(label=_("The two gave"), widget=forms.MultipleHiddenInput)
    at_stake = forms.ChoiceField(label=_("Label on a difference"), widget=forms.HiddenInput)

    after = forms.IntegerField(min_value=0, max_value=_MAX_ID, widget=forms.HiddenInput)
    before = forms.IntegerField(min_value=0, max_value=_MAX_ID, widget=forms.HiddenInput)

    def __init__(self, display: ProjectDisplay, query: QueryDict) -> None:
        super().__init__(query, label_suffix="")
        project = display.project
        self._titles = {
            "cause": display.causes,
            "label": display.labels,
            "at_stake": display.labels,
            "rating": display.ratings,
            "cell": display.ratings,
            "language": {tag: language_title(tag) for tag in languages_in(project)},
            "annotator": {name: name for name in _list_annotators(project)},
            "batch": {batch.name: batch.name for batch in project.batches.all()},
            "pilot": {str(n): str(n) for n in project.pilots.values_list("number", flat=True)},
            "content": {value: str(title) for value, title in Content.choices},
        }
        for name, field in self.fields.items():
            field.required = False
            if name in self._titles and isinstance(field, forms.ChoiceField):
                field.choices = _with_any(self._titles[name].items())
        for name in ("label", "batch", "pilot"):
            if not self._titles[name]:
                self.fields[name].widget = forms.HiddenInput()

    def clean_cell(self) -> tuple[str, ...] | None:
        cell = tuple(self.cleaned_data["cell"])
        if len(cell) not in (0, 2):
            raise ValidationError(_("A cell of the confusion matrix has two ratings."))
        return cell or None

    def selection(self) -> Selection:
        return Selection(**{f.name: self.cleaned_data[f.name] for f in fields(Selection)})

    def keyset(self) -> dict[str, int]:
        return {name: self.cleaned_data[name] or 0 for name in _KEYSET}

    def is_filtering(self) -> bool:
        return bool(set(self.changed_data) - set(_KEYSET))

    def hidden_filters(self) -> Iterator[tuple[forms.BoundField, str, str]]:
        """Yield each filter that has no control, its value as text, and the query without it."""
        for field in self.hidden_fields():
            value = self.cleaned_data.get(field.name)
            is_set = value is not False and value not in field.field.empty_values
            if field.name not in _KEYSET and is_set:
                others = [name for name in self.changed_data if name not in (field.name, *_KEYSET)]
                query = urlencode({name: self[name].data for name in others}, doseq=True)
                titles = self._titles.get(field.name, {})
                values: Sequence[Any] = value if isinstance(value, tuple) else [value]
                texts = [str(titles.get(part, localize(part))) for part in values]
                yield field, "" if value is True else " × ".join(texts), query


class RelabelForm(forms.Form):
    gold = forms.IntegerField(min_value=0, max_value=_MAX_ID)
    position = forms.IntegerField()
    label = forms.CharField()
