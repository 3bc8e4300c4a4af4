"""The types of the client's options and replies. The OpenAPI schema describes every field."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypedDict

Json = dict[str, Any]
StrPath = str | PathLike[str]
Names = str | Sequence[str]
"""One name, or several."""


class Settings(TypedDict, total=False):
    """The options of `twinread project set`."""

    name: str
    taxonomy: StrPath | Mapping[str, Any] | Sequence[Any]
    """A preset's name, a file on this machine, or what a taxonomy's JSON file would hold."""
    multiple: bool
    guidelines: StrPath
    """Markdown text, or the `Path` of a file that holds it."""
    on_disagreement: Literal["adjudicate", "drop"]
    min_iou: float
    edge_tolerance: float
    text_tolerance: Literal["exact", "case", "letters"]
    unit: Literal["word", "line", "any"]
    screen: bool
    oracle: bool
    send_restricted_images: bool


class Terms(TypedDict, total=False):
    """How many tasks a person may finish, and what they are given at the end."""

    max_tasks: int | None
    completion_code: str
    completion_url: str


class AnswerOptions(TypedDict, total=False):
    """The options of `twinread import answers`."""

    annotator: Names
    rename: Mapping[str, str]
    text_field: str
    image_column: str
    annotator_column: str
    label_column: Names
    encoding: str
    as_gold: bool
    skip_empty: bool
    keep_empty: bool
    add_labels: bool
    ignore_labels: bool
    dry_run: bool


class JobProblem(TypedDict):
    where: str
    cause: str


class Job(TypedDict):
    id: int
    project: str
    type: str
    title: str
    subject: str
    state: Literal["waiting", "running", "done", "failed", "cancelled"]
    done: int
    total: int
    summary: str
    problems: list[JobProblem]
    created_at: str
    finished_at: str | None


def as_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
