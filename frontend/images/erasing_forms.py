"""The forms that confirm erasing or blacking out an image."""

import re

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

from twinread.boxes import Box

_BOX = re.compile(r"\W*" + r"[\s,;]+".join([r"(\d{1,6}(?:\.\d+)?)"] * 4) + r"\W*", re.ASCII)


class EraseForm(forms.Form):
    sure = forms.BooleanField(label=_("I understand that this cannot be undone"))


class BlackOutForm(EraseForm):
    boxes = forms.CharField(
        label=_("Boxes"),
        max_length=5000,
        widget=forms.Textarea({"rows": 4}),
        help_text=_("Drag over the image, or type a box on each line: left, top, right, bottom."),
    )
    field_order = ["boxes"]

    def clean_boxes(self) -> list[Box]:
        lines = filter(str.strip, self.cleaned_data["boxes"].splitlines())
        return [parse_box(line) for line in lines]


def parse_box(line: str) -> Box:
    if "-" not in line and (match := _BOX.fullmatch(line)):
        left, top, right, bottom = map(float, match.groups())
        if left < right and top < bottom:
            return [left, top, right, bottom]
    raise ValidationError(_("“%(line)s” is not a box."), params={"line": line[:50]})
