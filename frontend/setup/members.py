from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from accounts.users import user_named
from annotation.access import Access
from annotation.models import Role
from annotation.projects import members
from frontend.common.repeated_posts import set_acted
from frontend.common.views import errors_shown_above, errors_shown_on, link_to, posted, project_view
from frontend.setup.checklist import setup_page
from frontend.setup.forms import NewMemberForm, PlaceForm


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
            secret = members.invite_member(project, roles, languages, by=access.user)
            link = link_to(request, secret)
            set_acted(request)
    context = {
        "form": form,
        "link": link,
        "members": project.memberships.select_related("user").order_by("user"),
        "invitations": members.open_invitations(project),
    }
    return setup_page(request, project, "members", context)


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def member(request: HttpRequest, access: Access, member_id: int) -> HttpResponse:
    project = access.project
    place = get_object_or_404(project.memberships.select_related("user"), pk=member_id)
    if posted(request, "remove"):
        with errors_shown_above(request):
            members.remove_member(place, by=access.user)
            left = _("%s has left the project. Their answers stay.")
            messages.success(request, left % place.user)
            return redirect("setup-members", project.slug)
    initial = {"roles": place.roles, "languages": ", ".join(place.languages)}
    form = PlaceForm(posted(request, "save"), initial=initial)
    if form.is_valid():
        with errors_shown_on(form):
            members.change_member(place, **form.cleaned_data, by=access.user)
            return redirect("setup-members", project.slug)
    context = {
        "form": form,
        "member": place,
        "must_stay_lead": members.must_stay_lead(place, access.user),
    }
    return setup_page(request, project, "member", context)


@require_POST
@project_view(Role.LEAD)
def revoke_invitation(request: HttpRequest, access: Access, place_id: int) -> HttpResponse:
    place = get_object_or_404(access.project.projectinvitations, pk=place_id)
    if not members.revoke_invitation(place, by=access.user):
        messages.warning(request, _("That invitation has been used or has expired."))
    return redirect("setup-members", access.project.slug)
