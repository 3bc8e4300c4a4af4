"""The URLs of the public pages."""

from django.urls import path

import api.releases  # noqa: F401 (registers the converter for versions)
from frontend.public import participants, views

_BENCHMARK = "benchmarks/<slug:slug>/<version:version>"

site_pages = [
    path("benchmarks", views.index, name="benchmarks"),
    path("benchmarks/<slug:slug>", views.latest, name="latest-benchmark"),
    path(_BENCHMARK, views.benchmark, name="benchmark"),
    path(f"{_BENCHMARK}/croissant.json", views.croissant, name="benchmark-croissant"),
    path(f"{_BENCHMARK}/examples/<slug:key>", views.example, name="benchmark-example"),
    path(
        f"{_BENCHMARK}/leaderboard/<slug:scorer>.<slug:extension>",
        views.board_file,
        name="benchmark-board-file",
    ),
    path(f"{_BENCHMARK}/submit", participants.submit, name="benchmark-submit"),
    path("sign-up", participants.sign_up, name="sign-up"),
    path("participants", participants.administer, name="participants"),
]
