"""The timesheet's URLs."""

from django.urls import path

from frontend.timesheet import views

project_pages = [
    path("timesheet", views.page, name="timesheet"),
    path("timesheet.csv", views.download, name="timesheet-csv"),
]
