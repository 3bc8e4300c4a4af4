"""The route that serves the OpenAPI schema."""

from drf_spectacular.views import SpectacularAPIView
from rest_framework.renderers import JSONRenderer
from rest_framework.response import Response


class Schema(SpectacularAPIView):
    """The OpenAPI schema, as YAML or, with `format=json`, as JSON."""

    def handle_exception(self, exc: Exception) -> Response:
        """Reply with JSON, as every other route does, whatever format was asked for."""
        self.request.accepted_renderer = JSONRenderer()
        self.request.accepted_media_type = JSONRenderer.media_type
        return super().handle_exception(exc)
