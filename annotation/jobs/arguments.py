"""The base class for a job type's inputs, which are stored as JSON in `Job.arguments`."""

from typing import Any, Self

from pydantic import BaseModel

from annotation.models import Job


class Arguments(BaseModel, frozen=True):
    """A job's inputs. Each job type that has any declares them in a subclass.

    A job can wait across an upgrade, so never rename a field, and give each new one a default.
    """

    @classmethod
    def from_job(cls, job: Job) -> Self:
        return cls.model_validate(job.arguments)

    def to_stored(self) -> dict[str, Any]:
        """Return the value for `Job.arguments`, which omits fields that have their default."""
        return self.model_dump(exclude_defaults=True)
