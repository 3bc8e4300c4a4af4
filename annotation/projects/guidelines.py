import nh3
from django.db import transaction
from markdown_it import MarkdownIt

from accounts.models import User
from annotation.models import Guideline, Project
from twinread.errors import InputError, Message

MAX_LENGTH = 50_000

# Images are off because a page loads nothing from another host.
_markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


class StaleGuidelinesError(InputError):
    """Another version was published after the one that the author edited."""


def revise_guidelines(
    project: Project, text: str, author: User | None = None, *, based_on: int | None = None
) -> Guideline:
    """Append a version, unless the text is that of the latest. `based_on` is the one edited."""
    text = "\n".join(text.strip().splitlines())
    if len(text) > MAX_LENGTH or "\0" in text:
        raise InputError(
            Message("Guidelines are plain text of at most %(most)s characters.", most=MAX_LENGTH)
        )
    return _append(project, text, render_markdown(text), author, based_on)


def render_markdown(text: str) -> str:
    """Return sanitised HTML. Some texts take most of a second, so store the result."""
    return nh3.clean(_markdown.render(text), set_tag_attribute_values={"a": {"target": "_blank"}})


@transaction.atomic
def _append(
    project: Project, text: str, html: str, author: User | None, based_on: int | None
) -> Guideline:
    project.lock()
    latest = project.guidelines.first()
    if latest and latest.text == text:
        return latest
    if latest and based_on is not None and based_on != latest.version:
        raise StaleGuidelinesError(
            Message(
                "Version %(version)s was published while you were editing. Read it below, then "
                "publish again to replace it.",
                version=latest.version,
            )
        )
    project.guideline_version = latest.version + 1 if latest else 1
    project.save(update_fields=["guideline_version"])
    return project.guidelines.create(
        version=project.guideline_version, text=text, html=html, author=author
    )
