"""The API's route for a project's guidelines."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.access import get_project_access
from api.base import Serializer, View


class GuidelinesReply(Serializer):
    version = serializers.IntegerField(help_text="0 while there are none.")
    text = serializers.CharField()
    html = serializers.CharField()


class Guidelines(View):
    @extend_schema(responses=GuidelinesReply)
    def get(self, request: Request, slug: str) -> Response:
        """Get the latest guidelines."""
        latest = get_project_access(self.user, slug).project.guidelines.first()
        version, text, html = (latest.version, latest.text, latest.html) if latest else (0, "", "")
        return Response({"version": version, "text": text, "html": html})
