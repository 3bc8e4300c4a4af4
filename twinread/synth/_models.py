"""Opening and closing the optional models of a synthesis job."""

from contextlib import ExitStack
from typing import TYPE_CHECKING

from twinread.backends import Backend, ModelSettings, open_backend
from twinread.errors import InputError

if TYPE_CHECKING:
    from twinread.backends._editing import ImageEditor


class Models(ExitStack):
    """Opens models, and closes them all on exit."""

    threads = 0
    """How many concurrent callers keep them all busy."""

    def open(self, settings: ModelSettings | None) -> Backend | None:
        if settings is None:
            return None
        self.threads += settings.concurrency
        return self.enter_context(open_backend(settings))

    def open_editor(self, settings: ModelSettings | None) -> "ImageEditor | None":
        if settings is None:
            return None
        if not settings.url:
            raise InputError("An image-editing model must be at an endpoint: give it a --url.")
        from twinread.backends._editing import ImageEditor

        self.threads += settings.concurrency
        return self.enter_context(ImageEditor(settings))


def model_id(settings: ModelSettings | None) -> str | None:
    """Return a model's id for publishing. For a local folder, that is only its last name."""
    if settings is None:
        return None
    return settings.model.rpartition("/")[2] if settings.model.startswith("/") else settings.model
