"""Template tags for navigation, jobs and messages."""

from django import template
from django.template.context import RequestContext
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from annotation import jobs
from annotation.messages import translated
from annotation.models import Job

register = template.Library()

register.filter("translated", translated)
register.filter("report", jobs.report_of)


@register.filter
def job_title(job: Job) -> str:
    return str(jobs.JOB_TYPES[job.type].title)


@register.simple_tag(takes_context=True)
def tab(context: RequestContext, name: str, title: str) -> SafeString:
    """Render a link to a project page, marked as current on that page and those under it."""
    url = reverse(name, args=[context["project"].slug])
    current = "page" if context["request"].path.startswith(url) else "false"
    return format_html('<a href="{}" aria-current="{}">{}</a>', url, current, title)
