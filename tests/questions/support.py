"""Gold regions, drafts and reviews, made through the functions that the product calls."""

import hashlib
import re

from django.db import transaction

from adjudication.gold import record_gold
from adjudication.models import Gold
from annotation import jobs
from questions.drafting import start_drafting
from tests.support import endpoint
from tests.support.factories import add_images, answer, answer_twice, region

ACCEPT, REJECT, WRONG_GOLD = ({"verdict": v} for v in ("accept", "reject", "wrong_gold"))


def edit(text="What is written on the door?", **more):
    return {"verdict": "edit", "question": text, **more}


def lines(*texts):
    """Return an answer with one region under another."""
    boxes = ((40, 12 + 60 * place, 220, 64 + 60 * place) for place in range(len(texts)))
    return {"regions": [region(text, box) for text, box in zip(texts, boxes, strict=True)]}


def gold(project, *texts, language="en"):
    """Add an image on which two annotators agree, and return its questions."""
    add_images(project, 1, language)
    return list(answer_twice(project, lines(*texts)).questions.order_by("number"))


@transaction.atomic
def change_gold(item, body):
    old = Gold.objects.current().get(item=item)
    record_gold(item.project, [Gold(item=item, subject=old.subject, body=body)])


def target_of(request):
    return re.search(r'"(.*?)"\n', request.prompt)[1]


def wording_for(text):
    """Return a question that passes the checks, and differs for each answer."""
    return f"What does sign {hashlib.sha256(text.encode()).hexdigest()[:6]} say?"


def good_question(request):
    return endpoint.question(wording_for(target_of(request)))


def draft(project, model, **options):
    return jobs.run(start_drafting(project, model, **options).pk)


def review(access, body, **options):
    return answer(access, body, "review", **options)


def fresh(question):
    question.refresh_from_db()
    return question
