"""ReViCo's Generate step: proposing one error in a photo's known text, by rules or by a model."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from random import Random
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from twinread.backends import Backend
from twinread.error_types import error_type
from twinread.kinds.corrections.scorer import parse_pairs
from twinread.pairs import split_pair
from twinread.synth._fonts import Face
from twinread.synth._letters import Levels
from twinread.taxonomy import preset

ENGLISH = (
    *("letter-omission", "letter-insertion", "letter-substitution", "letter-transposition"),
    *("split-word", "word-confusion"),
)
CHINESE = ("phonetic", "graphic", "phonetic-graphic")

_WORD = re.compile(r"(?<![^\W\u4e00-\u9fff])(?<!\w['’])[A-Za-z]{3,}(?![^\W\u4e00-\u9fff]|['’]\w)")
_CHARACTER = re.compile(r"[\u4e00-\u9fff]")
_MISTAKEN_LETTERS = ("aeiou", "iy", "csz", "ck", "mn", "bp", "dt", "fv", "gj", "lr", "vw")
_CONFUSED = """
    flour flower, steak stake, brake break, pear pair, sale sail, tale tail, mail male,
    plain plane, pane pain, peace piece, right write, way weigh, wait weight, waste waist,
    whole hole, route root, road rode, rose rows, bear bare, fair fare, hair hare, stair stare,
    wear where, their there, here hear, made maid, main mane, night knight, new knew, nose knows,
    cereal serial, chili chilly, mussel muscle, thyme time, cellar seller, sight site,
    suite sweet, board bored, course coarse, principal principle, accept except, loan lone,
    rain reign, great grate, higher hire, pole poll, role roll, sole soul, toe tow,
    weather whether, which witch, wood would, blue blew, guest guessed, medal metal, aisle isle,
    air heir, allowed aloud, check cheque, currant current, tongs tongues
"""
_NEAREST = 12
_PROMPT = """\
These texts stand in the picture:
%(texts)s

Invent one mistake that somebody could have made in one of them. It must be of this type: %(type)s
Change one English word or one Chinese character. Best is a mistake which leaves a text that makes \
sense by itself, so that only the picture shows it to be wrong. End with the mistake, then the \
word or character as it stands now, in this form:
<answer>[["wrong", "correct"]]</answer>"""


class Token(NamedTuple):
    """An English word or a Chinese character."""

    region: int
    start: int
    text: str

    @property
    def types(self) -> Sequence[str]:
        return ENGLISH if self.text.isascii() else CHINESE

    def replace_in(self, text: str, wrong: str) -> str:
        return text[: self.start] + wrong + text[self.start + len(self.text) :]


class Mistake(NamedTuple):
    token: Token
    wrong: str
    type: str


def find_tokens(region: int, text: str) -> list[Token]:
    result = (*_WORD.finditer(text), *_CHARACTER.finditer(text))
    return [Token(region, match.start(), match[0]) for match in result]


def propose_by_rule(
    tokens: Sequence[Token], types: Sequence[str], chinese: Face | None, random: Random
) -> Mistake | None:
    """Return a mistake of the first of `types` that some token allows."""
    for wanted in types:
        for token in random.sample(tokens, len(tokens)):
            if wanted in token.types:
                if token.text.isascii():
                    wrongs = sorted(set(_misspellings(token.text, wanted)))
                else:
                    assert chinese
                    wrongs = _confusable_characters(token.text, wanted, chinese)
                random.shuffle(wrongs)
                if wrong := next((w for w in wrongs if error_type(w, token.text) == wanted), None):
                    return Mistake(token, wrong, wanted)
    return None


def propose_by_model(
    writer: Backend, png: bytes, texts: Sequence[str], tokens: Sequence[Token], types: Sequence[str]
) -> Mistake | None:
    """Ask a model for the first of `types` that could apply, and accept any of them."""
    wanted = next(type_ for type_ in types if any(type_ in token.types for token in tokens))
    facts = {"texts": "\n".join(texts), "type": preset("revico").labels[wanted].definition}
    for pair in parse_pairs(writer.ask(_PROMPT % facts, png).raw) or ():
        for proposed, correct in split_pair(*pair):
            for token in (p for p in tokens if p.text.lower() == correct.strip().lower()):
                wrong = _match_case(" ".join(proposed.split()), token.text)
                if (result := error_type(wrong, token.text)) and result in types:
                    return Mistake(token, wrong, result) if wrong.isprintable() else None
    return None


def _misspellings(word: str, wanted: str) -> Iterator[str]:
    """Yield misspellings that keep the first letter, as people's errors nearly always do."""
    if wanted == "word-confusion":
        for pair in map(str.split, _CONFUSED.split(",")):
            if word.lower() in pair:
                yield _match_case(pair[1 - pair.index(word.lower())], word)
    for index in range(1, len(word)):
        head, letter, tail = word[:index], word[index], word[index + 1 :]
        similar = "".join(group for group in _MISTAKEN_LETTERS if letter.lower() in group)
        match wanted:
            case "letter-omission" if len(word) > 3:
                yield head + tail
            case "letter-insertion":
                yield head + letter + letter + tail
            case "letter-substitution":
                yield from (
                    head + _match_case(other, letter) + tail for other in similar or ascii_lowercase
                )
            case "letter-transposition" if tail:
                yield head + tail[0] + letter + tail[1:]
            case "split-word" if index > 1 and tail:
                yield f"{head} {letter}{tail}"


def _match_case(text: str, like: str) -> str:
    if like.isupper():
        return text.upper()
    return text.capitalize() if like[0].isupper() else text.lower()


def _confusable_characters(character: str, wanted: str, face: Face) -> list[str]:
    if wanted == "graphic":
        nearest = np.argsort(-(_shapes(face) @ _shape(character, face)), kind="stable")
        others = [_common_characters()[index] for index in nearest[:_NEAREST]]
    else:
        others = _by_sound().get(_sound(character), [])
    return [other for other in others if other != character]


@cache
def _common_characters() -> str:
    """Return the 3,755 common characters of GB 2312's first level."""
    codes = (bytes([row, cell]) for row in range(0xB0, 0xD8) for cell in range(0xA1, 0xFF))
    return b"".join(list(codes)[:3755]).decode("gb2312")


def _sound(character: str) -> str:
    from pypinyin import lazy_pinyin  # Its dictionaries are slow to load.

    return str(lazy_pinyin(character)[0])


@cache
def _by_sound() -> dict[str, list[str]]:
    groups = defaultdict(list)
    for character in _common_characters():
        groups[_sound(character)].append(character)
    return groups


def _shape(character: str, face: Face) -> Levels:
    tile = Image.new("L", (20, 20))
    ImageDraw.Draw(tile).text((10, 10), character, 255, face.at(18), anchor="mm")
    levels = np.asarray(tile.filter(ImageFilter.GaussianBlur(0.6)), np.float32).ravel()
    return np.asarray((levels - levels.mean()) / (levels.std() or 1))


@cache
def _shapes(face: Face) -> Levels:
    return np.stack([_shape(character, face) for character in _common_characters()])
