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
from frontend.forms.accounts import AccountForm
from frontend.views.base import admin_view, errors_shown_above, errors_shown_on, posted, signed_in
from frontend.views.invitations import link_to


class SignIn(LoginView):
    template_name = "frontend/sign_in.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(nobody_yet=not User.objects.exists(), **kwargs)


@never_cache
@require_http_methods(["GET", "POST"])
def account(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    form = PasswordChangeForm(user, posted(request, "change-password"))
    form.fields["old_password"].widget.attrs.pop("autofocus")
    form.fields["new_password1"].help_text = _("At least 8 characters, and not a common one.")
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, _("Your password has changed."))
        return redirect("account")
    context = {
        "form": form,
        "new_token": tokens.issue_token(user) if posted(request, "new-token") else None,
        "tokens": user.tokens.order_by("-pk"),
    }
    return TemplateResponse(request, "frontend/account.html", context)


@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    tokens.revoke_token(signed_in(request), token_id)
    return redirect("account")


@never_cache
@require_http_methods(["GET", "POST"])
@admin_view
def people(request: HttpRequest) -> HttpResponse:
    form = AccountForm(posted(request))
    context: dict[str, Any] = {"form": form, "people": User.objects.all()}
    if form.is_valid():
        with errors_shown_on(form):
            name, admin = form.cleaned_data["username"], form.cleaned_data["admin"]
            user = users.ensure_user(name, admin=admin, by=signed_in(request))
            link = link_to(request, invitations.invite(user)[1])
            context |= {"form": AccountForm(), "invited": user, "link": link}
    return TemplateResponse(request, "frontend/people.html", context)


@require_POST
@admin_view
def person(request: HttpRequest, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    with errors_shown_above(request):
        if posted(request, "withdraw-admin"):
            users.withdraw_admin(user, by=signed_in(request))
        elif posted(request, "shut-out"):
            users.shut_out(user, by=signed_in(request))
            messages.success(request, _("%s needs a new password link to get in again.") % user)
    return redirect("people")
