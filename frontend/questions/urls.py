"""The URLs of the questions pages."""

from django.urls import path

from frontend.questions import views

project_pages = [
    path("questions", views.question_list, name="questions"),
    path("questions/choose", views.choose, name="choose-regions"),
    path("questions/prompts", views.prompts, name="question-prompts"),
    path("questions/<int:question_id>", views.question_detail, name="question"),
]
