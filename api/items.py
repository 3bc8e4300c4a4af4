"""The API's routes for a project's images."""

from django.core.files.storage import default_storage
from django.http import FileResponse, Http404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.access import get_project_access
from annotation.blindness import end_revisions
from annotation.images.near_duplicates import shown_lookalike
from annotation.models import Item, Role
from api.base import View
from api.paging import PAGE_PARAMETERS, page_of, paged
from api.serializers import ItemSerializer


class ListedItem(ItemSerializer):
    thumbnail_url = serializers.CharField()

    class Meta(ItemSerializer.Meta):
        fields = [
            *ItemSerializer.Meta.fields,
            *("thumbnail_url", "state", "excluded", "source", "url", "licence", "redistributable"),
            *("split", "metadata"),
        ]


class Items(View):
    @extend_schema(parameters=PAGE_PARAMETERS, responses=page_of(ListedItem, "ItemPage"))
    def get(self, request: Request, slug: str) -> Response:
        """List the project's images, a page at a time."""
        access = get_project_access(self.user, slug, Role.LEAD)
        reply = paged(request, access.items(), lambda page: ListedItem(page, many=True).data)
        end_revisions(access)
        return reply


class ItemImage(View):
    def path(self, item: Item) -> str:
        return item.image.path

    @extend_schema(responses={(200, "image/*"): OpenApiTypes.BINARY})
    def get(self, request: Request, slug: str, key: str) -> FileResponse:
        """Download the picture. Only leads, and people who were given it to work on, may do so."""
        item = get_project_access(self.user, slug).get_item(key)
        response = FileResponse(default_storage.open(self.path(item)))
        response["Cache-Control"] = "private, max-age=3600"
        return response


class ItemThumbnail(ItemImage):
    def path(self, item: Item) -> str:
        return item.image.thumbnail_path


class LookalikeThumbnail(ItemImage):
    def path(self, item: Item) -> str:
        if (duplicate := shown_lookalike(item)) is None:
            raise Http404
        return duplicate.image.thumbnail_path
