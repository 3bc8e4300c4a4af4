"""The page that a shared invitation link opens."""

from django import forms
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _

from accounts.models import User
from annotation.models import ProjectInvitation
from annotation.projects import recruiting
from frontend.accounts import sign_on
from frontend.accounts.forms import ParticipantForm, SignUpForm
from frontend.common.views import errors_on_form, post_data


def open_link(request: HttpRequest, link: ProjectInvitation) -> HttpResponse:
    user = request.user if isinstance(request.user, User) else None
    # This also ignores a placeholder that the recruiting site has not filled in.
    sent = request.GET.get(link.id_parameter, "").strip()
    participant_id = sent if recruiting.PARTICIPANT_ID.match(sent) else ""

    owner = recruiting.find_participant(link.project, participant_id) if participant_id else None
    if owner and owner != user:
        note = _("This participant id has joined already. Sign in to its account to continue.")
        messages.info(request, note)
        return redirect_to_login(request.get_full_path())
    if user and recruiting.has_joined(link, user):
        return redirect("home")
    if not recruiting.is_open(link):
        return TemplateResponse(request, "frontend/accounts/invitation_invalid.html", status=410)

    data, uses_sign_on = post_data(request), sign_on.is_requested(request)
    id_form = ParticipantForm(data) if link.requires_id and not participant_id else forms.Form(data)
    form = (
        forms.Form(data)
        if user
        else SignUpForm(None if uses_sign_on else data, user=None, name=participant_id)
    )
    if id_form.is_valid():
        participant_id = id_form.cleaned_data.get("participant_id", participant_id)
        if uses_sign_on:
            return sign_on.start(request, invitation=link.invitation, participant_id=participant_id)
        if form.is_valid():
            with errors_on_form(form):
                if user:
                    recruiting.join(link, user, participant_id)
                else:
                    name, password = form.cleaned_data["username"], form.cleaned_data["password"]
                    user = recruiting.sign_up(link, name, password, participant_id)
                    login(request, user, sign_on.PASSWORD_BACKEND)
                messages.success(request, _("Welcome to Twinread."))
                return redirect("home")
    context = {
        "form": form,
        "id_form": id_form,
        "participant_id": participant_id,
        "offer": link,
        "joining": user is not None,
        "has_sign_on": sign_on.is_enabled(),
    }
    return TemplateResponse(request, "frontend/accounts/invitation.html", context)
