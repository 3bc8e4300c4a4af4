"""Serving a public copy in any format, without taking every thread from the annotators."""

import mimetypes
from collections.abc import Iterator
from pathlib import Path

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from annotation.images.visibility import Audience
from exports.delivery import as_download, file_name
from exports.hidden_images import count_hidden
from exports.models import Publication
from twinread.errors import InputError, Message

MAX_AT_ONCE = 3
"""In one web process, which has eight threads by default."""

_in_progress: set[object] = set()


class BusyError(InputError):
    RETRY_SECONDS = 30


def public_refusal(publication: Publication) -> Message | None:
    """Return why nobody can download a published version now, or None."""
    if count_hidden(publication.release, Audience.PUBLIC):
        return Message("Downloads are paused while the authors review one of the images.")
    return None


def public_download(publication: Publication, format_name: str) -> StreamingHttpResponse:
    if len(_in_progress) >= MAX_AT_ONCE:
        raise BusyError(Message("Many people are downloading now. Try again in a minute."))
    name = file_name(publication, format_name)
    return StreamingHttpResponse(
        _counted(as_download(publication, format_name)),
        content_type=mimetypes.types_map[Path(name).suffix],
        headers={
            "Content-Disposition": content_disposition_header(True, name),
            "Cache-Control": "no-store",  # So that no proxy serves it after it is unpublished.
        },
    )


def _counted(chunks: Iterator[bytes]) -> Iterator[bytes]:
    _in_progress.add(token := object())
    try:
        yield from chunks
    finally:
        _in_progress.discard(token)
