"""The URLs of the runs pages."""

from django.urls import path

from frontend.runs import views

project_pages = [
    path("runs", views.run_list, name="runs"),
    path("runs/<int:run_id>", views.run_detail, name="run"),
    path("runs/<int:run_id>/status", views.run_status, name="run-status"),
]
