"""Giving a project suggestions, through the import that the product uses."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from annotation import jobs
from annotation.queue.suggestions import is_control, suggested_position
from suggestions.from_files import import_paths
from tests.support.factories import add_images


def suggest(project, body, model="reader", items=None):
    """Import the same suggestion for each image, and return the finished job."""
    rows = ({"image": item.name, "answer": body} for item in items or project.items.all())
    with TemporaryDirectory() as folder:
        (path := Path(folder, "suggestions.jsonl")).write_text("\n".join(map(json.dumps, rows)))
        return jobs.run(import_paths(project, [path], model).pk)


def add_suggested_images(project, how_many=1, position=0):
    """Add images whose suggestion goes to the seat at `position`, or controls if that is None."""
    kept = []
    while len(kept) < how_many:
        [item] = add_images(project, 1)
        if position == (None if is_control(item.key) else suggested_position(item.key)):
            kept.append(item)
        else:
            item.delete()
    return kept
