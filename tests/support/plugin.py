"""Gives each run a data folder and a database of its own, before Django reads its settings."""

import os
from contextlib import ExitStack
from tempfile import TemporaryDirectory

import pytest

from tests.support import services


def pytest_addoption(parser):
    parser.addoption("--postgresql", action="store_true", help="Start and use PostgreSQL.")
    parser.addoption("--firefox", action="store_true", help="Use Firefox in place of Chromium.")
    parser.addoption(
        "--update-contracts", action="store_true", help="Rewrite the files in tests/contracts."
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "firefox: runs in Firefox as well as in Chromium")
    config.addinivalue_line("markers", "chromium(needs): needs what Firefox's driver cannot give")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    stack = ExitStack()
    early_config.add_cleanup(stack.close)
    if "PYTEST_XDIST_WORKER" not in os.environ:
        for name in list(os.environ):
            if name.startswith("TWINREAD_") or name in ("DATABASE_URL", "REDIS_URL"):
                del os.environ[name]
        if early_config.known_args_namespace.postgresql and services.find("initdb"):
            os.environ["DATABASE_URL"] = stack.enter_context(services.postgresql())
    os.environ["TWINREAD_DATA"] = stack.enter_context(TemporaryDirectory())
    # Playwright keeps an event loop in the tests' thread, which Django takes for asynchronous code.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"


def pytest_runtest_setup(item):
    if item.config.option.postgresql and "DATABASE_URL" not in os.environ:
        services.program("initdb")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
