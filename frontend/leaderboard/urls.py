"""The URLs of the leaderboard pages."""

from django.urls import path

from frontend.leaderboard import baselines, suspects, views

project_pages = [
    path("leaderboard", views.leaderboard, name="leaderboard"),
    path("leaderboard/mistakes/<int:run_id>", views.mistakes, name="run-errors"),
    path(
        "leaderboard/<version:version>/<slug:scorer>/<slug:name>.<slug:extension>",
        views.table_file,
        name="leaderboard-file",
    ),
    path("leaderboard/<version:version>/baselines", baselines.page, name="baselines"),
    path(
        "leaderboard/<version:version>/baselines/<int:run_id>/close",
        baselines.close,
        name="close-baseline",
    ),
    path("leaderboard/<version:version>/suspects", suspects.page, name="suspects"),
    path("releases/<version:version>/images/<slug:key>", views.release_image, name="release-image"),
]
