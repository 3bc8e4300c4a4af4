"""File storage in an S3 bucket."""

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
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        raise StoreUnavailableError(error) from error


class BucketStorage(S3Storage):  # type: ignore[misc]
    # With boto's long default timeouts, image requests would block every thread during an outage.
    client_config = Config(
        connect_timeout=2, read_timeout=20, retries={"mode": "standard", "total_max_attempts": 2}
    )

    @_translate_errors()
    def _open(self, name: str, mode: str = "rb") -> "File[bytes]":
        """Download the whole file in one request, so that reading it cannot fail half way."""
        try:
            body = self.connection.meta.client.get_object(Bucket=self.bucket_name, Key=name)["Body"]
        except self.connection.meta.client.exceptions.NoSuchKey:
            raise FileNotFoundError(f"{name} is not in the file store.") from None
        copy = SpooledTemporaryFile(self.max_memory_size)  # noqa: SIM115 (the caller closes it)
        shutil.copyfileobj(body, copy)
        copy.seek(0)
        return File(copy, name)

    @_translate_errors()
    def _save(self, name: str, content: "File[Any]") -> str:
        # Wrapping hides the browser's content type, so that the type comes from our file name.
        return str(super()._save(name, File(content)))

    @_translate_errors()
    def delete(self, name: str) -> None:
        super().delete(name)

    @_translate_errors()
    def exists(self, name: str) -> bool:
        return bool(super().exists(name))

    @_translate_errors()
    def listdir(self, name: str) -> tuple[list[str], list[str]]:
        folders, files = super().listdir(name)
        return folders, files
