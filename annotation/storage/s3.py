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

_PROBE = "access-check"


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        raise StoreUnavailableError(error) from error


class BucketStorage(S3Storage):  # type: ignore[misc]
    """Needs only the permissions to get, put and delete objects."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # Many compatible stores refuse the checksums that boto sends to AWS by default.
        checksums = "when_required" if self.endpoint_url else None
        self.client_config = Config(
            # With boto's long defaults, image requests would block every thread during an outage.
            connect_timeout=2,
            read_timeout=20,
            retries={"mode": "standard", "total_max_attempts": 2},
            s3={"addressing_style": self.addressing_style},
            request_checksum_calculation=checksums,
            response_checksum_validation=checksums,
        )

    @_translate_errors()
    def _open(self, name: str, mode: str = "rb") -> "File[bytes]":
        """Download the whole file in one request, so that reading it cannot fail half way."""
        try:
            body = self.connection.meta.client.get_object(Bucket=self.bucket_name, Key=name)["Body"]
        except ClientError as error:
            if not self._means_missing(error):
                raise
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
        try:
            return bool(super().exists(name))
        except ClientError as error:
            if not self._means_missing(error):
                raise
            return False

    def _means_missing(self, error: ClientError) -> bool:
        """Return whether the error says that a file is missing. Raises if the key does not work.

        To a key that may not list the bucket, S3 answers 403 for a missing file. Reading a file
        that is known to exist tells that apart from a wrong key.
        """
        if (code := error.response["Error"].get("Code")) not in ("403", "AccessDenied"):
            return bool(code == "NoSuchKey")
        probe = self.bucket.Object(_PROBE)
        try:
            probe.load()
        except ClientError:
            probe.put(Body=b"")
            probe.load()
        return True
