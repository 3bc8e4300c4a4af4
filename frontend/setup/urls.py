"""The URLs of the setup pages."""

from django.urls import path

from frontend.setup import candidates, closing, guidelines, imports, members, tolerances, views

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
    path("setup/guidelines", guidelines.edit, name="setup-guidelines"),
    path("setup/settings", views.project_settings, name="setup-settings"),
    path("setup/tolerances", tolerances.choose, name="setup-tolerances"),
    path("setup/tolerances/<int:job_id>", tolerances.preview, name="tolerances-preview"),
    path("setup/archive", closing.archive, name="archive-project"),
    path("setup/delete", closing.delete, name="delete-project"),
    path("guidelines", guidelines.read, name="guidelines"),
    path("guidelines/pictures/<slug:sha256>", guidelines.picture, name="guideline-picture"),
    path("collect", candidates.collect, name="collect"),
]
