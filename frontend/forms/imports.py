from collections.abc import Sequence

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from annotation.answer_imports import Options
from annotation.batches import MAX_NAME
from twinread.rights import LONGEST


class UploadForm(forms.Form):
    """The files themselves are read from the request, each beside its path."""

    language = forms.CharField(
        label=_("Language of the text"),
        required=False,
        max_length=30,
        help_text=_("Such as en or zh. An image without one is offered to everybody."),
    )


class ImagesForm(UploadForm):
    batch = forms.CharField(
        label=_("Batch"),
        required=False,
        max_length=MAX_NAME,
        help_text=_("Optional. A batch can be put first in the queue, or paused."),
    )


class RightsForm(forms.Form):
    source = forms.CharField(label=_("Source"), required=False, max_length=LONGEST["source"])
    url = forms.CharField(label=_("Web address"), required=False, max_length=LONGEST["url"])
    licence = forms.CharField(label=_("Licence"), required=False, max_length=LONGEST["licence"])


class CandidatesForm(RightsForm, UploadForm):
    pass


class PreviewForm(forms.Form):
    """How to read uploaded answers, with a field for each annotator that was `found` in them."""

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
    skip_empty = forms.BooleanField(
        label=_("Leave out images with nothing marked"),
        required=False,
        help_text=_("CVAT and COCO also list the images that nobody has looked at yet."),
    )

    def __init__(self, data: QueryDict | None, found: Sequence[str], options: Options) -> None:
        initial = {"annotator": "".join(options.get("annotators", ())), **options}
        super().__init__(data, initial=initial, label_suffix="")
        self._found = {f"name_{place}": name for place, name in enumerate(found)}
        for key, name in self._found.items():
            renamed = options.get("renames", {}).get(name, name)
            self.fields[key] = forms.CharField(label=name, initial=renamed, max_length=150)

    @property
    def renames(self) -> list[forms.BoundField]:
        return [self[key] for key in self._found]

    def options(self) -> Options:
        typed = self.cleaned_data
        renames = {name: typed[key] for key, name in self._found.items() if typed[key] != name}
        return {
            "annotators": [typed["annotator"]] if typed["annotator"] else [],
            # With another annotator for all, the names that were found will not be found again.
            "renames": {} if "annotator" in self.changed_data else renames,
            "text_field": typed["text_field"],
            "skip_empty": typed["skip_empty"],
        }
