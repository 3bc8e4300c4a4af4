"""A small project whose test split has marker words wherever its gold could leak."""

import json

from django.core.files.uploadedfile import SimpleUploadedFile

from annotation import jobs
from annotation.models import Item
from exports.publishing import start_publishing
from exports.releases import start_release
from tests.support.factories import add_images, answer, answer_twice, make_project, member, region

SECRET = "zqsecret"
SECRET_BOX = (137, 41, 311, 173)


def body(kind, text, box=(40, 12, 220, 64)):
    return {
        "regions": {"regions": [region(text, box)]},
        "corrections": {"pairs": [{"wrong": f"{text}x", "correct": text}], "text": f"a {text}x"},
        "labels": {"labels": ["mirrored" if SECRET in text else "tiny"]},
    }[kind]


def split_project(kind="regions", each=2):
    """Return a project with `each` gold images in train and in test. One of test was disputed."""
    project = make_project(kind, taxonomy="advspot" if kind == "labels" else None)
    for split in ("train", "test"):
        for number in range(each):
            text = f"{SECRET}{number}" if split == "test" else f"open{number}"
            gold = body(kind, text, *[SECRET_BOX] * (split == "test"))
            [item] = add_images(project, 1)
            named = "mirrored" if kind == "labels" and split == "test" else text
            Item.objects.filter(pk=item.pk).update(
                split=split,
                licence="CC0-1.0",
                name=f"{text}.png",
                source=f"Photos of {named}",
                url=f"https://example.org/{named}.png",
                metadata={"caption": text},
            )
            if split == "test" and not number:
                answer_twice(project, gold, body(kind, "other" if kind == "labels" else f"{text}y"))
                answer(member(project, "judge", "adjudicator"), gold, "adjudicate")
            else:
                answer_twice(project, gold)
    return project


def freeze(project, version="1.0", **options):
    assert jobs.run(start_release(project, version, **options).job_id).state == "done"
    return project.releases.get(version=version)


def publish(release, hide=("test",), **options):
    publication = start_publishing(release, hide, **options)
    job = jobs.run(publication.job_id)
    assert job.state == "done", jobs.report_of(job)
    publication.refresh_from_db()
    return publication


def predictions(project, right=None, name="predictions.jsonl"):
    """Return a file with the gold of the first `right` test images, and blanks for the others."""
    items = project.items.filter(split="test").order_by("pk")
    lines = [
        {"id": item.key, "answer": {project.kind.field: []}}
        | ({"answer": item.golds.current().get().body} if right is None or n < right else {})
        for n, item in enumerate(items)
    ]
    return SimpleUploadedFile(name, "\n".join(map(json.dumps, lines)).encode())
