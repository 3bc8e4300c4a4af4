"""Releases with simulated runs."""

import json

from annotation import jobs
from evaluation.models import Prediction, Run
from evaluation.scores import finish
from evaluation.uploads import add_run
from exports.releases import start_release
from questions.wordings import write
from tests.support.factories import (
    add_images,
    answer,
    answer_twice,
    make_project,
    member,
    pairs,
    region,
)
from twinread import scoring

TYPOS = {"en": ("teh", "the"), "zh": ("处", "醋")}


def freeze(project, version="1"):
    jobs.run(start_release(project, version).job_id)
    return project.releases.get(version=version)


def typos(english=10, chinese=2, slug="signs"):
    """Freeze a release with one typo in each image."""
    project = make_project(slug=slug)
    for language, count in ("en", english), ("zh", chinese):
        for _ in add_images(project, count, language):
            answer_twice(project, pairs(TYPOS[language]))
    return freeze(project)


def items_of(release):
    return list(release.project.items.order_by("pk"))


def correcting(release, title, right, strategy="direct", wrong="[]"):
    """Add a finished run that is right on the images at the indexes in `right`."""
    predictions = [
        scoring.Prediction(
            item.key, reply=json.dumps([TYPOS[item.language]]) if n in right else wrong
        )
        for n, item in enumerate(items_of(release))
    ]
    return add_run(release, predictions, None, title=title, strategy=strategy)


def baseline(release, indexes):
    """Add a human baseline that is right on all of its sample."""
    items = [items_of(release)[index] for index in indexes]
    run = release.runs.create(
        title="People", source=Run.Source.PEOPLE, case_ids=[item.key for item in items]
    )
    for item in items:
        Prediction.objects.create(run=run, case_id=item.key, answer=pairs(TYPOS[item.language]))
    finish(run)
    return run


def signs():
    """Freeze one region with one question, and add a run of each task that misreads it."""
    project = make_project("regions", 1, taxonomy="advspot")
    item = answer_twice(project, {"regions": [region(labels=["mirrored"])]})
    write(item.questions.get(), "What does the door say?", member(project, "lead", "lead").user)
    answer(member(project, "reviewer", "reviewer"), {"verdict": "accept"}, "review")
    release, misread = freeze(project), '{"text": "NEPO", "bbox": [500, 500, 1200, 900]}'
    runs = [
        add_run(release, [scoring.Prediction(id_, reply=misread)], None, title=title)
        for title, id_ in (("asked", f"{item.key}-1"), ("spotter", item.key))
    ]
    return release, *runs
