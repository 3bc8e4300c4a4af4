"""The forms that edit one page of a taxonomy, or replace all of it."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import QueryDict
from django.utils.datastructures import MultiValueDict
from django.utils.translation import gettext_lazy as _

from frontend.common.forms import PRESET_TITLES, MultilineField
from twinread.errors import InputError, Message, Problem
from twinread.formats.taxonomies import load_taxonomy
from twinread.taxonomy import Category, Label, Taxonomy, preset
from twinread.taxonomy_edits import CategoryEdit, LabelEdit, apply_edits

LABELS_PER_PAGE = 100
"""A page must stay within Django's limit on the number of fields in a form."""
LABEL_TEXTS = ("name", "name_zh", "definition", "definition_zh")

Values = Mapping[str, Any]


def get_revision(taxonomy: Taxonomy | None) -> str:
    return _digest([taxonomy.model_dump_json() if taxonomy else ""])


def _digest(values: Sequence[object]) -> str:
    """Return a hash that ignores the white space that a browser or a form field changes."""
    return hashlib.sha256(json.dumps([str(v).split() for v in values]).encode()).hexdigest()[:16]


class RowForm(forms.Form):
    """One label or category. `seen` is a hash of the values that the page first showed."""

    id = forms.CharField(required=False, widget=forms.HiddenInput)
    seen = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.widget.attrs["aria-label"] = field.label or ""

    @classmethod
    def digest(cls, values: Values) -> str:
        return _digest([values[name] for name in cls.base_fields if name not in ("id", "seen")])

    @property
    def is_edited(self) -> bool:
        values = self.cleaned_data
        return bool(values) and self.digest(values) != values["seen"]


class CategoryForm(RowForm):
    name = forms.CharField(label=_("Category"), max_length=2000)
    name_zh = forms.CharField(label=_("Category in Chinese"), max_length=2000, required=False)


class LabelForm(RowForm):
    category = forms.CharField(label=_("Category"), max_length=2000)
    name = forms.CharField(label=_("Label"), max_length=2000)
    name_zh = forms.CharField(label=_("Label in Chinese"), max_length=2000, required=False)
    definition = MultilineField(
        label=_("Definition"), max_length=2000, required=False, widget=forms.Textarea({"rows": 2})
    )
    definition_zh = MultilineField(
        label=_("Definition in Chinese"),
        max_length=2000,
        required=False,
        widget=forms.Textarea({"rows": 2}),
    )
    retired = forms.BooleanField(label=_("Remove"), required=False)


_MAX_ROWS = 2 * LABELS_PER_PAGE
LabelRows = forms.formset_factory(LabelForm, extra=1, max_num=_MAX_ROWS, absolute_max=_MAX_ROWS)
CategoryRows = forms.formset_factory(
    CategoryForm, extra=0, max_num=LABELS_PER_PAGE, absolute_max=LABELS_PER_PAGE
)


def _category_values(category: Category) -> Values:
    values = {"id": category.id, "name": category.name_in("en"), "name_zh": category.name_zh}
    return values | {"seen": CategoryForm.digest(values)}


def _label_values(category: Category, label: Label) -> Values:
    values = label.model_dump() | {"category": category.name_in("en"), "name": label.name_in("en")}
    return values | {"seen": LabelForm.digest(values)}


def _list_labels(taxonomy: Taxonomy | None) -> list[tuple[Category, Label]]:
    return [(c, label) for c in (taxonomy.categories if taxonomy else ()) for label in c.labels]


class TaxonomyForm(forms.Form):
    """One page of labels. It saves only edited rows, so an old page reverts no newer edit."""

    multiple = forms.BooleanField(label=_("Several labels may be chosen at once"), required=False)
    was_multiple = forms.BooleanField(required=False, widget=forms.HiddenInput)

    def __init__(
        self, data: QueryDict | None, taxonomy: Taxonomy | None, page: str = "", search: str = ""
    ) -> None:
        multiple = bool(taxonomy and taxonomy.multiple)
        self._sent = sent = data.copy() if data is not None else None
        super().__init__(sent, initial={"multiple": multiple, "was_multiple": multiple})
        labels = [
            (category, label)
            for category, label in _list_labels(taxonomy)
            if search.casefold()
            in f"{category.name_in('en')} {label.id} {label.name} {label.name_zh}".casefold()
        ]
        self.page = Paginator(labels, LABELS_PER_PAGE).get_page(page)
        # A bound row is compared with its own `seen`: the taxonomy's order may have changed since.
        shown = [] if self.is_bound else self.page.object_list
        self.rows = LabelRows(sent, initial=[dict(_label_values(*pair)) for pair in shown])
        categories = {category.id: dict(_category_values(category)) for category, _ in shown}
        self.categories = CategoryRows(
            sent if sent and "categories-TOTAL_FORMS" in sent else None,
            initial=list(categories.values()),
            prefix="categories",
        )

    def is_valid(self) -> bool:
        are_categories_valid = not self.categories.is_bound or self.categories.is_valid()
        return super().is_valid() and self.rows.is_valid() and are_categories_valid

    def apply_to(self, taxonomy: Taxonomy | None) -> Taxonomy | None:
        """Return the current taxonomy with this page's edits.

        Raises InputError for a row that was also changed elsewhere. Saving again then replaces it.
        """
        labels = {label.id: _label_values(c, label) for c, label in _list_labels(taxonomy)}
        categories = {c.id: _category_values(c) for c in (taxonomy.categories if taxonomy else ())}
        rows = [row for row in self.rows if row.is_edited]
        renames = [row for row in self.categories if row.is_edited]
        conflicts = self._conflicts(rows, labels) + self._conflicts(renames, categories)
        if conflicts:
            raise InputError(*conflicts)
        values = self.cleaned_data
        return apply_edits(
            taxonomy,
            [_label_edit(row.cleaned_data) for row in rows],
            [_category_edit(row.cleaned_data) for row in renames],
            multiple=None if values["multiple"] == values["was_multiple"] else values["multiple"],
        )

    def _conflicts(self, rows: Sequence[RowForm], current: Mapping[str, Values]) -> list[Problem]:
        assert self._sent is not None
        conflicts = []
        for row in rows:
            values = row.cleaned_data
            stored = current.get(values["id"], {})
            seen = stored.get("seen", "")
            if not values["id"] or seen in (values["seen"], row.digest(values)):
                continue
            self._sent[row.add_prefix("seen")] = seen
            texts = [stored[name] for name in ("category", *LABEL_TEXTS) if stored.get(name)]
            cause = Message(
                "This was changed or removed while you were editing, so nothing is saved yet. "
                "It now reads: %(texts)s. Save again to replace it with yours.",
                texts=" · ".join(texts) or "–",
            )
            conflicts.append(Problem(values["name"], cause))
        return conflicts


def _category_edit(values: Values) -> CategoryEdit:
    return CategoryEdit(values["id"], values["name"], values["name_zh"])


def _label_edit(values: Values) -> LabelEdit:
    texts = {name: values[name] for name in LABEL_TEXTS}
    return LabelEdit(values["id"], values["category"], texts, removed=values["retired"])


class ReplacementForm(forms.Form):
    preset = forms.ChoiceField(
        label=_("A preset"), required=False, choices=[("", "—"), *PRESET_TITLES.items()]
    )
    file = forms.FileField(
        label=_("Or a file"),
        required=False,
        help_text=_("JSON, or a table with the columns category, label and definition."),
    )
    revision = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(
        self, data: QueryDict | None, files: "MultiValueDict[str, Any]", taxonomy: Taxonomy | None
    ) -> None:
        self._sent = data.copy() if data is not None else None
        initial = {"revision": get_revision(taxonomy)}
        super().__init__(self._sent, files if data else None, initial=initial)

    def apply_to(self, taxonomy: Taxonomy | None) -> Taxonomy:
        """Return the chosen taxonomy, unless the current one has changed since the page loaded."""
        assert self._sent is not None
        chosen, seen = self._chosen(), self.cleaned_data["revision"]
        if seen not in (get_revision(taxonomy), "") and chosen != taxonomy:
            self._sent["revision"] = get_revision(taxonomy)
            raise InputError(
                Message(
                    "The taxonomy has changed since you opened this page. Look at it above, and "
                    "then replace it again if you still want to."
                )
            )
        return chosen

    def _chosen(self) -> Taxonomy:
        upload, name = self.cleaned_data["file"], self.cleaned_data["preset"]
        if bool(upload) == bool(name):
            raise InputError(Message("Choose either a preset or a file."))
        if name:
            return preset(name)
        with TemporaryDirectory() as folder:
            path = Path(folder, upload.name[-60:])
            with path.open("wb") as copy:
                copy.writelines(upload.chunks())
            return load_taxonomy(path)
