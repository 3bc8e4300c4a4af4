import pytest

from tests.support.factories import member, signed_in


@pytest.fixture
def get():
    """A researcher's request for an address under a release's project."""

    def request(release, path="leaderboard", **query):
        user = member(release.project, "researcher", "researcher").user
        return signed_in(user).get(f"/projects/{release.project.slug}/{path}", query)

    return request
