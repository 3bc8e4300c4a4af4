import pytest

from tests.support.factories import Api, make_project, member


@pytest.fixture
def project():
    return make_project("regions")


@pytest.fixture
def lead(project):
    return Api(member(project, "lead", "lead").user)
