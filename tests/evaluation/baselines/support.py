"""Releases and runs, made through the functions that the product calls."""

import json

from django.core.files.storage import default_storage

from annotation import jobs
from annotation.queue.answering import submit
from evaluation.uploads import add_run
from exports.releases import start_release
from questions.wordings import write
from tests.questions.support import ACCEPT, review
from tests.support.factories import add_images, answer_twice, member, take
from twinread.scoring import Prediction


def with_gold(project, *bodies, language="en"):
    """Add an image for each answer, on which a1 and a2 agree."""
    add_images(project, len(bodies), language)
    return [answer_twice(project, body) for body in bodies]


def accept_questions(project):
    author, reviewer = member(project, "lead", "lead"), member(project, "r1", "reviewer")
    for question in project.questions.filter(wording=None).order_by("pk"):
        write(question, f"What is in row {question.number}?", author.user, insist=True)
        review(reviewer, ACCEPT)


def freeze(project, version="1.0.0"):
    release = start_release(project, version)
    jobs.run(release.job.pk)
    release.refresh_from_db()
    return release


def released(release):
    with default_storage.open(f"{release.folder}/benchmark.json") as file:
        return {item["id"]: item for item in json.load(file)["items"]}


def model_run(release, title, answers, strategy=""):
    """Add a finished run. `answers` maps items or questions to parsed answers or raw replies."""
    predictions = [
        Prediction(case.key, reply=given) if isinstance(given, str) else Prediction(case.key, given)
        for case, given in answers.items()
    ]
    return add_run(release, predictions, None, title=title, strategy=strategy)


def work_through(access, stage, reply):
    """Answer all that is on offer with `reply(item)`. Return the assignments by item, in order."""
    done = {}
    while assignment := take(access, stage):
        submit(assignment, reply(assignment.item))
        done[assignment.item] = assignment
    return done
