"""The URLs of the releases pages."""

from django.urls import path

from frontend.releases import views

project_pages = [
    path("releases", views.releases, name="releases"),
]
