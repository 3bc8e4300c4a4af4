"""Time a run against an endpoint with a fixed latency, and compare it with concurrency ÷ latency.

    python -m benchmarks.endpoint_run [--images 480] [--concurrency 16] [--latency 1]

The time covers the whole job: planning, reading images, calls, saving replies and scoring. The
endpoint runs in a separate process. To use PostgreSQL, set `DATABASE_URL` to a scratch database.
The script fails below 90% of the limit.
"""

import argparse
import json
import os
import sys
import time
from io import BytesIO
from multiprocessing import Pipe, Process
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from tests.support.endpoint import ScriptedEndpoint
from twinread.backends import ModelSettings, open_backend
from twinread.images import prepare
from twinread_site.cli.site import finish, open_site

if TYPE_CHECKING:
    from exports.models import Release

TARGET = 0.9


def serve(latency: float, parent: Connection) -> None:
    with ScriptedEndpoint(lambda request: time.sleep(latency) or "[]") as endpoint:
        parent.send(endpoint.url)
        parent.recv()


def photograph(seed: int) -> bytes:
    """Return a 1280 × 720 JPEG, about as many bytes as a street photo."""
    pixels = np.random.default_rng(seed).integers(256, size=(90, 160, 3), dtype=np.uint8)
    Image.fromarray(pixels).resize((1280, 720)).save(file := BytesIO(), "JPEG", quality=60)
    return file.getvalue()


def build(images: int, folder: Path) -> "Release":
    from annotation.images.items import add_items, store_image
    from annotation.models import Item
    from annotation.projects.configuration import create_project
    from exports.releases import start_release
    from imports.answers import import_path

    project = create_project(f"run-{time.time_ns()}", "corrections")
    items = [
        Item(image=store_image(prepare(photograph(n))), name=f"{n}.jpg") for n in range(images)
    ]
    add_items(project, items)
    rows = (
        {"image": item.name, "annotator": annotator, "answer": {"pairs": []}}
        for item in items
        for annotator in "ab"
    )
    (answers := folder / "answers.jsonl").write_text("\n".join(map(json.dumps, rows)))
    finish(import_path(project, answers))
    finish(start_release(project, "1").job)
    return project.releases.get()


def time_run(release: "Release", settings: ModelSettings) -> float:
    from evaluation.runs import start_run
    from questions.models import VisionModel
    from questions.registry import save_model

    model = save_model(VisionModel(name=release.project.slug), settings)
    open_backend(settings).close()  # A worker imports the client once, not for each run.
    began = time.perf_counter()
    finish(start_run(release, model).job)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=480)
    parser.add_argument("--concurrency", type=int, default=16)
    parser.add_argument("--latency", type=float, default=1, help="Seconds.")
    options = parser.parse_args()

    parent, child = Pipe()
    Process(target=serve, args=(options.latency, child), daemon=True).start()
    settings = ModelSettings(model="fixed", url=parent.recv(), concurrency=options.concurrency)
    with TemporaryDirectory() as folder:
        os.environ["TWINREAD_DATA"] = folder
        open_site()
        rate = options.images / time_run(build(options.images, Path(folder)), settings)
    limit = options.concurrency / options.latency
    print(f"{rate:.1f} calls a second, of {limit:.1f} at most: {rate / limit:.1%}")
    sys.exit(rate / limit < TARGET)


if __name__ == "__main__":
    main()
