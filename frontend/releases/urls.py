"""The URLs of the releases pages."""

from django.urls import path

from frontend.releases import publishing, views

project_pages = [
    path("releases", views.releases, name="releases"),
    path("releases/splits", publishing.splits, name="splits"),
    path("releases/datasheet", publishing.datasheet, name="datasheet"),
    path("releases/<str:version>/publish", publishing.publish, name="publish"),
    path("releases/<str:version>/preview", publishing.preview, name="preview-publication"),
    path(
        "releases/<str:version>/preview/download",
        publishing.preview_download,
        name="preview-download",
    ),
]
