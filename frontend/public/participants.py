"""Signing up as a participant, submitting predictions, and the admin's switch for sign-up."""

from django import forms
from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from evaluation import uploads
from evaluation.models import Participant
from evaluation.public import participants, submissions
from evaluation.public.boards import list_submissions
from evaluation.public.errors import RateLimitError
from exports.models import Publication
from frontend.accounts.forms import SignUpForm
from frontend.common.repeated_posts import acts_once
from frontend.common.views import admin_view, current_user, errors_on_form, post_data
from frontend.public.contents import PublicPage
from twinread.backends import BoxConvention
from twinread.kinds.regions.questions import QuestionsScorer

PARTICIPANTS_SHOWN = 100


class SubmissionForm(forms.Form):
    title = forms.CharField(
        label=_("Title"),
        max_length=uploads.MAX_TITLE,
        help_text=_("The leaderboard shows it, with your account’s name and the date."),
    )
    file = forms.FileField(label=_("Predictions"))
    box_convention = forms.ChoiceField(
        label=_("Boxes in raw replies"),
        choices=[(convention.value, convention.value) for convention in BoxConvention],
        initial=BoxConvention.XY_1000.value,
        required=False,
    )

    def clean_box_convention(self) -> str:
        return self.cleaned_data["box_convention"] or BoxConvention.XY_1000.value


@login_not_required
@never_cache
@sensitive_post_parameters("password")
@require_http_methods(["GET", "POST"])
def sign_up(request: HttpRequest) -> HttpResponse:
    url = request.GET.get("next", "")
    if not (url.startswith("/") and url_has_allowed_host_and_scheme(url, allowed_hosts=None)):
        url = reverse("benchmarks")
    if request.user.is_authenticated:
        return redirect(url)
    if not participants.is_sign_up_open():
        return redirect_to_login(url)
    form, status = SignUpForm(post_data(request), user=None), 200
    if form.is_valid():
        name, password = form.cleaned_data["username"], form.cleaned_data["password"]
        with errors_on_form(form):
            try:
                user = participants.sign_up(name, password, request.META["REMOTE_ADDR"])
            except RateLimitError:
                status = 429
                raise
            login(request, user, "django.contrib.auth.backends.ModelBackend")
            return redirect(url)
    context = {"form": form, "next": url}
    return TemplateResponse(request, "frontend/public/sign_up.html", context, status=status)


@require_http_methods(["GET", "POST"])
@acts_once
def submit(request: HttpRequest, slug: str, version: str) -> HttpResponse:
    publication, user = Publication.objects.get_live(slug, version), current_user(request)
    form, status = SubmissionForm(post_data(request), request.FILES or None), 200
    if form.is_valid():
        with errors_on_form(form):
            try:
                entry = submissions.receive(publication, author=user, **form.cleaned_data)
                submissions.enter(publication, entry)
            except RateLimitError:
                status = 429
                raise
            return redirect(request.path)
    own = list_submissions(publication, user)
    page = PublicPage(publication)
    asks = page.facts["counts"].get("questions", {}).get("released")
    scorers = [s for s in page.kind.scorers if asks or s.name != QuestionsScorer.name]
    context = {
        "public": page,
        "form": form,
        "left": submissions.count_left(publication, user),
        "submissions": own,
        "is_scoring": any(not submission.job.is_finished for submission in own),
        "example": scorers[0].example,
        "site_url": settings.SITE_URL,
    }
    return TemplateResponse(request, "frontend/public/submit.html", context, status=status)


@require_http_methods(["GET", "POST"])
@admin_view
def administer(request: HttpRequest) -> HttpResponse:
    if request.POST.get("sign_up") in ("open", "closed"):
        participants.set_sign_up_open(request.POST["sign_up"] == "open", current_user(request))
        return redirect(request.path)
    newest = Participant.objects.select_related("user").order_by("-pk")
    context = {
        "is_open": participants.is_sign_up_open(),
        "participants": newest[:PARTICIPANTS_SHOWN],
        "total": newest.count(),
    }
    return TemplateResponse(request, "frontend/public/participants.html", context)
