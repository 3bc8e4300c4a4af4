"""The lead's Questions pages."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.forms.models import model_to_dict
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST

from annotation import jobs
from annotation.access import Access
from annotation.blindness import (
    blind_task_filter,
    end_revisions,
    open_answers,
    record_found,
    would_lose_work,
)
from annotation.images.languages import languages_in
from annotation.models import Job, Project, Role
from frontend.common.display import ProjectDisplay
from frontend.common.views import errors_on_form, post_data, project_view
from frontend.questions.forms import DrafterForm, PromptForm, WordingForm
from questions import choosing, drafting, funnel, wordings
from questions.models import Drafter, Question
from questions.prompts import revise_prompt
from twinread.drafting import default_prompt
from twinread.languages import UNDETERMINED, base_language

PAGE_SIZE = 40
JOBS_SHOWN = 2


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def question_list(request: HttpRequest, access: Access) -> HttpResponse:
    project = _get_project_or_404(access)
    drafter = Drafter.objects.filter(project=project).first() or Drafter()
    form = DrafterForm(post_data(request), model_to_dict(drafter), ProjectDisplay(project).labels)
    if form.is_valid():
        values = form.cleaned_data
        with transaction.atomic():  # The job must not start before its rule is saved.
            if post_data(request, "start"):
                job = drafting.start_drafting(
                    project, values["model"], access.user, model_checks=values["model_checks"]
                )
                jobs.send(job)
            else:
                messages.success(request, _("The settings are saved."))
            drafting.configure(project, **values)
        return redirect("questions", project.slug)

    counts, state = funnel.count_states(project), request.GET.get("state", "")
    state = state if state in Question.State.values else ""
    questions = funnel.listed(project).select_related("item__image", "item__project", "wording")
    questions = questions.filter(state=state) if state else questions
    recent = list(drafting.drafting_jobs(project)[:JOBS_SHOWN])
    stopped = bool(recent) and recent[0].state in (Job.State.FAILED, Job.State.CANCELLED)
    count = counts[state] if state else counts.total()
    hidden = questions.filter(blind_task_filter(access, "item")).count()
    shown = questions.filter(~blind_task_filter(access, "item"))
    pages = Paginator(shown.order_by("item", "number"), PAGE_SIZE)
    pages.count = max(count - hidden, 0)
    page = pages.get_page(request.GET.get("page"))
    record_found(access, sorted({question.item_id for question in page}))
    wanted = project.questions.filter(
        choosing.wanted_filter(drafter), state=Question.State.UNDRAFTED, item__excluded=False
    )
    context = {
        "to_draft": wanted.count(),
        "wanted": set(wanted.filter(pk__in=[q.pk for q in page]).values_list("pk", flat=True)),
        "form": form,
        "has_models": form.models.exists(),
        "jobs": recent,
        "is_stopped": drafter.automatic and stopped,
        "counts": counts,
        "total": counts.total(),
        "states": [(s.value, s.label, counts[s]) for s in Question.State if counts[s]],
        "state": state,
        "page": page,
        "has_hidden": bool(hidden),
    }
    return _render_with_gold(request, access, "list", context)


@require_POST
@project_view(Role.LEAD)
def choose(request: HttpRequest, access: Access) -> HttpResponse:
    """Have the ticked regions drafted, or leave them out."""
    project, ticked = _get_project_or_404(access), request.POST.getlist("ids")
    ids = [int(each) for each in ticked if each.isdecimal() and len(each) < 19]
    count = choosing.choose(
        project, ids, {"draft": True, "omit": False}.get(request.POST.get("choice", ""))
    )
    drafting.draft_new_regions(project)
    messages.success(request, _("Regions changed: %(count)s.") % {"count": count})
    return redirect(reverse("questions", args=[project.slug], query=request.GET))


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def question_detail(request: HttpRequest, access: Access, question_id: int) -> HttpResponse:
    project = _get_project_or_404(access)
    question = get_object_or_404(project.questions, pk=question_id)
    if project.items.filter(blind_task_filter(access), pk=question.item_id).exists():
        if would_lose_work(access, question.item):
            return redirect("image", project.slug, question.item.key)  # That page asks first.
        open_answers(access, question.item)
    record_found(access, [question.item_id])
    if post_data(request, "withdraw"):
        wordings.withdraw(question, by=access.user)
        return redirect("question", project.slug, question.pk)
    form = WordingForm(post_data(request), initial={"text": question.wording})
    warned = False
    if form.is_valid():
        with errors_on_form(form):
            try:
                text, insist = form.cleaned_data["text"], "insist" in request.POST
                is_first_wording = question.wording is None
                wordings.write(question, text, access.user, insist=insist)
            except wordings.WarningsError:
                warned = True
                raise
            messages.success(request, _("The question about “%s” is saved.") % question.answer)
            next_question = _next_undrafted(question) if is_first_wording else None
            return redirect("question", project.slug, (next_question or question).pk)
    context = {
        "question": question,
        "others": question.item.questions.exclude(pk=question.pk).exclude(
            state=Question.State.STALE
        ),
        "form": form,
        "warned": warned,
        "history": wordings.list_with_reviews(question),
        "drafts": question.drafts.select_related("prompt").order_by("-pk"),
    }
    return _render_with_gold(request, access, "question", context)


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def prompts(request: HttpRequest, access: Access) -> HttpResponse:
    project = _get_project_or_404(access)
    tags = languages_in(project)
    languages = sorted(set(map(base_language, tags))) or [UNDETERMINED]
    language = request.GET.get("language", languages[0])
    if language not in languages:
        raise Http404
    versions = list(project.prompts.filter(language=language).select_related("author"))
    latest = versions[0].text if versions else default_prompt(language)
    form = PromptForm(post_data(request), initial={"text": latest})
    if form.is_valid():
        with errors_on_form(form):
            prompt = revise_prompt(project, language, form.cleaned_data["text"], access.user)
            messages.success(request, _("New drafts use version %s.") % prompt.version)
            return redirect(request.get_full_path())
    context = {"form": form, "versions": versions, "languages": languages, "chosen": language}
    return TemplateResponse(request, "frontend/questions/prompts.html", context)


def _get_project_or_404(access: Access) -> Project:
    """Return the project, unless its kind has no questions."""
    if not access.project.kind.has_questions:
        raise Http404
    return access.project


def _render_with_gold(
    request: HttpRequest, access: Access, name: str, context: dict[str, Any]
) -> TemplateResponse:
    """Render a page that shows gold, and record that the lead has seen it."""
    response = TemplateResponse(request, f"frontend/questions/{name}.html", context)
    response.add_post_render_callback(lambda _: end_revisions(access))
    return response


def _next_undrafted(after: Question) -> Question | None:
    undrafted = funnel.listed(after.project).filter(state=Question.State.UNDRAFTED)
    return undrafted.filter(item__gte=after.item_id).order_by("item", "number").first()
