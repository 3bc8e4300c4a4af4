"""Signs the ids of the images on a page, so that an action applies to exactly those."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from django.core import signing
from django.core.exceptions import BadRequest

from annotation.models import Project

FIELD = "shown"


def sign_ids(project: Project, ids: Sequence[int]) -> str:
    """Return a signed token for sorted ids. It holds the gaps between them, which compress well."""
    gaps = [later - earlier for earlier, later in pairwise([0, *ids])]
    return signing.dumps(gaps, salt=_salt(project), compress=True)


def read_ids(project: Project, token: str) -> list[int]:
    """Return the ids in a token. Some of their images may have been erased since."""
    try:
        return list(accumulate(signing.loads(token, salt=_salt(project))))
    except signing.BadSignature:
        raise BadRequest from None


def _salt(project: Project) -> str:
    return f"{__name__}/{project.pk}"
