"""Make a repeated POST of the same rendered form act once.

Django masks the CSRF token differently on each page that it renders. So a double click, a reload
and Back-and-submit all send the same token and values, while a newly loaded page sends a new token.
"""

import hashlib
import json
import time
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from frontend.models import FormPost

View = Callable[..., HttpResponseBase]

RETENTION = timedelta(days=30)
MAX_WAIT = timedelta(seconds=30)
POLL_SECONDS = 0.1
_ACTED = "twinread.acted"
_PAGE_STATE = ("seen", "shown")
"""Hidden fields that change when Back loads a page again. site.js then restores its token."""


def acts_once(view: View) -> View:
    """Run the view for the first of several identical posts, and redirect the others.

    A post has acted if the view redirects. Any other response, such as a form with errors, lets
    the same post run again. A view for which that is wrong calls `set_acted`.
    """

    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if len(request.POST.get("csrfmiddlewaretoken", "")) != CSRF_TOKEN_LENGTH:
            return view(request, *args, **kwargs)  # This is not a rendered form.
        post, is_first = _claim(_digest(request))
        if not is_first:
            return _redirect_repeat(request, post)
        try:
            response = view(request, *args, **kwargs)
        except Exception:
            post.delete()
            raise
        if request.META.get(_ACTED, response.has_header("Location")):
            post.location = response.get("Location") or request.get_full_path()
            post.save(update_fields=["location"])
        else:
            post.delete()
        FormPost.objects.filter(created_at__lt=timezone.now() - RETENTION).delete()
        return response

    guarded.acts_once = True  # type: ignore[attr-defined]
    return guarded


def set_acted(request: HttpRequest, acted: bool = True) -> None:
    """Record whether this post changed anything, where the kind of response does not show it."""
    request.META[_ACTED] = acted


def _digest(request: HttpRequest) -> str:
    """Return a keyed hash of the user, the address, the values and the files' contents."""
    files = []
    for field, uploads in request.FILES.lists():
        for upload in uploads:
            content = hashlib.sha256()
            for chunk in upload.chunks():
                content.update(chunk)
            upload.seek(0)
            files.append((field, upload.name, content.hexdigest()))
    values = [pair for pair in request.POST.lists() if pair[0].split("-")[-1] not in _PAGE_STATE]
    sent = [request.user.pk, request.get_full_path(), sorted(values), files]
    return salted_hmac(__name__, json.dumps(sent), algorithm="sha256").hexdigest()


def _claim(digest: str) -> tuple[FormPost, bool]:
    """Return the post's row and whether this request made it. Waits for a running first post.

    The unique digest decides a race. The view runs outside any transaction of this function, since
    an upload would otherwise hold SQLite's write lock.
    """
    while True:
        post, is_first = FormPost.objects.get_or_create(digest=digest)
        if is_first or post.location or timezone.now() > post.created_at + MAX_WAIT:
            return post, is_first
        time.sleep(POLL_SECONDS)


def _redirect_repeat(request: HttpRequest, post: FormPost) -> HttpResponseRedirect:
    if post.location:
        messages.info(request, _("You have already sent this form, so nothing was done again."))
        return HttpResponseRedirect(post.location)
    messages.warning(
        request,
        _("You have already sent this form, and it has not finished. Check the result first."),
    )
    return HttpResponseRedirect(reverse("home"))
