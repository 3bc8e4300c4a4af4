from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from accounts.users import user_named
from annotation import members
from annotation.access import Access
from annotation.models import Role
from frontend.forms.projects import NewMemberForm, PlaceForm
from frontend.views.base import errors_shown_on, posted, project_view
from frontend.views.checklist import setup_page
from frontend.views.invitations import link_to


@never_cache
@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def member_list(request: HttpRequest, access: Access) -> HttpResponse:
    project, form, link = access.project, NewMemberForm(posted(request)), None
    if form.is_valid():
        name, roles, languages = map(form.cleaned_data.pop, ["username", "roles", "languages"])
        with errors_shown_on(form):
            if name:
                members.add_member(project, user_named(name), roles, languages, by=access.user)
                return redirect("setup-members", project.slug)
            link = link_to(
                request, members.invite_member(project, roles, languages, by=access.user)
            )
    context = {
        "form": form,
        "link": link,
        "members": project.memberships.select_related("user").order_by("user"),
        "invitations": project.projectinvitations.select_related("invitation").filter(
            invitation__used_at=None, invitation__expires_at__gt=timezone.now()
        ),
    }
    return setup_page(request, project, "members", context)


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def member(request: HttpRequest, access: Access, member_id: int) -> HttpResponse:
    project = access.project
    place = get_object_or_404(project.memberships.select_related("user"), pk=member_id)
    # A lead cannot lock themselves out, so a project that has a lead always keeps one.
    must_stay_lead = place.user == access.user and not access.user.is_admin
    if posted(request, "remove") and not must_stay_lead:
        members.remove_member(place, by=access.user)
        messages.success(request, _("%s has left the project. Their answers stay.") % place.user)
        return redirect("setup-members", project.slug)
    initial = {"roles": place.roles, "languages": ", ".join(place.languages)}
    form = PlaceForm(posted(request, "save"), initial=initial)
    if form.is_valid():
        if must_stay_lead and Role.LEAD not in form.cleaned_data["roles"]:
            form.add_error("roles", _("Only another lead can take your own role of lead away."))
        else:
            with errors_shown_on(form):
                members.change_member(place, **form.cleaned_data, by=access.user)
                return redirect("setup-members", project.slug)
    context = {"form": form, "member": place, "must_stay_lead": must_stay_lead}
    return setup_page(request, project, "member", context)


@require_POST
@project_view(Role.LEAD)
def revoke_invitation(request: HttpRequest, access: Access, place_id: int) -> HttpResponse:
    members.revoke_invitation(get_object_or_404(access.project.projectinvitations, pk=place_id))
    return redirect("setup-members", access.project.slug)
