"""A project's guidelines, and the pictures in them."""

from collections.abc import Collection

import nh3
from django.db import transaction
from markdown_it import MarkdownIt
from markdown_it.token import Token

from accounts.models import User
from annotation.images.items import KEY_LENGTH, save_image
from annotation.models import Guideline, GuidelinePicture, Project
from twinread.errors import InputError, Message
from twinread.images import prepare

MAX_LENGTH = 50_000
MAX_PICTURE_BYTES = 20 * 10**6

_markdown = MarkdownIt("commonmark", {"html": False}).enable("table")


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
    pictures = {picture.url for picture in project.guideline_pictures.all()}
    return _append(project, text, render_markdown(text, pictures), author, based_on)


def add_picture(project: Project, content: bytes) -> GuidelinePicture:
    """Store a picture for the guidelines, upright and without its metadata."""
    prepared = prepare(content)
    if project.erasures.filter(key=prepared.sha256[:KEY_LENGTH]).exists():
        raise InputError(Message("This picture was erased or blacked out in this project."))
    with transaction.atomic():
        return project.guideline_pictures.get_or_create(image=save_image(prepared))[0]


def render_markdown(text: str, pictures: Collection[str] = ()) -> str:
    """Return sanitised HTML. Some texts take most of a second, so store the result.

    A page loads nothing from another host, so an image whose URL is not in `pictures` is a link.
    """
    tokens = _markdown.parse(text)
    for token in tokens:
        if token.children:
            token.children = [new for old in token.children for new in _shown(old, pictures)]
    html = _markdown.renderer.render(tokens, _markdown.options, {})
    return nh3.clean(html, set_tag_attribute_values={"a": {"target": "_blank"}})


def _shown(token: Token, pictures: Collection[str]) -> list[Token]:
    if token.type != "image" or (url := str(token.attrs["src"])) in pictures:
        return [token]
    return [
        Token("link_open", "a", 1, attrs={"href": url}),
        Token("text", "", 0, content=token.content or url),
        Token("link_close", "a", -1),
    ]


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
