"""No route reveals another annotator's answer, nor whether it agreed."""

import re

from django.db import connection

from annotation.models import Assignment
from annotation.queue.answering import submit
from annotation.queue.leases import renew
from tests.support.factories import member, take
from tests.support.routes import METHODS, RULES, undone

SECRET = "only-the-other-wrote-this"
CHANGING = re.compile(rb'\d{4}-\d\d-\d\dT[\d:.]+|csrfmiddlewaretoken" value="\w+')
ASSIGNMENT_ID = re.compile(rb'(?<="assignment":\{"id":)\d+')


def without_changing_parts(body):
    if connection.vendor == "postgresql":  # Its sequences are not rolled back between two tries.
        body = ASSIGNMENT_ID.sub(b"", body)
    return CHANGING.sub(b"", body)


def other_answers(site, text):
    """On the image that the annotator holds."""
    assignment = take(member(site.project, f"{SECRET}-name"))
    assert assignment.item == site.assignment.item
    renew(assignment, site.body(text))
    submit(assignment, site.body(text), note=text)


def seen_by(tour, name, site, methods=METHODS):
    return {
        (method, route): (reply.status_code, without_changing_parts(reply.body))
        for route, rule in RULES.items()
        for method in methods
        if getattr(rule, method)
        for reply in [tour.visit(name, route, method, key=site.assignment.item.key)]
    }


def showing(text, replies):
    return [route for (_, route), (_, body) in replies.items() if text.encode() in body]


def test_no_role_but_lead_shows_an_annotator_the_other_answer_or_its_author(site, tour):
    member(site.project, "annotator", "adjudicator", "reviewer", "researcher")
    other_answers(site, SECRET)

    assert showing(SECRET, seen_by(tour, "annotator", site)) == []


def test_a_lead_who_could_still_annotate_an_image_reads_its_answer_nowhere(site, tour):
    member(site.project, "lead", "annotator")
    other_answers(site, f"{SECRET}-text")
    page = "/projects/{slug}/images/{key}"

    assert showing(f"{SECRET}-text", seen_by(tour, "lead", site, ["get"])) == []
    assert f"{SECRET}-text" in tour.visit("admin", page, key=site.assignment.item.key).text


def test_every_reply_to_an_annotator_is_the_same_whether_or_not_the_other_agreed(site, tour):
    def after(text):
        with undone():
            other_answers(site, text)
            submit(Assignment.objects.get(pk=site.assignment.pk), site.body("mine"))
            state = site.project.items.get(pk=site.assignment.item.pk).state
            return state, seen_by(tour, "annotator", site)

    (agreed, one), (disputed, other) = after("mine"), after(SECRET)

    assert (agreed, disputed) == ("gold", "disputed")
    assert [request for request in one if one[request] != other[request]] == []
