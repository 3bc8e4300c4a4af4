"""Every page's URL. Each feature lists its own."""

from django.contrib.auth.decorators import login_not_required
from django.urls import include, path
from django.views.i18n import JavaScriptCatalog, set_language

from frontend.accounts import urls as accounts
from frontend.administration import urls as administration
from frontend.common import job_status
from frontend.dashboard import urls as dashboard
from frontend.home import urls as home
from frontend.images import urls as images
from frontend.leaderboard import urls as leaderboard
from frontend.public import urls as public
from frontend.questions import urls as questions
from frontend.releases import urls as releases
from frontend.runs import urls as runs
from frontend.setup import urls as setup
from frontend.study import urls as study
from frontend.suggestions import urls as suggestions
from frontend.timesheet import urls as timesheet
from frontend.workspace import urls as workspace

project_pages = [
    *workspace.project_pages,
    *dashboard.project_pages,
    *images.project_pages,
    *study.project_pages,
    *questions.project_pages,
    *releases.project_pages,
    *runs.project_pages,
    *leaderboard.project_pages,
    *setup.project_pages,
    *suggestions.project_pages,
    *timesheet.project_pages,
    *administration.project_pages,
    path("jobs/<int:job_id>", job_status.job_row, name="job"),
]

urlpatterns = [
    *home.site_pages,
    *accounts.site_pages,
    *administration.site_pages,
    *public.site_pages,
    path("projects/<slug:slug>/", include(project_pages)),
    path("language", login_not_required(set_language), name="language"),
    path(
        "catalog.js",
        login_not_required(JavaScriptCatalog.as_view(packages=["frontend"])),
        name="catalog",
    ),
]
