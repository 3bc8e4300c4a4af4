"""A client for a Twinread server's API. See docs/guides/notebook.md."""

from twinread.client._client import Client
from twinread.client._errors import ApiError, ClientError, JobFailedError, UnreachableError
from twinread.client._project import Project
from twinread.client._types import Job

__all__ = [
    "ApiError",
    "Client",
    "ClientError",
    "Job",
    "JobFailedError",
    "Project",
    "UnreachableError",
]
