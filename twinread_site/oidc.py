"""The variables that set up single sign-on."""

from typing import Any
from urllib.parse import urlsplit

import environ

from twinread.errors import InputError

_VARIABLES = ("TWINREAD_OIDC_URL", "TWINREAD_OIDC_CLIENT_ID", "TWINREAD_OIDC_CLIENT_SECRET")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def read_providers(env: environ.Env) -> dict[str, Any]:
    """Return allauth's `SOCIALACCOUNT_PROVIDERS`, which is empty without the variables."""
    # Not `env.str`, which reads a secret that starts with "$" as the name of another variable.
    values = {name: env.ENVIRON.get(name, "").strip() for name in _VARIABLES}
    if not any(values.values()):
        return {}
    if missing := [name for name, value in values.items() if not value]:
        raise InputError(f"Single sign-on also needs {' and '.join(missing)}.")
    url, client_id, secret = values.values()
    address = urlsplit(url)
    # TLS is what authenticates the provider's token.
    if address.scheme != "https" and (
        address.scheme != "http" or address.hostname not in _LOOPBACK
    ):
        raise InputError("TWINREAD_OIDC_URL must start with https://, unless it is on localhost.")
    app = {
        "provider_id": "oidc",
        "client_id": client_id,
        "secret": secret,
        "settings": {"server_url": url.rstrip("/"), "oauth_pkce_enabled": True},
    }
    return {"openid_connect": {"APPS": [app]}}
