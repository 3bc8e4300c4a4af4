import pytest

from tests.support.factories import make_project, member, signed_in


@pytest.fixture
def project():
    return make_project(images=3)


@pytest.fixture
def lead(project):
    return signed_in(member(project, "lead", "lead").user)
