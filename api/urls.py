from django.urls import include, path

from api import guidelines, items, queue, schema

urlpatterns = [
    path("projects/<slug:slug>/next", queue.Next.as_view()),
    path("projects/<slug:slug>/recent", queue.Recent.as_view()),
    path("projects/<slug:slug>/guidelines", guidelines.Guidelines.as_view()),
    path("projects/<slug:slug>/items", items.Items.as_view()),
    path(
        "projects/<slug:slug>/items/<slug:key>/image",
        items.ItemImage.as_view(),
        name="api-item-image",
    ),
    path(
        "projects/<slug:slug>/items/<slug:key>/thumbnail",
        items.ItemThumbnail.as_view(),
        name="api-item-thumbnail",
    ),
    path(
        "projects/<slug:slug>/items/<slug:key>/lookalike",
        items.LookalikeThumbnail.as_view(),
        name="api-item-lookalike",
    ),
    path("assignments/<int:assignment_id>/draft", queue.Draft.as_view()),
    path("assignments/<int:assignment_id>/renew", queue.Renew.as_view()),
    path("assignments/<int:assignment_id>/submit", queue.Submit.as_view()),
    path("assignments/<int:assignment_id>/skip", queue.Skip.as_view()),
    path("assignments/<int:assignment_id>/unskip", queue.Unskip.as_view()),
    path("assignments/<int:assignment_id>/flag", queue.RaiseFlag.as_view()),
    path("", include("api.agreement")),
    path("", include("api.benchmarks")),
    path("", include("api.drafting")),
    path("", include("api.suggestions")),
    path("", include("api.imports")),
    path("", include("api.item_history")),
    path("", include("api.jobs")),
    path("", include("api.leaderboard")),
    path("", include("api.members")),
    path("", include("api.projects")),
    path("", include("api.publishing")),
    path("", include("api.releases")),
    path("", include("api.runs")),
    path("", include("api.timesheet")),
    path("schema", schema.Schema.as_view()),
]
