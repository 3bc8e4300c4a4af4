"""Signing in, one's own account, and the admin's list of accounts."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from accounts import invitations, tokens, users
from accounts.models import User
from accounts.sign_on import connected_name, connected_user_ids, disconnect
from frontend.accounts import sign_on
from frontend.accounts.forms import AccountForm, TokenForm
from frontend.common.repeated_posts import acts_once, set_acted
from frontend.common.views import (
    admin_view,
    current_user,
    errors_as_message,
    errors_on_form,
    invitation_url,
    post_data,
)


class SignIn(LoginView):
    template_name = "frontend/accounts/sign_in.html"

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if sign_on.is_requested(request):
            return sign_on.start(request, self.get_success_url())
        return super().post(request, *args, **kwargs)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(
            nobody_yet=not User.objects.exists(), has_sign_on=sign_on.is_enabled(), **kwargs
        )


@never_cache
@require_http_methods(["GET", "POST"])
@acts_once
def account(request: HttpRequest) -> HttpResponse:
    user = current_user(request)
    if sign_on.is_requested(request):
        return sign_on.start(request, "account", connects=user)
    if post_data(request, "disconnect"):
        with errors_as_message(request):
            disconnect(user)
        return redirect("account")
    form = PasswordChangeForm(user, post_data(request, "change-password"))
    form.fields["old_password"].widget.attrs.pop("autofocus")
    form.fields["new_password1"].help_text = _("At least 8 characters, and not a common one.")
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, _("Your password has changed."))
        return redirect("account")
    token_form, new_token = TokenForm(post_data(request, "new-token")), None
    if token_form.is_valid():
        new_token = tokens.issue_token(user, token_form.cleaned_data["days"])
        set_acted(request)
    context = {
        "form": form,
        "token_form": token_form,
        "new_token": new_token,
        "tokens": user.tokens.order_by("-pk"),
        "has_sign_on": sign_on.is_enabled(),
        "connected_name": connected_name(user) if sign_on.is_enabled() else None,
    }
    return TemplateResponse(request, "frontend/accounts/account.html", context)


@require_POST
@acts_once
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    tokens.revoke_token(current_user(request), token_id)
    return redirect("account")


@never_cache
@require_http_methods(["GET", "POST"])
@admin_view
def people(request: HttpRequest) -> HttpResponse:
    """List the accounts. A POST adds one, or makes a password link for one."""
    admin, invited, secret = current_user(request), None, ""
    wants_link = post_data(request, "password-link")
    form = AccountForm(None if wants_link else post_data(request))
    if wants_link:
        with errors_as_message(request):
            invited = users.user_named(wants_link.get("password-link", ""))
            secret = invitations.invite(invited, by=admin)[1]
    elif form.is_valid():
        with errors_on_form(form):
            name, makes_admin = form.cleaned_data["username"], form.cleaned_data["admin"]
            invited, secret = invitations.add_account(name, admin=makes_admin, by=admin)
            form = AccountForm()
    set_acted(request, bool(secret))
    context = {
        "form": form,
        "people": User.objects.all(),
        "connected": connected_user_ids() if sign_on.is_enabled() else (),
        "invited": invited,
        "link": secret and invitation_url(request, secret),
    }
    return TemplateResponse(request, "frontend/accounts/people.html", context)


@require_POST
@admin_view
def person(request: HttpRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    with errors_as_message(request):
        if post_data(request, "grant-admin"):
            users.grant_admin(user, by=current_user(request))
            messages.success(request, _("%s is an admin now, and leads every project.") % user)
        elif post_data(request, "withdraw-admin"):
            users.revoke_admin(user, by=current_user(request))
        elif post_data(request, "shut-out"):
            users.revoke_access(user, by=current_user(request))
            messages.success(request, _("%s needs a new password link to get in again.") % user)
    return redirect("people")
