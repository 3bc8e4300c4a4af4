"""Reading AdvSpot's JSON, in each form that ant-research/ArmorOCR's advspot_infer.py loads."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from twinread.errors import InputError, Message
from twinread.formats._json_files import read_json_or_lines
from twinread.formats.finished._labels import Label
from twinread.formats.finished._pictures import ImageFolder, decode_base64
from twinread.formats.finished._records import Finished, Picture
from twinread.formats.finished._rows import NO_QUESTION, as_list, from_rows, one_image
from twinread.images._entries import stored_name
from twinread.kinds.parsing import as_text, get_field
from twinread.taxonomy import Taxonomy
from twinread.text import fold

_ROLES = {"human": "user", "gpt": "assistant"}


def read_advspot(path: Path, taxonomy: Taxonomy | None) -> Finished:
    return from_rows(path, "advspot", _samples(path), partial(_parse, ImageFolder(path)), taxonomy)


def _samples(path: Path) -> Iterator[tuple[str, object]]:
    for where, value in read_json_or_lines(path):
        members = get_field(value, "data") or value
        if isinstance(members, dict) and all(isinstance(m, dict) for m in members.values()):
            members = list(members.values())
        if isinstance(members, list):
            yield from ((f"{where}, sample {n}", member) for n, member in enumerate(members, 1))
        else:
            yield where, value


def _parse(images: ImageFolder, sample: object) -> tuple[Picture, dict[str, Any]]:
    question, answer = _question_and_answer(sample)
    if get_field(sample, "wording") == "":
        raise InputError(NO_QUESTION)
    image, id_ = one_image(get_field(sample, "image")), get_field(sample, "id")
    if image.startswith("data:image"):
        picture = Picture(
            stored_name(str(id_)), partial(decode_base64, image.partition("base64,")[2])
        )
    else:
        picture = images.picture(image)
    return picture, {
        "id": id_,
        "question": get_field(sample, "wording") or question.replace("<image>", "").strip(),
        "answer": answer,
        "bbox": get_field(sample, "bbox"),
        "labels": [_label(str(label)) for label in as_list(get_field(sample, "labels"))],
        "language": get_field(sample, "language") or "",
    }


def _question_and_answer(sample: object) -> tuple[str, object]:
    turns = []
    for turn in as_list(get_field(sample, "conversations", "messages")):
        role = fold(as_text(get_field(turn, "from", "role")) or "")
        if role != "system":
            turns.append((_ROLES.get(role, role), get_field(turn, "value", "content")))
    match turns:
        case [("user", str(question)), ("assistant", answer)]:
            return question, answer
    raise InputError(
        Message("A sample’s “messages” are one question by “user” and its answer by “assistant”.")
    )


def _label(text: str) -> Label:
    category, dash, name = text.partition("-")
    return Label(category.strip(), name.strip()) if dash else Label("", text.strip())
