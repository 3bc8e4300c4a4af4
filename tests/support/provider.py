"""An OpenID Connect provider on loopback, and a way to pass through it without a browser."""

from contextlib import contextmanager
from types import SimpleNamespace

import httpx2
import pytest
from oidc_provider_mock import run_server_in_thread

from twinread_site.oidc import read_providers


def providers_for(url):
    variables = {
        "TWINREAD_OIDC_URL": url,
        "TWINREAD_OIDC_CLIENT_ID": "twinread",
        "TWINREAD_OIDC_CLIENT_SECRET": "secret",
    }
    return read_providers(SimpleNamespace(ENVIRON=variables))


class Provider:
    def __init__(self, url):
        self.url = url
        self.http = httpx2.Client(trust_env=False)

    def set_claims(self, subject, **claims):
        self.http.put(f"{self.url}/users/{subject}", json=claims).raise_for_status()

    def leave(self, client, path, **data):
        """Press a page's single sign-on button, and return the provider's address."""
        return client.post(path, {"sign-on": "", **data})["Refresh"].partition("url=")[2]

    def answer(self, url, **form):
        """Fill in the provider's page, and return the address that it sends the browser to."""
        reply = self.http.post(url, data=form)
        assert reply.is_redirect, reply.text
        return reply.headers["Location"]

    def sign_on(self, client, subject, path="/sign-in", **data):
        """Go to the provider and back, and return the page at which that ends."""
        return client.get(self.answer(self.leave(client, path, **data), sub=subject), follow=True)


@contextmanager
def running_provider():
    with pytest.MonkeyPatch.context() as patch, run_server_in_thread() as server:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        provider = Provider(f"http://localhost:{server.server_port}")
        with provider.http:
            yield provider
