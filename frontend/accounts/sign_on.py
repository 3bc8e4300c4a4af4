"""Single sign-on: sending a person to the OpenID Connect provider, and receiving them back.

django-allauth speaks the protocol. `Adapter` takes over once the provider has identified the
person, so allauth never creates, matches or signs in an account, and shows none of its pages.
"""

import logging
from typing import Any, NoReturn, TypedDict

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.providers.base import AuthProcess
from allauth.socialaccount.providers.openid_connect import views as allauth_views
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET
from requests import RequestException

from accounts import sign_on
from accounts.models import Invitation, User
from annotation.projects import members, recruiting
from frontend.common.views import current_user, errors_as_message, post_data
from twinread.errors import InputError, Message

logger = logging.getLogger(__name__)

PROVIDER_ID = "oidc"
PASSWORD_BACKEND = "django.contrib.auth.backends.ModelBackend"
_PROVIDER_FAULTS = (RequestException, KeyError)
"""allauth raises `KeyError` for a document that lacks an endpoint."""


class _Purpose(TypedDict):
    """What a sign-on is for. allauth keeps it in the session meanwhile."""

    origin: str
    """The page to go back to if it fails."""
    destination: str
    invitation: int | None
    participant_id: str
    connects: int | None
    """The id of the signed-in user who asked to connect their account."""


def is_enabled() -> bool:
    return bool(settings.SOCIALACCOUNT_PROVIDERS)


def is_requested(request: HttpRequest) -> bool:
    """Return whether this request comes from a single sign-on button."""
    return is_enabled() and post_data(request, "sign-on") is not None


def start(
    request: HttpRequest,
    destination: str = "home",
    *,
    invitation: Invitation | None = None,
    participant_id: str = "",
    connects: User | None = None,
) -> HttpResponse:
    """Send the browser to the provider. The caller must have checked that `destination` is safe."""
    purpose = _Purpose(
        origin=request.get_full_path(),
        destination=destination,
        invitation=invitation.pk if invitation else None,
        participant_id=participant_id,
        connects=connects.pk if connects else None,
    )
    provider = get_adapter().get_provider(request, PROVIDER_ID)
    try:
        url = provider.redirect(request, AuthProcess.LOGIN, data=purpose)["Location"]
    except _PROVIDER_FAULTS as error:
        return _report_failure(request, error, purpose["origin"])
    # Not a redirect: the policy's `form-action` would block it, and every further redirect, and a
    # university's provider often passes people on to hosts that cannot be known here.
    template, headers = "frontend/accounts/to_provider.html", {"Refresh": f"0; url={url}"}
    return TemplateResponse(request, template, {"url": url}, headers=headers)


@login_not_required
@never_cache
@require_GET
def callback(request: HttpRequest, provider_id: str) -> HttpResponse:
    if not is_enabled():
        return redirect("sign-in")
    try:
        response: HttpResponse = allauth_views.callback(request, provider_id)
    except _PROVIDER_FAULTS as error:
        return _report_failure(request, error, "sign-in")
    return response


class Adapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> NoReturn:
        purpose: _Purpose = sociallogin.state["data"]
        page = purpose["origin"]
        with errors_as_message(request):
            _finish(request, _read_identity(sociallogin.account.extra_data), purpose)
            page = purpose["destination"]
        raise ImmediateHttpResponse(redirect(page))

    def on_authentication_error(
        self,
        request: HttpRequest,
        provider: Any,
        error: str | None = None,
        exception: Exception | None = None,
        extra_context: dict[str, Any] | None = None,
    ) -> NoReturn:
        state = (extra_context or {}).get("state")
        origin = state["data"]["origin"] if state else "sign-in"
        if request.GET.get("error") == "access_denied":
            messages.warning(request, _("Single sign-on was cancelled or refused."))
            raise ImmediateHttpResponse(redirect(origin))
        if state is None:  # An old tab, Back, or a reply that this browser did not ask for.
            if request.user.is_authenticated:
                raise ImmediateHttpResponse(redirect("home"))
            messages.error(request, _("Single sign-on did not finish. Try again."))
            raise ImmediateHttpResponse(redirect(origin))
        cause = exception or [request.GET.get(key) for key in ("error", "error_description")]
        raise ImmediateHttpResponse(_report_failure(request, cause, origin))


def _read_identity(data: dict[str, Any]) -> sign_on.Identity:
    """Return the identity in an ID token, which allauth has checked."""
    token, details = data.get("id_token", {}), data["userinfo"]
    if not token.get("sub") or token["sub"] != details.get("sub"):  # OpenID Connect Core, 5.3.2.
        raise InputError(Message("The sign-on provider did not say who you are."))
    claims = token | details
    name = claims.get("preferred_username") or claims.get("email") or claims.get("name")
    return sign_on.Identity(token["iss"], str(token["sub"]), str(name or token["sub"]))


def _finish(request: HttpRequest, identity: sign_on.Identity, purpose: _Purpose) -> None:
    if purpose["connects"]:
        if request.user.pk != purpose["connects"]:
            raise InputError(Message("Single sign-on did not finish. Try again."))
        sign_on.connect(current_user(request), identity)
        messages.success(request, _("You can now sign in with single sign-on."))
    elif purpose["invitation"]:
        user = _accept_invitation(purpose["invitation"], identity, purpose["participant_id"])
        login(request, user, PASSWORD_BACKEND)
        messages.success(request, _("Welcome to Twinread."))
    else:
        login(request, sign_on.get_or_create_user(identity), PASSWORD_BACKEND)


def _accept_invitation(invitation_id: int, identity: sign_on.Identity, participant_id: str) -> User:
    if (invitation := Invitation.objects.filter(pk=invitation_id).first()) is None:
        raise InputError(Message("This link has been used or has expired."))
    offer = members.get_project_invitation(invitation)
    if offer and offer.is_shared:
        return recruiting.sign_on(offer, identity, participant_id)
    return members.sign_on(invitation, identity)


def _report_failure(request: HttpRequest, cause: object, page: str) -> HttpResponse:
    logger.warning("Single sign-on failed: %r", cause)
    messages.error(
        request,
        _("Single sign-on failed. Try again, or tell an admin: the server’s log has the cause."),
    )
    return redirect(page)
