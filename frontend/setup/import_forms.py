"""The forms that upload images, and that preview imported answers."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, QueryDict
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from annotation.images.batches import MAX_NAME
from frontend.common.forms import RightsForm
from imports.answers import Options, Questions
from twinread.errors import InputError, Message
from twinread.text import fold

ENCODINGS = [
    ("", _("UTF-8 (usual)")),
    ("gbk", _("Simplified Chinese (GBK)")),
    ("big5", _("Traditional Chinese (Big5)")),
    ("cp932", _("Japanese (Shift JIS)")),
    ("cp949", _("Korean (EUC-KR)")),
    ("cp850", _("Western European zip (CP850)")),
    ("cp1252", _("Western European text (Windows-1252)")),
    ("cp866", _("Cyrillic zip (CP866)")),
    ("cp1251", _("Cyrillic text (Windows-1251)")),
]


class UploadForm(forms.Form):
    """The fields of every image upload. `get_uploaded_files` reads the files themselves."""

    language = forms.CharField(
        label=_("Language of the text"),
        required=False,
        max_length=30,
        help_text=_("Such as en or zh. An image without one is offered to everybody."),
    )
    encoding = forms.ChoiceField(
        label=_("Encoding of names in a zip"),
        required=False,
        choices=ENCODINGS,
        help_text=_("Change it for a zip that Windows made in another language."),
    )


class ImagesForm(UploadForm):
    batch = forms.CharField(
        label=_("Batch"),
        required=False,
        max_length=MAX_NAME,
        help_text=_("Optional. A batch can be put first in the queue, or paused."),
    )


class CandidatesForm(RightsForm, UploadForm):
    pass


class AnswersForm(forms.Form):
    """The fields of an upload of answers. Its preview can still change them."""

    as_gold = forms.BooleanField(
        label=_("Take the answers as finished gold"),
        required=False,
        help_text=_(
            "For a data set with one answer for each image, to audit it or run models on it."
        ),
    )
    encoding = forms.ChoiceField(
        label=_("Encoding"),
        required=False,
        choices=ENCODINGS,
        help_text=_("Of the names in a zip, and of text files outside one."),
    )

    def options(self) -> Options:
        values = self.cleaned_data
        return {name: values[name] for name in ("as_gold", "encoding") if values[name]}


class PreviewForm(AnswersForm):
    """The questions about an import: who each annotator is, and anything else that is unclear."""

    OTHER = "other"

    labels = forms.ChoiceField(
        label=_("What should happen to them?"),
        widget=forms.RadioSelect,
        choices=[
            ("add_labels", _("Add them to the taxonomy")),
            ("ignore_labels", _("Leave them out of the answers")),
        ],
    )
    unmarked = forms.ChoiceField(
        label=_("Has the annotator checked them?"),
        widget=forms.RadioSelect,
        choices=[
            ("keep_empty", _("Yes, they have nothing to mark")),
            ("skip_empty", _("No, leave them unanswered")),
        ],
    )
    annotator = forms.CharField(
        label=_("One annotator for all the files"),
        required=False,
        max_length=150,
        help_text=_("For one person’s work, such as a table without the column annotator."),
    )
    text_field = forms.CharField(
        label=_("Text field"),
        required=False,
        max_length=150,
        help_text=_("The other tool’s name for the transcription, if it was not recognised."),
    )
    image_column = forms.CharField(label=_("Column of images"), required=False, max_length=150)
    annotator_column = forms.CharField(
        label=_("Column of annotators"), required=False, max_length=150
    )
    label_columns = forms.CharField(
        label=_("Columns of labels"),
        required=False,
        max_length=5000,
        widget=forms.Textarea({"rows": 2}),
        help_text=_("One heading on each line. Give several if each annotator has a column."),
    )
    READING = (
        "annotator",
        "text_field",
        "image_column",
        "annotator_column",
        "label_columns",
        "encoding",
    )

    def __init__(
        self,
        data: QueryDict | None,
        questions: Questions,
        options: Options,
        members: Iterable[User],
    ) -> None:
        columns = options.get("columns", {})
        initial = {
            "as_gold": options.get("as_gold", False),
            "encoding": options.get("encoding", ""),
            "image_column": columns.get("image", ""),
            "annotator_column": columns.get("annotator", ""),
            "label_columns": "\r\n".join(columns.get("labels", ())),
            "annotator": "".join(options.get("annotators", ())),
            "text_field": options.get("text_field", ""),
            "labels": next(filter(options.get, ("add_labels", "ignore_labels")), ""),
            "unmarked": next(filter(options.get, ("keep_empty", "skip_empty")), ""),
        }
        super().__init__(data, initial=initial, label_suffix="")
        # Files that are read in another way raise other questions, so these need no answers.
        is_read_anew = self.is_bound and not {"as_gold", *self.READING}.isdisjoint(
            self.changed_data
        )
        self.fields["labels"].required = bool(questions.labels) and not is_read_anew
        self.fields["unmarked"].required = bool(questions.unmarked) and not is_read_anew
        self._previewed, self._imported_names = options, questions.annotators
        self._members = {str(user.pk): user.username for user in members}
        ids = {fold(name): pk for pk, name in self._members.items()}
        choices = [("", _("Choose…")), *self._members.items(), (self.OTHER, _("Not a member"))]
        for index, original in enumerate(self._imported_names):
            earlier = options.get("renames", {}).get(original)
            self.fields[f"who_{index}"] = forms.ChoiceField(
                label=original,
                choices=choices,
                required=not is_read_anew,
                initial=ids.get(fold(earlier or original), self.OTHER if earlier else ""),
            )
            self.fields[f"name_{index}"] = forms.CharField(
                initial=original if fold(earlier or original) in ids else earlier or original,
                max_length=150,
                required=False,
                widget=forms.TextInput({"aria-label": _("Name, if not a member")}),
            )

    @property
    def reading_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.READING]

    @property
    def has_reading_options(self) -> bool:
        return any(field.value() or field.errors for field in self.reading_fields)

    @property
    def people(self) -> list[tuple[forms.BoundField, forms.BoundField]]:
        return [(self[f"who_{n}"], self[f"name_{n}"]) for n in range(len(self._imported_names))]

    def options(self) -> Options:
        values = self.cleaned_data
        names = {
            original: self._members.get(values[f"who_{n}"]) or values[f"name_{n}"] or original
            for n, original in enumerate(self._imported_names)
            if values[f"who_{n}"]
        }
        columns = {
            "image": values["image_column"],
            "annotator": values["annotator_column"],
            "labels": list(filter(None, map(str.strip, values["label_columns"].splitlines()))),
        }
        columns = {name: heading for name, heading in columns.items() if heading}
        # These changes replace the names that were read from the files.
        has_new_names = (
            values["as_gold"]
            or not {"annotator", "encoding"}.isdisjoint(self.changed_data)
            or columns != self._previewed.get("columns", {})
        )
        annotator = "" if values["as_gold"] else values["annotator"]
        return {
            **super().options(),
            "annotators": [annotator] if annotator else [],
            "renames": {} if has_new_names else names,
            "columns": columns,
            "text_field": values["text_field"],
            **{choice: True for choice in (values["labels"], values["unmarked"]) if choice},
        }

    def changes_the_preview(self) -> bool:
        """Return whether these options would import anything but what was previewed."""
        return _drop_no_ops(self.options()) != _drop_no_ops(self._previewed)


def _drop_no_ops(options: Options) -> Options:
    """Return the options without those that change nothing."""
    renames = {
        old: new for old, new in options.get("renames", {}).items() if fold(old) != fold(new)
    }
    return {name: value for name, value in {**options, "renames": renames}.items() if value}


class IdentifyForm(forms.Form):
    def __init__(
        self, data: QueryDict | None, names: Iterable[User], members: "QuerySet[User]"
    ) -> None:
        super().__init__(data, label_suffix="")
        choices = [("", _("Choose…")), *((user.username, user.username) for user in names)]
        self.fields["name"] = forms.ChoiceField(label=_("Imported name"), choices=choices)
        self.fields["member"] = forms.ModelChoiceField(
            members, label=_("Member"), empty_label=_("Choose…")
        )


def get_uploaded_files(request: HttpRequest) -> list[tuple[str, Any]]:
    """Return (path, file) pairs. The page sends the paths, since Django drops folder names."""
    files = request.FILES.getlist("files")
    if not files:
        raise InputError(Message("Choose some files first."))
    paths = request.POST.getlist("paths")
    names = paths if len(paths) == len(files) else [file.name or "" for file in files]
    return list(zip(names, files, strict=True))
