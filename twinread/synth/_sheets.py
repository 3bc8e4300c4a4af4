"""The datasheet and contact sheet of a synthetic release."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from textwrap import indent
from typing import Any

from PIL import Image, ImageDraw, ImageOps

from twinread.kinds import Kind
from twinread.synth._fonts import faces
from twinread.synth._letters import grow_box

SHEET = "contact-sheet.png"

_COLUMNS, _CELL, _CAPTION, _GAP = 6, (320, 150), 22, 8
_TITLES = {"by_language": "Images by language", "by_label": "Labels", "by_licence": "Licences"}


def datasheet(facts: Mapping[str, Any], description: str, funnel: str) -> str:
    def code(text: str) -> str:
        return indent(text, "    ")

    def format_values(values: Mapping[str, object]) -> str:
        lines = (
            f"{' '.join(k.split())}: {json.dumps(v, ensure_ascii=False)}" for k, v in values.items()
        )
        return code("\n".join(lines))

    sections = [
        f"# {facts['name']}",
        "**This release is synthetic.** A program made its images and its answers. No person has "
        "checked them, so there is no agreement to report. It is for training: a score on it says "
        "little about real photographs.",
        "## How it was made",
        description,
        format_values(facts["synthesis"]),
        "## What was dropped",
        code(funnel),
        *(
            f"## {title}\n\n{format_values(facts['counts'][name])}"
            for name, title in _TITLES.items()
        ),
    ]
    return "\n\n".join(sections) + "\n"


def contact_sheet(folder: Path, items: Iterable[Mapping[str, Any]], kind: Kind) -> Image.Image:
    """Draw a row of samples for each label, shared between the languages. None is enlarged."""
    by_label = defaultdict[str, dict[str, list[Any]]](lambda: defaultdict(list))
    for item in items:
        for part in item["answer"][kind.field]:
            for label in kind.labels_of(part):
                if len(samples := by_label[label][item["language"]]) < _COLUMNS:
                    samples.append((item["image"], part))
    step = _CELL[0] + _GAP, _CELL[1] + _CAPTION + _GAP
    sheet = Image.new("RGB", (_COLUMNS * step[0] + _GAP, len(by_label) * step[1] + _GAP), "white")
    font = (faces("zh") or faces("en"))[0].at(14)
    for row, (label, by_language) in enumerate(sorted(by_label.items())):
        ranked = [
            (n, s)
            for _, samples_of_language in sorted(by_language.items())
            for n, s in enumerate(samples_of_language)
        ]
        for column, (_, (name, part)) in enumerate(sorted(ranked, key=lambda r: r[0])[:_COLUMNS]):
            x, y = _GAP + column * step[0], _GAP + row * step[1]
            with Image.open(folder / name) as image:
                crop = image.crop(grow_box(part["box"], 16, image.size))
            if crop.width > _CELL[0] or crop.height > _CELL[1]:
                crop = ImageOps.contain(crop, _CELL, Image.Resampling.LANCZOS)
            sheet.paste(crop, (x, y + _CAPTION))
            text = part.get("text") or f"{part['wrong']} for {part['correct']}"
            ImageDraw.Draw(sheet).text((x, y + 3), f"{label}: {text}"[:44], "black", font)
    return sheet
