"""The parts of a datasheet that only a benchmark's authors can write."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from twinread.errors import Message

MAX_LENGTH = 5000


class Section(NamedTuple):
    title: Message
    hint: Message
    is_required: bool = False
    """Whether NeurIPS requires it in a Croissant record, and Twinread cannot compute it."""


SECTIONS = {
    "description": Section(
        Message("About this benchmark"), Message("What it tests, and why, in a few sentences.")
    ),
    "authors": Section(Message("Authors"), Message("One name on each line, for the citation.")),
    "use_cases": Section(
        Message("Intended uses"),
        Message("What a score shows, and what it should not be used for."),
        is_required=True,
    ),
    "limitations": Section(
        Message("Limitations"), Message("What it does not cover."), is_required=True
    ),
    "biases": Section(
        Message("Biases"),
        Message("Which places, scripts or people are over-represented or missing."),
        is_required=True,
    ),
    "personal_information": Section(
        Message("Personal and sensitive information"),
        Message("Faces, names, addresses or the like, and what was done about them."),
        is_required=True,
    ),
    "social_impact": Section(
        Message("Social impact"),
        Message("The good and the harm that its use may do."),
        is_required=True,
    ),
    "derived_from": Section(
        Message("Source data sets"),
        Message("One name or URL on each line. Without any, the images’ sources are listed."),
    ),
    "collection": Section(
        Message("How the images were collected"), Message("Where, when, and with whose consent.")
    ),
    "annotators": Section(
        Message("Who annotated"), Message("How they were recruited, trained and paid.")
    ),
    "maintenance": Section(
        Message("Maintenance"), Message("Who looks after it, and how to report an error.")
    ),
}
IN_HEADING = ("description", "authors")
"""The sections that come under the title, and have no heading of their own."""


def written(facts: Mapping[str, Any], name: str) -> str:
    """Return what the authors wrote in a section of a release's datasheet, or ""."""
    return str(facts.get("datasheet", {}).get(name, ""))


def written_lines(facts: Mapping[str, Any], name: str) -> list[str]:
    return [line.strip() for line in written(facts, name).splitlines() if line.strip()]


def written_sections(facts: Mapping[str, Any]) -> list[tuple[Message, str]]:
    """Return the title and text of each filled-in section that has a heading."""
    return [
        (section.title, text)
        for name, section in SECTIONS.items()
        if name not in IN_HEADING and (text := written(facts, name))
    ]
