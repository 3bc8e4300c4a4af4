"""The URL of the suggestions page."""

from django.urls import path

from frontend.suggestions import views

project_pages = [path("setup/suggestions", views.suggestions, name="suggestions")]
