"""The page that stands in for another while a job computes what that one shows."""

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django_htmx.http import HttpResponseClientRefresh

from annotation.models import Job


def wait_for(request: HttpRequest, job: Job | None) -> HttpResponse | None:
    """Return a page that polls this address while there is a job, or else None.

    The poll that finds no job makes the browser load the real page.
    """
    if job:
        return TemplateResponse(request, "frontend/preparing.html", {"job": job})
    return HttpResponseClientRefresh() if request.headers.get("HX-Trigger") == "preparing" else None
