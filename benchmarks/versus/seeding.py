"""Fill Twinread's database for the benchmark. Import this after Django has started."""

import json
import random
from datetime import timedelta
from functools import partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.test import Client

from accounts.tokens import issue_token
from accounts.users import ensure_user
from annotation.images.items import add_items
from annotation.models import Answer, Image, Item, Project
from annotation.projects.configuration import create_project
from annotation.projects.members import add_member
from benchmarks.versus.answers import HEIGHT, MISTAKE_RATE, WIDTH, annotator, five_boxes
from benchmarks.versus.copy_rows import in_bulk, multiply, take_sample
from benchmarks.versus.twinread_server import SLUG, Seed
from imports.answers import import_path
from twinread.taxonomy import preset
from twinread_site.cli.site import finish

SAMPLE = 250
SPAN = timedelta(days=90)


def fill(seed: Seed) -> None:
    taxonomy = preset("advspot") if seed.labelled else None
    project = create_project(SLUG, "regions", taxonomy=taxonomy)
    add_member(project, ensure_user("lead"), ["lead", "adjudicator"])
    for person in range(seed.people):
        add_member(project, ensure_user(annotator(person)), ["annotator"])
    parts = {2: seed.finished, 1: seed.ahead, 0: seed.images - seed.finished - seed.ahead}
    samples = []
    for answers, images in parts.items():
        if images:
            size = next(size for size in range(SAMPLE, 0, -1) if images % size == 0)
            write = partial(_write, project, size, answers, MISTAKE_RATE * seed.disputes)
            samples.append(take_sample(write, copies=images // size - 1))
    Answer.objects.update(imported=False, seconds=30)
    with in_bulk():
        for sample in samples:
            multiply(sample, SPAN)


def sign_in(people: int) -> dict[str, Any]:
    """Return every member's token, and session ids for those who use a browser."""
    tokens, sessions = {}, {}
    for name in ("lead", *map(annotator, range(people))):
        (user := ensure_user(name)).tokens.all().delete()
        tokens[name] = issue_token(user)
    for name in ("lead", *map(annotator, range(3))):
        client = Client()
        client.force_login(ensure_user(name), "django.contrib.auth.backends.ModelBackend")
        sessions[name] = client.cookies["sessionid"].value
    return {"tokens": tokens, "sessions": sessions}


def _write(project: Project, images: int, answers: int, mistake_rate: float) -> None:
    rng, names = random.Random(answers), [f"{answers}-{number}.jpg" for number in range(images)]
    items = []
    for name in names:
        image = Image(sha256(name.encode()).hexdigest(), "jpg", WIDTH, HEIGHT)
        language = rng.choice(["en", "en", "zh"])
        items.append(Item(image=image, name=name, original_sha256=image.pk, language=language))
    add_items(project, items)
    rows = []
    for name in names:
        labels = rng.sample(list(project.taxonomy.labels), 5) if project.taxonomy else []
        for person in [0] if answers == 1 else rng.sample(range(10), answers):
            answer = five_boxes(rng, labels, mistake_rate)
            rows.append({"image": name, "annotator": annotator(person), "answer": answer})
    if rows:
        with TemporaryDirectory() as folder:
            (file := Path(folder, "answers.jsonl")).write_text("\n".join(map(json.dumps, rows)))
            finish(import_path(project, file))
