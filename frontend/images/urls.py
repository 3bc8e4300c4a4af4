"""The URLs of the images pages."""

from django.urls import path

from frontend.images import bulk_actions, correcting, erasing, views

project_pages = [
    path("images", views.grid, name="images"),
    path("images/selected", bulk_actions.actions, name="selected-images"),
    path("images/<slug:key>", views.image, name="image"),
    path("images/<slug:key>/next", views.neighbour, {"forward": True}, name="next-image"),
    path("images/<slug:key>/previous", views.neighbour, {"forward": False}, name="previous-image"),
    path("images/<slug:key>/correct", correcting.correct, name="correct-gold"),
    path("images/<slug:key>/open", views.open_image, name="open-image"),
    path("images/<slug:key>/exclude", views.exclude, name="exclude-image"),
    path("images/<slug:key>/return", views.restore, name="return-image"),
    path("images/<slug:key>/relabel", views.relabel, name="relabel-gold"),
    path("images/<slug:key>/black-out", erasing.black_out, name="black-out"),
    path("images/<slug:key>/erase", erasing.erase, name="erase-image"),
]
