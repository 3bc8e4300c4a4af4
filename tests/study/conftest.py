import pytest

from tests.support.factories import make_project, member


@pytest.fixture
def project():
    return make_project()


@pytest.fixture
def lead(project):
    return member(project, "lead", "lead")
