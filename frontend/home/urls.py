"""The URLs of the home pages."""

from django.urls import path

from frontend.home import views

site_pages = [
    path("", views.home, name="home"),
    path("new-project", views.new_project, name="new-project"),
    path("projects/<slug:slug>", views.project, name="project"),
]
