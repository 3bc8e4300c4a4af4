import pytest

from tests.support.populated import Site
from tests.support.routes import MEMBERS, Tour, undone


def queries_by_page(size):
    """Of a second visit, since the first also works out the figures that are then kept."""
    with undone():
        tour, counts = Tour(Site(size=size)), {}
        for route, reader in [*tour.pages(), *(("/", name) for name in MEMBERS)]:
            tour.visit(reader, route, keep=True)
            reply = tour.visit(reader, route)
            assert reply.status_code in (200, 302), route
            counts[route, reader] = len(reply.queries)
    return counts


@pytest.mark.django_db
def test_no_list_or_page_makes_more_queries_for_more_rows():
    few, more = queries_by_page(1), queries_by_page(2)

    assert {page: (few[page], more[page]) for page in few if few[page] != more[page]} == {}
