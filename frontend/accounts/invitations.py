"""The page that an invitation link opens."""

from django import forms
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from accounts.invitations import find_invitation
from annotation.projects import members, recruiting
from frontend.accounts import shared_links, sign_on
from frontend.accounts.forms import SignUpForm
from frontend.common.views import current_user, errors_on_form, post_data


@login_not_required
@never_cache
@sensitive_post_parameters("password")
@require_http_methods(["GET", "POST"])
def accept(request: HttpRequest, secret: str) -> HttpResponse:
    if link := recruiting.find_link(secret):
        return shared_links.open_link(request, link)
    invitation = find_invitation(secret)
    if invitation is None:
        return TemplateResponse(request, "frontend/accounts/invitation_invalid.html", status=410)
    if sign_on.is_requested(request):
        return sign_on.start(request, invitation=invitation)
    offer = members.get_project_invitation(invitation)
    joining = offer if request.user.is_authenticated else None
    form = (
        forms.Form(post_data(request))
        if joining
        else SignUpForm(post_data(request), user=invitation.user)
    )
    if form.is_valid():
        with errors_on_form(form):
            if joining:
                members.join(joining, current_user(request))
            else:
                values = form.cleaned_data
                user, claimed = members.sign_up(invitation, values["username"], values["password"])
                login(request, user, sign_on.PASSWORD_BACKEND)
                if claimed:
                    note = _("The answers that were imported under the name “%s” count as yours.")
                    messages.info(request, note % user)
            messages.success(request, _("Welcome to Twinread."))
            return redirect("home")
    context = {
        "form": form,
        "invitation": invitation,
        "offer": offer,
        "joining": joining,
        "has_sign_on": sign_on.is_enabled(),
    }
    return TemplateResponse(request, "frontend/accounts/invitation.html", context)
