"""Releases, models and runs, made through the functions that the product calls."""

import json

from annotation import jobs
from annotation.models import Item
from evaluation.runs import start_run
from exports.releases import start_release
from inference.models import VisionModel
from questions.registry import save_model
from tests.support.factories import add_images, answer_twice, pairs
from twinread.backends import ModelSettings

TYPO = pairs(("teh", "the"))
RIGHT, CLEAN = '<answer>[["teh", "the"]]</answer>', "<answer>[]</answer>"


def add_gold(project, how_many, body=TYPO, language="en"):
    add_images(project, how_many, language)
    return [answer_twice(project, body) for _ in range(how_many)]


def freeze(project, version="1.0"):
    jobs.run(start_release(project, version).job_id)
    return project.releases.get(version=version)


def keys(project):
    return list(Item.objects.filter(project=project).order_by("pk").values_list("key", flat=True))


def register(endpoint, name="vlm", **settings):
    """Add a model, or change the one of that name."""
    model = VisionModel.objects.filter(name=name).first() or VisionModel(name=name)
    usual = {"model": f"org/{name}", "url": endpoint.url, "retries": 0, "concurrency": 2}
    return save_model(model, ModelSettings(**usual | settings))


def run_to_its_end(release, model, watcher=None, **options):
    run = start_run(release, model, **options)
    jobs.run(run.job_id, watcher)
    run.refresh_from_db()
    return run


def json_lines(*lines):
    return "".join(json.dumps(line) + "\n" for line in lines).encode()
