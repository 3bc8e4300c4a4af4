"""The prompts that training uses besides those of runs. They do not go through gettext."""

from string import Template

from twinread.strategies._prompts import PROMPTS as OF_RUNS

_READ = {language: prompt.template for language, prompt in OF_RUNS["transcription"].items()}
_STUDENT = {
    "en": f"""\
Put a short analysis of what you see in <analyze></analyze> tags, and then your answer in \
<answer></answer> tags.
{_READ["en"]}""",
    "zh": f"""\
请先在 <analyze></analyze> 标签中简要分析你看到的内容，再在 <answer></answer> 标签中给出答案。
{_READ["zh"]}""",
}

_PROMPTS = {
    "text-to-box": {
        "en": """\
Find this text in the image: $text
Reply with its box, as $box_format, and nothing else.""",
        "zh": """\
请在图中找到这段文字：$text
只回复它的方框，写成 $box_format，不要写其他内容。""",
    },
    "box-to-text": {
        "en": """\
Boxes are given as $box_format. Look at the box $box.
What text is written there? Reply with that text alone, exactly as it is written.""",
        "zh": """\
方框的写法是 $box_format。请看方框 $box。
那里写着什么？只照原样回复这段文字，不要写其他内容。""",
    },
    "student": _STUDENT,
    "teacher": {
        "en": f"""\
This image may have been changed to make it easier to read. $prior
It holds this text:
$text

{_STUDENT["en"]}""",
        "zh": f"""\
这张图片可能经过变换，以便辨认。$prior
图中有这些文字：
$text

{_STUDENT["zh"]}""",
    },
}

PROMPTS = {
    name: {language: Template(text) for language, text in texts.items()}
    for name, texts in _PROMPTS.items()
} | OF_RUNS
