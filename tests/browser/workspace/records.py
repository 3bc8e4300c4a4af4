"""Helpers that read what the server has stored for the user "me"."""

from annotation.models import Answer, Assignment, Item
from tests.browser.workspace.driving import ready


def answers():
    return list(Answer.objects.filter(assignment__holder__username="me").order_by("pk"))


def bodies():
    return [answer.body for answer in answers()]


def assignments():
    return Assignment.objects.filter(holder__username="me").order_by("pk")


def short_id(name):
    return Item.objects.get(name=name).key[:8]


def shown(page):
    """Wait until an image is on screen, and return its file's name, which the page hides."""
    return Item.objects.get(key__startswith=ready(page)).name
