from datetime import timedelta

from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts.models import Token
from accounts.users import ensure_user
from tests.support.factories import Api, signed_in
from tests.support.forms import rendered_form

PATH = "projects/none/items"


def test_a_new_token_lasts_90_days_and_then_says_that_it_has_expired():
    api = Api(ensure_user("a1"))
    assert round((Token.objects.get().expires_at - timezone.now()) / timedelta(days=1)) == 90

    Token.objects.update(expires_at=timezone.now())

    reply = api.get(PATH)
    assert (reply.status_code, "expired" in reply.json()["detail"]) == (401, True)
    assert "Expired" in signed_in(ensure_user("a1")).get("/account").text


def test_a_token_without_a_lifetime_keeps_working():
    api = Api(ensure_user("a1"))
    Token.objects.update(expires_at=None, created_at=F("created_at") - timedelta(days=1000))

    assert api.get(PATH).status_code == 404


def test_use_is_recorded_at_most_once_an_hour():
    api = Api(ensure_user("a1"))

    def writes():
        with CaptureQueriesContext(connection) as queries:
            api.get(PATH)
        return sum(query["sql"].startswith("UPDATE") for query in queries)

    assert (Token.objects.get().last_used_at, writes(), writes()) == (None, 1, 0)
    Token.objects.update(last_used_at=F("last_used_at") - timedelta(hours=1))
    assert writes() == 1
    assert timezone.now() - Token.objects.get().last_used_at < timedelta(hours=1)


def test_reloading_the_page_makes_no_second_token():
    browser = signed_in(ensure_user("a1"))
    form = rendered_form(browser, "/account", "new-token") | {"days": 30}

    for _ in range(2):
        browser.post("/account", form)

    token = Token.objects.get()
    assert round((token.expires_at - token.created_at) / timedelta(days=1)) == 30
