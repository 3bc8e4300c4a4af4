"""The URLs of the dashboard pages."""

from django.urls import path

from frontend.dashboard import views

project_pages = [
    path("dashboard", views.dashboard, name="dashboard"),
    path("dashboard/<slug:name>", views.table, name="dashboard-table"),
    path("dashboard/<slug:name>.csv", views.table_file, name="dashboard-csv"),
    path("dashboard/<slug:name>.svg", views.chart_file, name="dashboard-svg"),
]
