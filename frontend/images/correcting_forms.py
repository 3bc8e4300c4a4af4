"""The forms with which a lead corrects an image's gold: one part of it at a time."""

from typing import Any, cast

import numpy as np
from django import forms
from django.core.exceptions import BadRequest, ValidationError
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from frontend.common.display import ProjectDisplay
from frontend.common.forms import MultilineField
from frontend.images.erasing_forms import parse_box
from twinread import kinds
from twinread.boxes import Box
from twinread.polygons import Points

Part = dict[str, Any]
_BOX_FIELD = forms.CharField(
    label=_("Box"),
    max_length=100,
    required=False,
    help_text=_("Drag over the image, or type: left, top, right, bottom."),
)


class CorrectionForm(forms.Form):
    """Changes, removes or adds the part at `position`, which is None for a new one."""

    reason = forms.CharField(
        label=_("Reason"), max_length=500, help_text=_("It goes in the image’s history.")
    )

    def __init__(
        self,
        data: QueryDict | None,
        display: ProjectDisplay,
        body: kinds.Answer,
        position: int | None,
    ) -> None:
        super().__init__(data)
        self.display, self.body, self.position = display, body, position
        self.removes = bool(data and "remove" in data)
        self.prepare()
        self.fields["reason"] = self.fields.pop("reason")
        if self.removes:
            self.fields = {"reason": self.fields["reason"]}

    def prepare(self) -> None:
        """Set the initial values and the choices."""

    def corrected_body(self) -> kinds.Answer:
        raise NotImplementedError

    def _offer_labels(self, name: str, in_use: list[str], *, several: bool) -> None:
        """Offer the taxonomy's labels, without the retired ones that are not `in_use`."""
        if (taxonomy := self.display.project.taxonomy) is None:
            return
        ids = [
            each.id for each in taxonomy.labels.values() if not each.retired or each.id in in_use
        ]
        choices = [(label, self.display.label_title(label)) for label in ids]
        if several:
            self.fields[name] = forms.MultipleChoiceField(
                choices=choices, widget=forms.CheckboxSelectMultiple, initial=in_use
            )
        else:
            self.fields[name] = forms.ChoiceField(
                choices=[("", "–"), *choices], initial=next(iter(in_use), "")
            )
        self.fields[name].required = False
        self.fields[name].label = _("Type") if name == "type" else _("Labels")

    def _labels(self, name: str) -> list[str]:
        chosen = self.cleaned_data.get(name) or []
        return [chosen] if isinstance(chosen, str) else chosen


class LabelsForm(CorrectionForm):
    def prepare(self) -> None:
        taxonomy, self.removes = self.display.project.taxonomy, False
        self._offer_labels(
            "labels", self.body["labels"], several=bool(taxonomy and taxonomy.multiple)
        )

    def corrected_body(self) -> kinds.Answer:
        return {"labels": self._labels("labels")}


class _PartForm(CorrectionForm):
    box = _BOX_FIELD

    def prepare(self) -> None:
        field = self.display.project.kind.field
        self.parts = [(key, part) for key in (field, "ignored") for part in self.body.get(key, ())]
        if self.position is not None and self.position >= len(self.parts):
            raise BadRequest
        self.part: Part = {} if self.position is None else self.parts[self.position][1]
        self.initial["box"] = ", ".join(f"{edge:g}" for edge in self.part.get("box", ()))

    def clean_box(self) -> Box | None:
        if (typed := self.cleaned_data["box"]) == self.initial["box"]:
            return cast(Box | None, self.part.get("box"))  # The field shows it rounded.
        return parse_box(typed) if typed else None

    def corrected_part(self) -> tuple[str, Part]:
        """Return the list of the answer that the part belongs in, and the part."""
        raise NotImplementedError

    def corrected_body(self) -> kinds.Answer:
        parts = list(self.parts)
        start = len(parts) if self.position is None else self.position
        parts[start : start + 1] = [] if self.removes else [self.corrected_part()]
        field = self.display.project.kind.field
        body = {key: value for key, value in self.body.items() if key != "ignored"}
        body[field] = []
        for key, part in parts:
            body.setdefault(key, []).append(part)
        return body


def _stretch(points: Points, old: Box, new: Box) -> Points:
    """Move and stretch a polygon from its bounding box to a new one."""
    if old == new:
        return points
    xs, ys = (np.interp([p[i] for p in points], old[i::2], new[i::2]).round(2) for i in (0, 1))
    return [[float(x), float(y)] for x, y in zip(xs, ys, strict=True)]


class RegionForm(_PartForm):
    text = MultilineField(
        label=_("Text"),
        required=False,
        widget=forms.Textarea({"rows": 2, "dir": "auto", "autofocus": True}),
    )
    unreadable = forms.BooleanField(label=_("Unreadable"), required=False)
    field_order = ["text", "unreadable"]

    def prepare(self) -> None:
        super().prepare()
        self.initial["text"] = self.part.get("text", "")
        self.initial["unreadable"] = bool(self.part) and "text" not in self.part
        self.fields["box"].required = True
        self._offer_labels("labels", self.part.get("labels", []), several=True)

    def clean(self) -> None:
        if self.removes:
            return
        text, is_unreadable = self.cleaned_data.get("text"), self.cleaned_data["unreadable"]
        if not (text or is_unreadable):
            self.add_error("text", ValidationError(_("Type the text, or mark it as unreadable.")))
        elif is_unreadable and text and text != self.initial["text"]:
            cause = _("An unreadable region has no text. Untick this, or delete the text.")
            self.add_error("unreadable", ValidationError(cause))

    def corrected_part(self) -> tuple[str, Part]:
        box = self.cleaned_data["box"]
        region: Part = {"box": box}
        if "polygon" in self.part:
            region["polygon"] = _stretch(self.part["polygon"], self.part["box"], box)
        if self.cleaned_data["unreadable"]:
            return "ignored", region
        return "regions", region | {
            "text": self.cleaned_data["text"],
            "labels": self._labels("labels"),
        }


class PairForm(_PartForm):
    wrong = forms.CharField(
        label=_("Text as written"), widget=forms.TextInput({"dir": "auto", "autofocus": True})
    )
    correct = forms.CharField(label=_("Correction"), widget=forms.TextInput({"dir": "auto"}))
    field_order = ["wrong", "correct"]

    def prepare(self) -> None:
        super().prepare()
        self.initial.update({name: self.part.get(name, "") for name in ("wrong", "correct")})
        by_person = "type" in self.part and "type_source" not in self.part
        self._offer_labels("type", [self.part["type"]] if by_person else [], several=False)

    def corrected_part(self) -> tuple[str, Part]:
        values = self.cleaned_data
        names = ("wrong", "correct", "type", "box")
        return "pairs", {name: values[name] for name in names if values.get(name)}


FORMS: dict[str, type[CorrectionForm]] = {
    "regions": RegionForm,
    "corrections": PairForm,
    "labels": LabelsForm,
}
