"""The URLs of the study pages."""

from django.urls import path

from frontend.study import removing, rounds, views

project_pages = [
    path("study", views.funnel, name="study"),
    path("study/rounds", rounds.page, name="study-rounds"),
    path("study/rounds/<int:number>/stop", rounds.stop, name="stop-round"),
    path("study/rounds/pilots/<int:number>", rounds.pilot_detail, name="study-pilot"),
    path("study/rounds/pilots/<int:number>/<slug:key>", rounds.pilot_image, name="pilot-image"),
    path("study/rounds/remove-pilot/<int:number>", removing.remove_pilot, name="remove-pilot"),
    path("study/quality/remove/<slug:use>", removing.remove_practice, name="remove-practice"),
    path("study/balance", views.balance, name="study-balance"),
    path("study/balance/batches/<int:batch_id>", views.set_priority, name="set-turn"),
    path("study/quality", views.quality, name="study-quality"),
    path("study/quality/admit/<int:user_id>", views.admit, name="admit"),
    path("study/quality/retire/<slug:key>", views.retire, name="retire-practice"),
    path("study/quality/correct/<slug:key>", views.correct, name="correct-practice"),
    path("study/rights", views.rights, name="study-rights"),
]
