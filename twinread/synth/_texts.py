"""The texts to draw: Faker's words, names and numbers, or a language model's phrases."""

import re
import threading
from random import Random
from typing import Any

from twinread.backends import Backend
from twinread.errors import InputError
from twinread.replies import json_values
from twinread.text import bare, normalise

_LOCALES = {"en": "en_US", "zh": "zh_CN"}
_MIN_LENGTHS = {"en": 3, "zh": 2}
_WRITABLE = {
    "en": re.compile(r"[A-Za-z0-9][A-Za-z0-9 &'-]*"),
    "zh": re.compile(r"[\u4e00-\u9fff]+"),
}
_PROMPTS = {
    "en": "List ten short texts that could stand on a sign, a label or a poster, all to do with "
    "“%(topic)s”. None may be longer than %(most)s letters. Write one on each line, and no more.",
    "zh": "请写出十条可能出现在招牌、标签或海报上的简短文字，内容与“%(topic)s”有关，"
    "每条最多 %(most)s 个汉字。每行一条，不要写其他内容。",
}
_LIST_MARK = re.compile(r"^\W*(\d+[.)、]\W*)?|\W+$")


class Texts:
    """A thread-safe source of texts. Its output depends only on `random` and on the model."""

    def __init__(self, writer: Backend | None) -> None:
        try:
            from faker import Faker
        except ImportError:
            raise InputError(
                "Hard text needs Faker, from the “train” extra. In Twinread's folder, run: "
                'pip install ".[train]"'
            ) from None
        self._fakers = {language: Faker(locale) for language, locale in _LOCALES.items()}
        self._writer, self._lock = writer, threading.Lock()

    def suggest(self, language: str, max_length: int, random: Random) -> list[str]:
        """Return texts of at most `max_length` characters. A model may give none."""
        max_length = max(max_length, _MIN_LENGTHS[language])
        with self._lock:
            fake = self._fakers[language]
            fake.seed_instance(random.getrandbits(64))
            topic = fake.word()
            texts = [] if self._writer else [_fake_text(fake, language, random) for _ in range(30)]
            texts += [] if self._writer else fake.words(60)
        if self._writer:
            reply = self._writer.ask(_PROMPTS[language] % {"topic": topic, "most": max_length})
            listed = next((v for v in json_values(reply.raw) if isinstance(v, list)), None)
            lines = map(str, listed) if listed else reply.text.splitlines()
            texts = [_LIST_MARK.sub("", normalise(line)) for line in lines]
            random.shuffle(texts)
        return [
            text
            for text in texts
            if _MIN_LENGTHS[language] <= len(bare(text)) <= len(text) <= max_length
            and _WRITABLE[language].fullmatch(text)
        ]


def _fake_text(fake: Any, language: str, random: Random) -> str:
    def phrase() -> str:
        return (" " if language == "en" else "").join(fake.words(random.randint(2, 3)))

    def code() -> str:
        return str(fake.bothify(random.choice(["?###", "?? ####", "###-####"]), "ACEFHKMNPRTWXY"))

    sources = [fake.word, fake.word, phrase, phrase, fake.name, fake.city, fake.street_name]
    if language == "zh":
        return str(random.choice([*sources, fake.company])())
    text = str(random.choice([*sources, code])())
    return random.choice([text, text.upper(), text[0].upper() + text[1:]])
