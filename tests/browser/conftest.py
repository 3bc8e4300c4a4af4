import pytest
from django.test import Client


@pytest.fixture
def visit(live_server, visits):
    """Return `visit(user, path, language="zh", theme="dark")`, which opens a signed-in page."""

    def open_page(user, path, **options):
        page = visits.new_page(live_server.url, **options)
        if user:
            client = Client()
            client.force_login(user, "django.contrib.auth.backends.ModelBackend")
            session = client.cookies["sessionid"].value
            page.context.add_cookies(
                [{"name": "sessionid", "value": session, "url": live_server.url}]
            )
        page.goto(path)
        return page

    return open_page
