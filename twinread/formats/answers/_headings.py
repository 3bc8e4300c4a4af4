"""What a column's heading says about its contents, in English and Chinese."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from twinread.errors import InputError, Message
from twinread.formats.answers._raw_answer import format_names
from twinread.text import fold


class Role(Enum):
    """The first three identify what is rated, from the surest to the least sure."""

    IMAGE = auto()
    ITEM = auto()
    NUMBER = auto()
    ANNOTATOR = auto()
    """The annotator of each row."""
    ONE_ANNOTATOR = auto()
    """One annotator's labels, as in "Rater 2"."""
    LABEL = auto()
    SUMMARY = auto()
    """A label that is not a blind answer, such as the majority's."""
    REMARK = auto()
    UNKNOWN = auto()


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_IDENTIFIER = _words("id ids name no nr num number key index idx uid uuid unnamed 编号 序号")
_IMAGE = _words(
    "image img imageid imagename picture pic photo file filename filepath path url scan frame "
    "图片 图像 照片 文件 文件名 图片名 图片名称 图片编号"
)
_ITEM = _words(
    "item itemid subject sample task unit question doc document case example instance object "
    "record row stimulus target 样本 项目 题目"
)
_ANNOTATOR = _words(
    "annotator annotatorid rater raterid coder worker workerid user userid username judge reviewer "
    "labeler labeller reader observer expert grader evaluator assessor marker scorer participant "
    "who by person email 标注员 标注者 标注人 评分者 评分人 评价者 评委"
)
_LABEL = _words(
    "label labels rating class category answer choice score grade code value annotation response "
    "judgment judgement decision verdict tag vote 标签 类别 分类 评分 结果 标注"
)
_SUMMARY = _words(
    "gold truth gt true majority consensus final adjudicated resolved reference mean average avg "
    "median mode 金标准 最终"
)
_REMARK = _words(
    "note notes comment comments remark remarks reason rationale explanation confidence date time "
    "timestamp duration seconds created updated split batch source language lang agree agreed "
    "agreement disagree disagreement match same diff difference kappa total sum count "
    "备注 时间 日期"
)
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[\u4e00-\u9fff]+|[^\W\d_\u4e00-\u9fff]+|\d+")


def words_of(heading: str) -> list[str]:
    return _WORD.findall(fold(_CAMEL_CASE.sub(" ", heading)))


def role_of(heading: str) -> Role:
    words = words_of(heading)
    core = set(words) - _IDENTIFIER
    if not core or words[0] == "unnamed":
        return Role.NUMBER
    if core <= _ANNOTATOR or words[-1] == "by":
        return Role.ANNOTATOR
    for role, vocabulary in ((Role.REMARK, _REMARK), (Role.SUMMARY, _SUMMARY)):
        if core & vocabulary and words[-1] not in _IDENTIFIER | _IMAGE:
            return role
    if core & _ANNOTATOR:
        return Role.ONE_ANNOTATOR
    if core <= _IMAGE:
        return Role.IMAGE
    if core <= _LABEL or words[-1] in _LABEL:
        return Role.LABEL
    if core <= _ITEM or words[-1] in _IDENTIFIER | _IMAGE:
        return Role.ITEM
    return Role.UNKNOWN


def find_heading(typed: str, headings: Sequence[str]) -> str:
    """Return the heading that the user means, or raise `InputError`."""
    for heading in headings:
        if fold(heading) == fold(typed):
            return heading
    raise InputError(
        Message(
            "No column with values is named “%(name)s”. The table has: %(names)s.",
            name=typed[:80],
            names=format_names(headings, 30),
        )
    )
