import pytest

from tests.support.populated import Site
from tests.support.routes import Tour, undone


@pytest.fixture(scope="module")
def site(django_db_setup, django_db_blocker):
    """Built once for a file. Each test's own transaction is a savepoint inside this one."""
    with django_db_blocker.unblock(), undone():
        yield Site()


@pytest.fixture
def tour(site, db):
    return Tour(site)
