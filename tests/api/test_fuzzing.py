"""No request is a server error. Here, so that it also meets PostgreSQL's limits on values."""

import re
from collections import defaultdict

import pytest
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.db import close_old_connections
from hypothesis import HealthCheck, Phase, given, settings

from accounts.tokens import issue_token
from tests.support.factories import member
from tests.support.populated import Site
from tests.support.routes import METHODS, RULES, Tour, undone

QUERY_NAMES = [
    *("page", "version", "state", "language", "scorer", "fewest", "event", "format", "cursor"),
    *("after", "before", "beside", "label", "licence", "round", "next"),
]


@pytest.fixture(scope="module")
def site(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), undone():
        yield Site()


@pytest.fixture
def application():
    """As in Django's test client, a request must not close the test's connection."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield WSGIHandler()
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def test_schemathesis_finds_no_server_error(site, application):
    import schemathesis  # It takes a second, which only this test should pay.

    roles = ["annotator", "adjudicator", "reviewer", "lead"]
    user = member(site.project, "annotator", *roles).user
    tour, statuses = Tour(site), defaultdict(set)
    headers = {"Authorization": f"Token {issue_token(user)}"}
    schema = schemathesis.openapi.from_wsgi("/api/v1/schema", application)

    def cases_of(operation):
        """Mostly about things that exist, or every reply would be 404."""
        real = tour.arguments(operation.path)
        real = {name: real[name] for name in re.findall(r"\{(\w+)\}", operation.path)}
        valid, invalid = schemathesis.GenerationMode
        cases = operation.as_strategy(valid, path_parameters=real)
        if operation.body or operation.query:
            cases |= operation.as_strategy(invalid, path_parameters=real)
        return cases | operation.as_strategy(valid, path_parameters={"slug": real.get("slug")})

    for operation in (result.ok() for result in schema.get_all_operations()):

        @settings(
            max_examples=20 if operation.body else 8 if operation.query else 3,
            suppress_health_check=list(HealthCheck),
            phases=[Phase.generate],
        )
        @given(cases_of(operation))
        def send(case):
            with undone():
                reply = case.call(headers=headers)
            assert reply.status_code < 500, case.as_curl_command()
            statuses[case.operation.path].add(reply.status_code)

        send()

    assert {*statuses, "/api/v1/schema"} == {r for r in RULES if r.startswith("/api/v1/")}
    assert [path for path, seen in statuses.items() if seen <= {401, 403, 404}] == []


@pytest.mark.parametrize("value", ["\0", "9" * 30])
def test_no_address_of_a_page_is_a_server_error(site, value):
    tour = Tour(site)
    query = dict.fromkeys(QUERY_NAMES, value)
    replies = {route: tour.visit(reader, route, sent=query) for route, reader in tour.pages()}
    for route, rule in RULES.items():
        if numbers := dict.fromkeys(re.findall(r"\{(\w+_id|number)\}", route), value):
            method = next(method for method in METHODS if getattr(rule, method))
            name = min(getattr(rule, method))
            replies[route, method] = tour.visit(name, route, method, **numbers)

    assert [request for request, reply in replies.items() if reply.status_code >= 500] == []
