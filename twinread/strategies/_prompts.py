"""Each strategy's prompts. They are in the image's language, so they do not go through gettext.

A prompt is part of its case's fingerprint, so changing a word repeats every model call. No prompt
has a sample answer, which a weak model would repeat and a benchmark might contain.
"""

from string import Template

_ERRORS = {
    "en": """\
Find every misspelt word and every wrongly written character. Leave grammar, punctuation, letter \
case and style alone. There may be no error at all.""",
    "zh": """\
请找出所有的错别字和拼错的单词。语法、标点、大小写和文风都不用管。文字也可能完全没有错误。""",
}
_PAIRS = {
    "en": """\
Give each error as a pair: the word exactly as it is written, then its correction. For Chinese, \
give only the wrong character and the right one. End with the pairs in this form:
<answer>[["wrong", "correct"]]</answer>
If there is no error, end with <answer>[]</answer>""",
    "zh": """\
每处错误写成一对：先照原样写出错字，再写出正确的字。中文只写错的那个字，英文写整个单词。\
最后按这个格式给出全部结果：
<answer>[["错字", "正字"]]</answer>
如果没有错误，最后写 <answer>[]</answer>""",
}
_DIRECT = {
    "en": f"Read the text in this image. {_ERRORS['en']}\n\n{_PAIRS['en']}",
    "zh": f"请阅读图中的文字。{_ERRORS['zh']}\n\n{_PAIRS['zh']}",
}

_PROMPTS = {
    "direct": _DIRECT,
    # ReViCo's Appendix D: the direct prompt, with one step before it.
    "background": {
        "en": f"""\
Begin by describing this image in a few sentences: what it shows, where it is, and what its text \
is there for. Then do the following, with that in mind.

{_DIRECT["en"]}""",
        "zh": f"""\
请先用几句话描述这张图片：画面里有什么，是什么场合，其中的文字有什么用途。\
然后结合这些信息完成下面的任务。

{_DIRECT["zh"]}""",
    },
    "ocr-llm": {
        "en": f"""\
This text was read from an image:

<text>
$text
</text>

{_ERRORS["en"]}

{_PAIRS["en"]}""",
        "zh": f"""\
下面是从一张图片中读出的文字：

<text>
$text
</text>

{_ERRORS["zh"]}

{_PAIRS["zh"]}""",
    },
    "transcription": {
        "en": """\
Write out all the text in this image, line by line, exactly as it stands. Keep every mistake: \
correct nothing, and add nothing of your own.""",
        "zh": """\
请逐行照原样写出图中的全部文字。错别字也要原样保留：不要改正，也不要添加任何说明。""",
    },
    "grounded": {
        "en": """\
$question

Find the text in the image that this question asks about, and read it exactly as it is written. \
Give its box as $box_format. Reply with this JSON and nothing else:
{"text": "…", "bbox": […]}""",
        "zh": """\
$question

请在图中找到这个问题所问的文字，并照原样读出。它的方框写成 $box_format。\
只回复下面的 JSON，不要写其他内容：
{"text": "…", "bbox": […]}""",
    },
    "spotting": {
        "en": """\
Find all the text in this image, and read each piece exactly as it is written. Give its box as \
$box_format. Reply with this JSON list and nothing else, or with [] if there is no text:
[{"text": "…", "bbox": […]}]""",
        "zh": """\
请找出图中的全部文字，并逐处照原样读出。每处的方框写成 $box_format。\
只回复下面的 JSON 列表，不要写其他内容；如果没有文字，就回复 []：
[{"text": "…", "bbox": […]}]""",
    },
    "labels": {
        "en": """\
Label this image. Each line below has a label's id, its name and what it means.

$labels

$how_many Reply with the ids in this JSON and nothing else:
{"labels": ["…"]}""",
        "zh": """\
请给这张图片选择标签。下面每行依次是一个标签的 id、名称和含义。

$labels

${how_many}只回复下面的 JSON，其中填写标签的 id，不要写其他内容：
{"labels": ["…"]}""",
    },
}

PROMPTS = {
    name: {language: Template(text) for language, text in texts.items()}
    for name, texts in _PROMPTS.items()
}

UNITS = {
    "word": {
        "en": "Each piece is one word, with a box of its own.",
        "zh": "每一处是一个词（以空格或明显的间隔为界），各有一个方框。",
    },
    "line": {
        "en": "Each piece is one whole line of text, with one box around it.",
        "zh": "每一处是完整的一行文字，整行用一个方框。",
    },
}
SKIP_UNREADABLE = {
    "en": "Leave out any text that is too small or too blurred to read.",
    "zh": "太小或太模糊、无法辨认的文字，请略去。",
}

HOW_MANY_LABELS = {
    True: {
        "en": "Choose every label that applies, which may be none.",
        "zh": "选出所有适用的标签；如果都不适用，列表留空。",
    },
    False: {
        "en": "Choose the one label that fits best, or none if none applies.",
        "zh": "只选最合适的一个标签；如果都不适用，列表留空。",
    },
}
