"""Draw the tutorial's 20 signs into signs/, and write simulated answers to answers.jsonl."""

import json
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

SHOPS = ["BAKERY", "FLORIST", "LIBRARY", "MARKET", "PHARMACY"]
NOTICES = ["OPEN", "CLOSED", "WELCOME", "SOLD"]
COLOURS = ["darkgreen", "maroon", "navy", "saddlebrown"]
MISREAD, MISSED, UNANSWERED = (2, 9), (14,), (20,)  # The second annotator's images, by number.


def draw_sign(path: Path, words: list[str], colour: str) -> list[dict[str, object]]:
    """Save a sign with one word on each line, and return its regions."""
    image = Image.new("RGB", (640, 400), colour)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(72)
    regions: list[dict[str, object]] = []
    for word, centre in zip(words, [(320, 130), (320, 270)], strict=True):
        draw.text(centre, word, "white", font, anchor="mm")
        regions.append({"box": draw.textbbox(centre, word, font, anchor="mm"), "text": word})
    image.save(path)
    return regions


def main() -> None:
    Path("signs").mkdir(exist_ok=True)
    with Path("answers.jsonl").open("w") as file:
        for number in range(1, 21):
            name, words = f"{number}.png", [SHOPS[number % 5], NOTICES[number % 4]]
            shop, notice = draw_sign(Path("signs", name), words, COLOURS[number % 4])
            answers = {"simulated-1": [shop, notice], "simulated-2": [shop, notice]}
            if number in MISREAD:
                answers["simulated-2"] = [shop, notice | {"text": words[1].replace("L", "")}]
            if number in MISSED:
                answers["simulated-2"] = [shop]
            if number in UNANSWERED:
                del answers["simulated-2"]
            for annotator, regions in answers.items():
                row = {"image": name, "annotator": annotator, "answer": {"regions": regions}}
                print(json.dumps(row), file=file)


if __name__ == "__main__":
    main()
