"""The prompts that ask a model for a question, and tell it what was wrong with earlier ones."""

import json
import re
from collections.abc import Sequence

from twinread.backends import Picture
from twinread.boxes import Box
from twinread.drafting._checks import QuestionWarning
from twinread.errors import InputError, Message
from twinread.languages import UNDETERMINED, base_language
from twinread.text import storable

MAX_PROMPT = 10_000

DEFAULT_PROMPTS = {
    "en": """\
You are writing one question for a test of reading text in images.

The target is the text inside the box {box}, written as {box_format}.
It reads: {text}

Write a question that asks what this text says. Whoever answers it will see the image and your \
question, and nothing else.

1. Pick out the target by what can be seen: the object that carries it, its colour, shape or size, \
or where it lies beside other things.
2. The description must fit no other text in the image.
3. Do not quote, translate or hint at the target's words, and do not mention a box or any \
coordinates.
4. The target's text, all of it and no more, must be the only right answer.

Write the question in {language}. Reply with this JSON and nothing else:
{"question": "…"}""",
    "zh": """\
请为一项图片文字识别测试编写一个问题。

目标是方框 {box} 内的文字，方框的格式为 {box_format}。
这段文字是：{text}

请写一个问题，询问这段文字写的是什么。答题者只能看到图片和你的问题。

1. 用看得见的特征指出目标：文字所在的物体，它的颜色、形状、大小，或它与其他事物的相对位置。
2. 你的描述不能同时符合图中任何其他文字。
3. 不要引用、翻译或暗示目标文字的内容，也不要提到方框或任何坐标。
4. 唯一正确的答案必须恰好是这段文字，不多也不少。

请用中文提问。只回复下面的 JSON，不要写其他内容：
{"question": "…"}""",
}

_FIELDS = ("text", "box", "box_format", "language")
_REQUIRED = ("text", "box")
_FIELD = re.compile(r"\{(\w+)\}")
_LANGUAGES = {"en": "English", "zh": "中文", UNDETERMINED: "the language of the target's text"}

# These are for the model, in the image's language, so they do not go through gettext.
_REJECTED = {
    "en": "Earlier question {question} was rejected: {reasons}.",
    "zh": "之前的问题 {question} 未被采用：{reasons}。",
}
_REASONS = {
    "en": {
        QuestionWarning.HOLDS_ANSWER: "it contains the target's text",
        QuestionWarning.HOLDS_COORDINATES: "it mentions a box or coordinates",
        QuestionWarning.REPEATS_ANOTHER: "it is already asked about other text in this image",
    },
    "zh": {
        QuestionWarning.HOLDS_ANSWER: "问题中含有目标文字",
        QuestionWarning.HOLDS_COORDINATES: "问题中提到了方框或坐标",
        QuestionWarning.REPEATS_ANOTHER: "图中另一处文字已经用了这个问题",
    },
}
_UNREADABLE = {
    "en": "An earlier reply held no complete question.",
    "zh": "之前的一次回复中没有完整的问题。",
}
_AGAIN = {
    "en": 'Write a new, short question. Reply only with {"question": "…"}',
    "zh": '请重新写一个简短的问题。只回复 {"question": "…"}',
}


def default_prompt(language: str) -> str:
    """Return the Chinese prompt for Chinese, or else the English one, which names the language."""
    return DEFAULT_PROMPTS[_prompt_language(language)]


def clean_prompt(prompt: str) -> str:
    """Return the prompt with plain line ends. Raises InputError if it cannot be filled in."""
    prompt = prompt.replace("\r\n", "\n").strip()
    if len(prompt) > MAX_PROMPT:
        raise InputError(Message("A prompt has at most %(most)s characters.", most=MAX_PROMPT))
    used = dict.fromkeys(_FIELD.findall(prompt))
    known = ", ".join(f"{{{name}}}" for name in _FIELDS)
    problems = [
        Message("%(field)s is not one of the fields %(known)s.", field=f"{{{name}}}", known=known)
        for name in used
        if name not in _FIELDS
    ] + [
        Message("The prompt needs the field %(field)s.", field=f"{{{name}}}")
        for name in _REQUIRED
        if name not in used
    ]
    try:
        storable(prompt)
    except ValueError as error:
        problems.append(error.args[0])
    if problems:
        raise InputError(*problems)
    return prompt


def fill_prompt(prompt: str, picture: Picture, box: Box, text: str, language: str) -> str:
    """Fill in the prompt's fields in one pass, so that braces in the transcription stay text."""
    values = {
        "text": _in_quotes(text),
        "box": str(picture.box_for_model(box)),
        "box_format": picture.box_format,
        "language": _LANGUAGES.get(base_language(language), f"the language tagged “{language}”"),
    }
    return _FIELD.sub(lambda field: values[field[1]], clean_prompt(prompt))


def build_feedback(rejected: Sequence[tuple[str, Sequence[QuestionWarning]]], language: str) -> str:
    """Describe what was wrong with each earlier question. "" means an unusable reply."""
    tag = _prompt_language(language)
    lines = [
        _REJECTED[tag].format(
            question=_in_quotes(question),
            reasons="; ".join(_REASONS[tag][warning] for warning in warnings),
        )
        if question
        else _UNREADABLE[tag]
        for question, warnings in rejected
    ]
    return "\n".join([*lines, _AGAIN[tag]])


def _prompt_language(language: str) -> str:
    return base if (base := base_language(language)) in DEFAULT_PROMPTS else "en"


def _in_quotes(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
