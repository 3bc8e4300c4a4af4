import pytest

from tests.support.factories import member, signed_in


@pytest.fixture
def get():
    """Return a function that requests a page of a release's project as a researcher."""

    def request(release, path="leaderboard", **query):
        user = member(release.project, "researcher", "researcher").user
        return signed_in(user).get(f"/projects/{release.project.slug}/{path}", query)

    return request
