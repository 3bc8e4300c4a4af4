import pytest

from tests.browser.workspace.driving import ready
from tests.support.factories import member


@pytest.fixture
def work(visit):
    """Return `work(project, stage)`, which opens the workspace as "me" and awaits an image."""

    def open_page(project, stage="annotate", **options):
        me = member(project, "me", "annotator", "adjudicator")
        page = visit(me.user, f"/projects/{project.slug}/{stage}", **options)
        ready(page)
        return page

    return open_page


@pytest.fixture
def failed_requests(visits):
    """Ignore the errors that Chromium logs for failed requests, but no others."""
    yield
    visits.errors[:] = [error for error in visits.errors if "Failed to load resource" not in error]
