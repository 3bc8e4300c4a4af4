"""The URLs of the setup pages."""

from django.urls import path

from frontend.setup import candidates, imports, members, views

project_pages = [
    path("setup", views.images, name="setup"),
    path("setup/answers", imports.upload, name="setup-answers"),
    path("setup/answers/<int:job_id>", imports.preview, name="preview-answers"),
    path("setup/members", members.member_list, name="setup-members"),
    path("setup/members/recruit", members.recruit, name="recruit"),
    path("setup/members/<int:member_id>", members.member, name="setup-member"),
    path(
        "setup/invitations/<int:invitation_id>/revoke",
        members.revoke_invitation,
        name="revoke-invitation",
    ),
    path("setup/taxonomy", views.taxonomy, name="setup-taxonomy"),
    path("setup/guidelines", views.guidelines, name="setup-guidelines"),
    path("setup/settings", views.project_settings, name="setup-settings"),
    path("collect", candidates.collect, name="collect"),
]
