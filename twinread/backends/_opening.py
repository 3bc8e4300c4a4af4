"""Opening the back end for a model's settings."""

from twinread.backends._base import Backend
from twinread.backends._settings import ModelSettings


def open_backend(settings: ModelSettings) -> Backend:
    """Return the back end. The first call connects or loads the weights. Raises ModelError."""
    # Import lazily: the `openai` client takes a second to import, and most commands do not need it.
    if settings.url:
        from twinread.backends._endpoint import Endpoint

        return Endpoint(settings)
    if settings.is_ocr:
        from twinread.backends._ocr import RapidOcr

        return RapidOcr(settings)
    from twinread.backends._local import LocalModel

    return LocalModel(settings)
