import re

import pytest

from frontend.common.middleware import POLICY
from tests.support.routes import ANYBODY, MEMBERS, METHODS, RULES, routes


def outcome(reply):
    if reply.status_code == 302 and reply["Location"].startswith("/sign-in?next="):
        return "sign in"
    return "served" if reply.status_code < 401 else reply.status_code


def refusal(name, route):
    if name == "anonymous":
        return 401 if route.startswith("/api/") else "sign in"
    return 404 if RULES[route].hidden or (name not in MEMBERS and "{slug}" in route) else 403


def writes(reply):
    """Return the statements that change anything but a token's "last used" time."""
    changes = r'\b(INSERT|DELETE)\b|\bUPDATE "(?!accounts_token" SET "last_used_at)'
    return [sql for sql in reply.queries if re.search(changes, sql)]


def test_every_route_has_a_rule():
    assert set(routes()) == set(RULES), "Say in tests/support/routes.py who may use it."


@pytest.mark.parametrize("name", sorted(ANYBODY))
def test_a_route_serves_those_whom_its_rule_names_and_changes_nothing_for_others(tour, name):
    faults = []
    for route, rule in RULES.items():
        for method in filter(rule._asdict().get, METHODS):
            reply = tour.visit(name, route, method)
            expected = "served" if name in getattr(rule, method) else refusal(name, route)
            if outcome(reply) != expected or (expected != "served" and writes(reply)):
                faults.append((method, route, outcome(reply), expected))
            assert reply["Content-Security-Policy"] == POLICY
            assert reply["X-Content-Type-Options"] == "nosniff"

    assert faults == []


def test_a_route_takes_no_method_that_its_rule_leaves_out(tour):
    taken = [
        (method, route)
        for route, rule in RULES.items()
        for method in METHODS
        if rule.put != ANYBODY
        and not getattr(rule, method, None)
        and tour.visit(
            min(rule.get | rule.post | rule.put | rule.delete), route, method
        ).status_code
        != 405
    ]

    assert taken == []


def test_leading_one_project_opens_nothing_of_another_under_its_address(site, tour):
    reached = []
    for route, rule in RULES.items():
        if "{slug}" in route and re.search(r"\{(key|\w+_id)\}", route):
            for method in filter(rule._asdict().get, METHODS):
                reply = tour.visit("outsider", route, method, slug=site.elsewhere.slug)
                # Closing a baseline that is not there only leads back to the list.
                if reply.status_code != (302 if route.endswith("/close") else 404) or writes(reply):
                    reached.append((method, route))

    assert reached == []
