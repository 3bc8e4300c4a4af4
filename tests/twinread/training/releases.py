"""Small releases on disk."""

import json
from io import BytesIO

from PIL import Image, ImageDraw

SIZE = (200, 100)
BOX = [20, 30, 180, 70]


def picture(word, format="PNG", **options):
    image, file = Image.new("RGB", SIZE, "white"), BytesIO()
    ImageDraw.Draw(image).text((24, 30), word, "black", font_size=36)
    image.save(file, format, **options)
    return file.getvalue()


def sign(word, **fields):
    """Return an item with one region and one question. `content` becomes its file."""
    question = {"id": f"{word}-1", "question": "What does it say?", "answer": word, "box": BOX}
    return {
        "id": word,
        "image": f"images/{word}.png",
        "content": picture(word),
        "width": SIZE[0],
        "height": SIZE[1],
        "language": "en",
        "answer": {"regions": [{"box": BOX, "text": word}]},
        "questions": [question],
    } | fields


def typo(word, *pairs, **fields):
    answer = {"pairs": [{"wrong": w, "correct": c} for w, c in pairs], "text": word}
    return sign(word, answer=answer, questions=[], **fields)


def write_release(folder, *items, kind="regions", **facts):
    (folder / "images").mkdir(parents=True)
    rows = [dict(item) for item in items]
    for row in rows:
        if (content := row.pop("content")) and row["image"]:
            (folder / row["image"]).write_bytes(content)
    contents = {"format": "twinread/1", "kind": kind, **facts, "items": rows}
    (folder / "benchmark.json").write_text(json.dumps(contents))
    return folder
