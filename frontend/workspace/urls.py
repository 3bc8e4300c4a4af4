"""The workspace's URLs: one for each stage that a person can open."""

from django.urls import path

from annotation.stages.base import open_stages
from frontend.workspace import views

project_pages = [
    path(stage.name, views.workspace, {"stage_name": stage.name}, name=stage.name)
    for stage in open_stages()
]
