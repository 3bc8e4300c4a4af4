"""The errors that the client raises."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from twinread.client._types import Job
from twinread.errors import InputError, Problem


class ClientError(Exception):
    """The base of every error from the client. `problems` says where the input is wrong."""

    def __init__(self, message: str, problems: Sequence[Problem] = ()) -> None:
        super().__init__(message)
        self.problems = list(problems)


class ApiError(ClientError):
    """The server refused a request. The message is the server's own."""

    def __init__(
        self, message: str, status: int = 0, problems: Sequence[Problem] = (), code: str = ""
    ) -> None:
        super().__init__(message, problems)
        self.status, self.code = status, code


class JobFailedError(ClientError):
    """A job or a run has failed or was cancelled."""


class UnreachableError(ClientError):
    """The server did not reply, even after retries. The last request may have acted."""


def problems_of(job: Job) -> list[Problem]:
    return [Problem(**problem) for problem in job["problems"]]


def describe(job: Job) -> str:
    """Return a job's summary, followed by its first problems."""
    return f"{job['summary']}\n{InputError(*problems_of(job))}".strip()


@contextmanager
def reading_local_files() -> Iterator[None]:
    """Raise the library's errors about local files as `ClientError`."""
    try:
        yield
    except InputError as error:
        raise ClientError(str(error), error.problems) from None
