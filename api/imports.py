"""The API's routes that import images and answers."""

from collections.abc import Callable
from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.parsers import FormParser
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.users import user_named
from annotation.access import get_project_access
from annotation.models import Project, Role
from annotation.storage import uploads
from annotation.storage.upload_parts import MAX_PARTS, hold_part, take_parts
from api.base import Serializer, StrictBody, View
from api.idempotency import IDEMPOTENCY_KEY, Attempt
from api.jobs import JobReply, send_and_accept
from api.paging import PAGE_PARAMETERS, page_of, paged
from api.parsing import CompleteFormParser, StorableJSONParser
from imports import annotator_names, images, uploaded_answers
from twinread.errors import InputError, Message
from twinread.formats.answer_options import import_options, reading_options


def _text(help_text: str | None = None) -> serializers.CharField:
    return serializers.CharField(default="", allow_blank=True, help_text=help_text)


def _texts(help_text: str) -> serializers.ListField:
    child = serializers.CharField(trim_whitespace=False)
    return serializers.ListField(child=child, default=list, help_text=help_text)


class FilesBody(StrictBody):
    file = serializers.ListField(child=serializers.FileField(allow_empty_file=True), default=list)
    path = _texts("For each file, its name with its folders. Default: the file's own name.")


class ImportBody(FilesBody):
    parts = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=2**63 - 1),
        default=list,
        max_length=MAX_PARTS,
        help_text="The ids of files that were sent earlier, to `uploads`.",
    )
    encoding = _text("Of the names in a zip, and of text files outside one.")


class ImagesBody(ImportBody):
    language = _text("Of images that have none in a manifest.")
    batch = _text()


class AnswersBody(ImportBody):
    read = _texts("The paths of the files and folders to read. Default: each top-level one.")
    annotator = _texts("One name for all that is read, or one for each.")
    rename = _texts("OLD=NEW")
    text_field = _text()
    image_column = _text()
    annotator_column = _text()
    label_column = _texts("Several if each annotator has a column.")
    as_gold = serializers.BooleanField(default=False)
    skip_empty = serializers.BooleanField(default=False)
    keep_empty = serializers.BooleanField(default=False)
    add_labels = serializers.BooleanField(default=False)
    ignore_labels = serializers.BooleanField(default=False)
    dry_run = serializers.BooleanField(default=False)


class PartReply(Serializer):
    id = serializers.IntegerField()


class ImportedName(Serializer):
    name = serializers.CharField(source="username")


class IdentifyBody(StrictBody):
    name = serializers.CharField(help_text="An annotator's name in an earlier import.")
    member = serializers.CharField(help_text="That person's username.")


class UploadView(View):
    parser_classes = [CompleteFormParser, FormParser, StorableJSONParser]

    def receive(
        self, project: Project, body: dict[str, Any], action: Callable[[uploads.Files], Response]
    ) -> Response:
        """Store the request's files, and pass them to an action together with earlier parts."""
        names, parts = body["path"] or [file.name for file in body["file"]], body.get("parts", [])
        if len(names) != len(body["file"]):
            raise InputError(Message("Give one “path” for each “file”, or none."))
        if not (names or parts):
            raise InputError(Message("Send at least one file, in the form field “file”."))
        attempt = Attempt(self.request)
        if earlier := attempt.earlier_reply():
            return earlier
        # Files are stored before the transaction, which on SQLite would block every other writer.
        stored = uploads.keep(list(zip(names, body["file"], strict=True)), attempt.id)
        try:
            return attempt.run(
                lambda: action([*take_parts(project, parts, self.user), *stored.items()])
            )
        except InputError:
            uploads.delete(stored)
            raise


class Parts(UploadView):
    @extend_schema(parameters=[IDEMPOTENCY_KEY], request=FilesBody, responses={201: PartReply})
    def post(self, request: Request, slug: str) -> Response:
        """Send one part of a large upload. It is deleted unless it is imported within a day."""
        project = get_project_access(self.user, slug, Role.LEAD).project

        def hold(files: uploads.Files) -> Response:
            part = hold_part(project, files, self.user)
            return Response({"id": part.pk}, status.HTTP_201_CREATED)

        return self.receive(project, self.body(FilesBody), hold)


class Images(UploadView):
    @extend_schema(parameters=[IDEMPOTENCY_KEY], request=ImagesBody, responses={202: JobReply})
    def post(self, request: Request, slug: str) -> Response:
        """Import images, zips and manifests. Invalid files are reported, and the rest imported."""
        project = get_project_access(self.user, slug, Role.LEAD).project
        body = self.body(ImagesBody)
        options = {name: body[name] for name in ("language", "batch", "encoding")}

        def start(files: uploads.Files) -> Response:
            return send_and_accept(
                images.import_upload(project, files, author=self.user, **options)
            )

        return self.receive(project, body, start)


class Answers(UploadView):
    @extend_schema(parameters=[IDEMPOTENCY_KEY], request=AnswersBody, responses={202: JobReply})
    def post(self, request: Request, slug: str) -> Response:
        """Import blind answers or finished gold. If any is invalid, nothing is imported."""
        project = get_project_access(self.user, slug, Role.LEAD).project
        body = self.body(AnswersBody)
        reading = reading_options(
            body["annotator"],
            body["rename"],
            body["text_field"],
            body["skip_empty"],
            body["encoding"],
            image=body["image_column"],
            annotator=body["annotator_column"],
            labels=body["label_column"],
        )
        choices = ("as_gold", "keep_empty", "add_labels", "ignore_labels")
        options = import_options(reading, **{name: body[name] for name in choices})

        def start(files: uploads.Files) -> Response:
            job = uploaded_answers.import_upload(
                project, files, options, self.user, sources=body["read"], dry_run=body["dry_run"]
            )
            return send_and_accept(job)

        return self.receive(project, body, start)


class ImportedNames(View):
    @extend_schema(parameters=PAGE_PARAMETERS, responses=page_of(ImportedName, "ImportedNamePage"))
    def get(self, request: Request, slug: str) -> Response:
        """List the names in imported answers that belong to no member."""
        project = get_project_access(self.user, slug, Role.LEAD).project
        names = annotator_names.unidentified_names(project)
        return paged(request, names, lambda page: ImportedName(page, many=True).data)

    @extend_schema(parameters=[IDEMPOTENCY_KEY], request=IdentifyBody, responses={202: JobReply})
    def post(self, request: Request, slug: str) -> Response:
        """Link imported answers to the member who made them, who then cannot judge them."""
        project = get_project_access(self.user, slug, Role.LEAD).project
        body = self.body(IdentifyBody)

        def start() -> Response:
            member = user_named(body["member"])
            return send_and_accept(
                annotator_names.identify(project, body["name"], member, self.user)
            )

        return Attempt(request).run(start)


urlpatterns = [
    path("projects/<slug:slug>/uploads", Parts.as_view()),
    path("projects/<slug:slug>/images", Images.as_view()),
    path("projects/<slug:slug>/answers", Answers.as_view()),
    path("projects/<slug:slug>/imported-names", ImportedNames.as_view()),
]
