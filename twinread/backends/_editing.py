"""An image-editing model behind an OpenAI-compatible server's `/images/edits`."""

from base64 import b64decode
from io import BytesIO

import httpx2
from PIL import Image

from twinread.backends._base import CallFailedError
from twinread.backends._endpoint import Endpoint
from twinread.backends._failures import error_for
from twinread.errors import InputError, Message
from twinread.images import prepare, scaled_png

_SIDE = 1024
"""The only size that all such models support."""


class ImageEditor(Endpoint):
    def edit(self, square: Image.Image, prompt: str) -> Image.Image:
        """Return the edited image, at the size of the input. Raises a ModelError."""
        key = self._key()

        def require_success(response: httpx2.Response) -> httpx2.Response:
            if not response.is_success:
                raise error_for(response, self.settings, key)
            return response

        response = self._post(
            {"model": self.settings.model, "prompt": prompt, "size": f"{_SIDE}x{_SIDE}"},
            require_success,
            "/images/edits",
            files=[("image", ("image.png", scaled_png(square, (_SIDE, _SIDE)), "image/png"))],
            options={"headers": {"Content-Type": "multipart/form-data"}},
        )
        try:
            # A reply that gives a `url` is not followed: Twinread calls one address only.
            edited = prepare(b64decode(response.json()["data"][0]["b64_json"]))
        except (InputError, ValueError, LookupError, TypeError, RecursionError):
            raise CallFailedError(
                Message("The server's reply holds no image in “b64_json”.")
            ) from None
        if edited.width != edited.height:
            raise CallFailedError(Message("The server changed the shape of the image."))
        image = Image.open(BytesIO(edited.content)).convert("RGB")
        return image.resize(square.size, Image.Resampling.LANCZOS)
