import pytest
from django.core.cache import cache
from hypothesis import HealthCheck, settings
from playwright.sync_api import expect, sync_playwright

import twinread_site.celery  # noqa: F401 (gives jobs their broker)
from tests.support import services
from tests.support.browsing import Visits

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

APPS = {
    *("accounts", "adjudication", "annotation", "api", "evaluation", "exports", "frontend"),
    *("imports", "inference", "questions", "study", "suggestions", "twinread_site", "workflow"),
}
ACCESS_TESTS = {"test_blindness.py", "test_routes.py"}


def folder_of(test):
    return test.path.relative_to(services.ROOT / "tests").parts[0]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Give the apps' tests the database, and mark those that also run on PostgreSQL."""
    for test in items:
        if folder_of(test) in APPS and not test.get_closest_marker("django_db"):
            test.add_marker(pytest.mark.django_db)
        if folder_of(test) in APPS or test.path.name in ACCESS_TESTS:
            test.add_marker(pytest.mark.postgresql)


@pytest.fixture(autouse=True)
def _database(request):
    """A test with threads also asks for `transactional_db`."""
    if folder_of(request.node) in APPS:
        request.getfixturevalue("db")


@pytest.fixture(autouse=True)
def _empty_cache():
    cache.clear()


@pytest.fixture(scope="session")
def playwright():
    expect.set_options(timeout=30_000)
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="session")
def browser(playwright):
    path = services.program("chromium", "chromium-browser", "google-chrome")
    return playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="session")
def firefox(playwright):
    """The system's Firefox, driven through WebDriver BiDi."""
    path = services.program("firefox-esr", "firefox")
    return playwright.firefox.launch(channel="moz-firefox", executable_path=path)


def pytest_generate_tests(metafunc):
    if "visits" not in metafunc.fixturenames or metafunc.definition.get_closest_marker("chromium"):
        return
    if metafunc.config.option.firefox:
        metafunc.parametrize("visits", ["firefox"], indirect=True)
    elif metafunc.definition.get_closest_marker("firefox"):
        metafunc.parametrize(
            "visits", ["browser", "firefox"], indirect=True, ids=["chromium", None]
        )


@pytest.fixture
def visits(request):
    with Visits(request.getfixturevalue(getattr(request, "param", "browser"))) as opened:
        yield opened
