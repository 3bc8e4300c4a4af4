"""The file store as an S3 bucket."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage

from annotation.storage.local import StoreUnavailableError


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        raise StoreUnavailableError(error) from error


class BucketStorage(S3Storage):  # type: ignore[misc]
    # With boto's patience, requests for images would hold every thread while the store is away.
    client_config = Config(
        connect_timeout=2, read_timeout=20, retries={"mode": "standard", "total_max_attempts": 2}
    )

    @_reaching()
    def _open(self, name: str, mode: str = "rb") -> "File[bytes]":
        """In one request, and whole, so that a reply cannot break off half way."""
        try:
            body = self.connection.meta.client.get_object(Bucket=self.bucket_name, Key=name)["Body"]
        except self.connection.meta.client.exceptions.NoSuchKey:
            raise FileNotFoundError(f"{name} is not in the file store.") from None
        copy = SpooledTemporaryFile(self.max_memory_size)  # noqa: SIM115 (the caller closes it)
        shutil.copyfileobj(body, copy)
        copy.seek(0)
        return File(copy, name)

    @_reaching()
    def _save(self, name: str, content: "File[Any]") -> str:
        # Wrapped, so that the object's type comes from our name and not from a browser's word.
        return str(super()._save(name, File(content)))

    @_reaching()
    def delete(self, name: str) -> None:
        super().delete(name)

    @_reaching()
    def exists(self, name: str) -> bool:
        return bool(super().exists(name))

    @_reaching()
    def listdir(self, name: str) -> tuple[list[str], list[str]]:
        folders, files = super().listdir(name)
        return folders, files
