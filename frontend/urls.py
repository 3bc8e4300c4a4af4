from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import URLPattern, URLResolver, include, path
from django.views.i18n import JavaScriptCatalog, set_language

from annotation.stages import open_stages
from frontend.views import (
    accounts,
    audit,
    home,
    invitations,
    jobs,
    members,
    releases,
    setup,
    workspace,
)

project_pages: list[URLPattern | URLResolver] = [
    *(
        path(s.name, workspace.workspace, {"stage_name": s.name}, name=s.name)
        for s in open_stages()
    ),
    path("", include("frontend.lead_urls")),
    path("", include("frontend.study_urls")),
    path("", include("frontend.run_urls")),
    path("", include("frontend.import_urls")),
    path("releases", releases.releases, name="releases"),
    path("jobs/<int:job_id>", jobs.job, name="job"),
    path("setup/audit", audit.of_project, name="audit"),
    path("setup", setup.images, name="setup"),
    path("setup/members", members.member_list, name="setup-members"),
    path("setup/members/<int:member_id>", members.member, name="setup-member"),
    path(
        "setup/invitations/<int:place_id>/revoke",
        members.revoke_invitation,
        name="revoke-invitation",
    ),
    path("setup/taxonomy", setup.taxonomy, name="setup-taxonomy"),
    path("setup/guidelines", setup.guidelines, name="setup-guidelines"),
    path("setup/settings", setup.project_settings, name="setup-settings"),
]

urlpatterns = [
    path("", home.home, name="home"),
    path("new-project", home.new_project, name="new-project"),
    path("projects/<slug:slug>", home.project, name="project"),
    path("projects/<slug:slug>/", include(project_pages)),
    path("", include("frontend.question_urls")),
    path("", include("frontend.admin_urls")),
    path("sign-in", accounts.SignIn.as_view(), name="sign-in"),
    path("sign-out", login_not_required(LogoutView.as_view()), name="sign-out"),
    path("invitations/<slug:secret>", invitations.invitation, name="invitation"),
    path("account", accounts.account, name="account"),
    path("account/tokens/<int:token_id>/revoke", accounts.revoke_token, name="revoke-token"),
    path("people", accounts.people, name="people"),
    path("people/<int:user_id>", accounts.person, name="person"),
    path("audit", audit.of_site, name="site-audit"),
    path("language", login_not_required(set_language), name="language"),
    path(
        "catalog.js",
        login_not_required(JavaScriptCatalog.as_view(packages=["frontend"])),
        name="catalog",
    ),
]
