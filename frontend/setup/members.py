"""The pages that add, invite, recruit, change and remove members."""

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from accounts.users import user_named
from annotation.access import Access
from annotation.models import Membership, Role
from annotation.projects import members, recruiting
from annotation.queue.caps import count_finished
from frontend.common.repeated_posts import set_acted
from frontend.common.views import (
    errors_as_message,
    errors_on_form,
    invitation_url,
    post_data,
    project_view,
)
from frontend.setup.checklist import render_setup_page
from frontend.setup.forms import MemberForm, NewMemberForm, SharedLinkForm


@never_cache
@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def member_list(request: HttpRequest, access: Access) -> HttpResponse:
    project, form, link = access.project, NewMemberForm(post_data(request)), None
    if form.is_valid():
        name, roles, languages = map(form.cleaned_data.pop, ["username", "roles", "languages"])
        with errors_on_form(form):
            if name:
                members.add_member(project, user_named(name), roles, languages, by=access.user)
                return redirect("setup-members", project.slug)
            secret = members.invite_member(project, roles, languages, by=access.user)
            link = invitation_url(request, secret)
            set_acted(request)
    memberships = list(project.memberships.select_related("user").order_by("user"))
    finished = count_finished(project.pk, [m.user_id for m in memberships if m.max_tasks])
    ids = recruiting.participant_ids(project)
    context = {
        "form": form,
        "link": link,
        "members": [(m, ids.get(m.user_id), finished.get(m.user_id)) for m in memberships],
        "invitations": members.open_invitations(project),
    }
    return render_setup_page(request, project, "members", context)


@never_cache
@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def recruit(request: HttpRequest, access: Access) -> HttpResponse:
    form, link = SharedLinkForm(post_data(request)), None
    if form.is_valid():
        with errors_on_form(form):
            secret = recruiting.create_link(access.project, **form.cleaned_data, by=access.user)
            link = invitation_url(request, secret)
            set_acted(request)
    return render_setup_page(request, access.project, "recruit", {"form": form, "link": link})


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def member(request: HttpRequest, access: Access, member_id: int) -> HttpResponse:
    project = access.project
    membership = get_object_or_404(project.memberships.select_related("user"), pk=member_id)
    if post_data(request, "remove"):
        with errors_as_message(request):
            members.remove_member(membership, by=access.user)
            message = _("%s has left the project. Their answers stay.")
            messages.success(request, message % membership.user)
            return redirect("setup-members", project.slug)
    initial = {"roles": membership.roles, "languages": ", ".join(membership.languages)}
    initial |= {name: getattr(membership, name) for name in Membership.TERMS}
    form = MemberForm(post_data(request, "save"), initial=initial)
    if form.is_valid():
        roles, languages = map(form.cleaned_data.pop, ["roles", "languages"])
        with errors_on_form(form), transaction.atomic():
            members.change_member(membership, roles, languages, by=access.user)
            members.set_terms(membership, **form.cleaned_data)
            return redirect("setup-members", project.slug)
    context = {
        "form": form,
        "member": membership,
        "must_stay_lead": members.must_stay_lead(membership, access.user),
    }
    return render_setup_page(request, project, "member", context)


@require_POST
@project_view(Role.LEAD)
def revoke_invitation(request: HttpRequest, access: Access, invitation_id: int) -> HttpResponse:
    invitation = get_object_or_404(access.project.projectinvitations, pk=invitation_id)
    if not members.revoke_invitation(invitation, by=access.user):
        messages.warning(request, _("That invitation has been used or has expired."))
    return redirect("setup-members", access.project.slug)
