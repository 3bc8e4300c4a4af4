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
from annotation.projects import members
from frontend.accounts.forms import SignUpForm
from frontend.common.views import errors_shown_on, posted, signed_in


@login_not_required
@never_cache
@sensitive_post_parameters("password")
@require_http_methods(["GET", "POST"])
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    found = find_invitation(secret)
    if found is None:
        return TemplateResponse(request, "frontend/accounts/invitation_invalid.html", status=410)
    place = members.place_offered(found)
    joining = place if request.user.is_authenticated else None
    form = forms.Form(posted(request)) if joining else SignUpForm(posted(request), user=found.user)
    if form.is_valid():
        with errors_shown_on(form):
            if joining:
                members.join(joining, signed_in(request))
            else:
                chosen = form.cleaned_data
                user, claimed = members.sign_up(found, chosen["username"], chosen["password"])
                login(request, user, "django.contrib.auth.backends.ModelBackend")
                if claimed:
                    note = _("The answers that were imported under the name “%s” count as yours.")
                    messages.info(request, note % user)
            messages.success(request, _("Welcome to Twinread."))
            return redirect("home")
    context = {"form": form, "invitation": found, "place": place, "joining": joining}
    return TemplateResponse(request, "frontend/accounts/invitation.html", context)
