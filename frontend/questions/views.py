"""The lead's Questions pages."""

from collections import defaultdict
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.forms.models import model_to_dict
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from annotation import jobs
from annotation.access import Access
from annotation.blindness import end_revisions
from annotation.images.languages import languages_in
from annotation.models import Answer, Job, Project, Role
from frontend.common.views import errors_shown_on, posted, project_view
from frontend.questions.forms import DrafterForm, PromptForm, WordingForm
from questions import drafting, funnel, wordings
from questions.models import Drafter, Question, VisionModel, Wording
from questions.prompts import revise_prompt
from twinread.drafting import default_prompt
from twinread.languages import UNDETERMINED, base_language

PAGE_SIZE = 40
JOBS_SHOWN = 2


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def question_list(request: HttpRequest, access: Access) -> HttpResponse:
    project = _with_questions(access)
    drafter = Drafter.objects.filter(project=project).first() or Drafter()
    form = DrafterForm(posted(request), initial=model_to_dict(drafter))
    if form.is_valid():
        chosen = form.cleaned_data
        if posted(request, "start"):
            job = drafting.start_drafting(
                project, chosen["model"], access.user, model_checks=chosen["model_checks"]
            )
            jobs.send(job)
        else:
            messages.success(request, _("The settings are saved."))
        drafting.configure(project, **chosen)
        return redirect("questions", project.slug)

    counts, state = funnel.count_states(project), request.GET.get("state", "")
    state = state if state in Question.State.values else ""
    questions = funnel.listed(project).select_related("item__image", "item__project", "wording")
    questions = questions.filter(state=state) if state else questions
    recent = list(drafting.drafting_jobs(project)[:JOBS_SHOWN])
    stopped = bool(recent) and recent[0].state in (Job.State.FAILED, Job.State.CANCELLED)
    pages = Paginator(questions.order_by("item", "number"), PAGE_SIZE)
    pages.count = counts[state] if state else counts.total()
    context = {
        "form": form,
        "has_models": VisionModel.objects.exists(),
        "jobs": recent,
        "held_back": drafter.automatic and stopped,
        "counts": counts,
        "total": counts.total(),
        "states": [(one.value, one.label, counts[one]) for one in Question.State if counts[one]],
        "state": state,
        "page": pages.get_page(request.GET.get("page")),
    }
    return _showing_gold(request, access, "list", context)


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def question(request: HttpRequest, access: Access, question_id: int) -> HttpResponse:
    project = _with_questions(access)
    found = get_object_or_404(project.questions, pk=question_id)
    if posted(request, "withdraw"):
        wordings.withdraw(found, by=access.user)
        return redirect("question", project.slug, found.pk)
    form = WordingForm(posted(request), initial={"text": found.wording})
    warned = False
    if form.is_valid():
        with errors_shown_on(form):
            try:
                text, insist = form.cleaned_data["text"], "insist" in request.POST
                unworded = found.wording is None
                wordings.write(found, text, access.user, insist=insist)
            except wordings.WarningsError:
                warned = True
                raise
            messages.success(request, _("The question about “%s” is saved.") % found.answer)
            following = _next_undrafted(found) if unworded else None
            return redirect("question", project.slug, (following or found).pk)
    context = {
        "question": found,
        "others": found.item.questions.exclude(pk=found.pk).exclude(state=Question.State.STALE),
        "form": form,
        "warned": warned,
        "history": _history(found),
        "drafts": found.drafts.select_related("prompt").order_by("-pk"),
    }
    return _showing_gold(request, access, "question", context)


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def prompts(request: HttpRequest, access: Access) -> HttpResponse:
    project = _with_questions(access)
    tags = languages_in(project)
    languages = sorted(set(map(base_language, tags))) or [UNDETERMINED]
    language = request.GET.get("language", languages[0])
    if language not in languages:
        raise Http404
    versions = list(project.prompts.filter(language=language).select_related("author"))
    latest = versions[0].text if versions else default_prompt(language)
    form = PromptForm(posted(request), initial={"text": latest})
    if form.is_valid():
        with errors_shown_on(form):
            prompt = revise_prompt(project, language, form.cleaned_data["text"], access.user)
            messages.success(request, _("New drafts use version %s.") % prompt.version)
            return redirect(request.get_full_path())
    context = {"form": form, "versions": versions, "languages": languages, "chosen": language}
    return TemplateResponse(request, "frontend/questions/prompts.html", context)


def _with_questions(access: Access) -> Project:
    if not access.project.kind.has_questions:
        raise Http404
    return access.project


def _showing_gold(
    request: HttpRequest, access: Access, name: str, context: dict[str, Any]
) -> TemplateResponse:
    response = TemplateResponse(request, f"frontend/questions/{name}.html", context)
    response.add_post_render_callback(lambda _: end_revisions(access))
    return response


def _next_undrafted(after: Question) -> Question | None:
    undrafted = funnel.listed(after.project).filter(state=Question.State.UNDRAFTED)
    return undrafted.filter(item__gte=after.item_id).order_by("item", "number").first()


def _history(question: Question) -> list[dict[str, Any]]:
    """Its wordings, newest first. Reviews show once one is decided, since a lead may review too."""
    reviews = defaultdict(list)
    for answer in (
        Answer.objects.filter(assignment__subject__wording__question=question)
        .exclude(assignment__subject__wording__outcome=Wording.Outcome.OPEN)
        .select_related("assignment__holder")
        .order_by("pk")
    ):
        reviews[answer.assignment.subject_id].append(answer)
    found = question.wordings.select_related("author", "draft").order_by("-pk")
    return [{"wording": wording, "reviews": reviews[wording.pk]} for wording in found]
