"""Opening the back end for a model's settings, and testing that it works."""

from dataclasses import dataclass, replace
from io import BytesIO

from PIL import Image, ImageDraw

from twinread.backends._base import Backend, Reply
from twinread.backends._settings import ModelSettings
from twinread.text import bare

_WORD = "GARDEN"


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


@dataclass(frozen=True)
class Trial:
    word: str
    reply: Reply

    @property
    def read(self) -> bool:
        """Return whether the reply contains the word. If not, the model may not see images."""
        return bare(self.word) in bare(self.reply.text)


def try_model(settings: ModelSettings) -> Trial:
    """Show the model one large word, without retries. Raises ModelError."""
    image, file = Image.new("RGB", (448, 224), "white"), BytesIO()
    ImageDraw.Draw(image).text((224, 112), _WORD, "black", anchor="mm", font_size=88)
    image.save(file, "PNG")
    prompt = "" if settings.is_ocr else "What word is written in this image?"
    with open_backend(replace(settings, retries=0)) as backend:
        return Trial(_WORD, backend.ask(prompt, file.getvalue()))
