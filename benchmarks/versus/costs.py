"""Measure the cost of drafts, images and storage, for sizing a server."""

import json
import random
from functools import partial
from itertools import cycle

from benchmarks.versus.answers import annotator, five_boxes
from benchmarks.versus.bench import Bench
from benchmarks.versus.report import Line, Results, duration, verdict
from benchmarks.versus.timing import Contender, time_call, time_in_rotation
from benchmarks.versus.twinread_server import SLUG, Seed

PICTURE_BYTES = 500_000
DRAFTS = 2
"""For an image that takes 30 seconds, since the workspace sends one every 15 at most."""
TARGET_SECONDS = 0.104 / 3


def costs(bench: Bench, results: Results) -> None:
    images, machine = bench.size(10_000), bench.machine
    with bench.twinread.serving(Seed(images)) as site:
        client = site.browser(annotator(0))
        seat = client.post(f"/api/v1/projects/{SLUG}/next", {"stage": "annotate"})["assignment"]
        _store_picture(bench, site.database, seat["item"]["id"])
        draft = json.dumps({"answer": five_boxes(random.Random(0))}).encode()
        requests = {
            "saving a draft": partial(
                client.send, "PUT", f"/api/v1/assignments/{seat['id']}/draft", draft
            ),
            f"a picture of {PICTURE_BYTES // 1000} kB from a local folder": partial(
                client.get, seat["item"]["image_url"]
            ),
        }
        contenders = {
            work: Contender(partial(time_call, request), site.process, 10)
            for work, request in requests.items()
        }
        steps = cycle([site.workspace_stepper(1), site.workspace_stepper(2)])
        contenders["a submit"] = Contender(lambda: time_call(next(steps)), site.process, 10)
        time_in_rotation(machine, contenders, bench.repeats(20))
    for work, contender in contenders.items():
        results.note(f"{work}: {contender.describe()}")
        results.lines.append(Line(work, duration(contender.median)))
    draft_cpu, picture_cpu, submit_cpu = (
        (c.server_cpu + c.database_cpu) / len(c.times) for c in contenders.values()
    )
    total = DRAFTS * draft_cpu + picture_cpu + submit_cpu
    target = duration(TARGET_SECONDS), verdict(total <= TARGET_SECONDS)
    work = f"CPU for one image, with {DRAFTS} drafts and its picture"
    results.lines.append(Line(work, duration(total), "", "", *target))
    finished = bench.twinread.seeded(Seed(images, finished=images))
    [size] = machine.sql(f"SELECT pg_database_size('{finished}')")
    results.lines.append(
        Line("the database, for each finished image", f"{size / images / 1e3:.1f} kB")
    )


def _store_picture(bench: Bench, database: str, key: str) -> None:
    """Write a file for an image, since seeded images have none."""
    [name] = bench.machine.sql(
        "SELECT sha256 || '.' || extension FROM annotation_image JOIN annotation_item"
        f" ON image_id = sha256 WHERE key = '{key}'",
        database,
    )
    (folder := bench.twinread.data / database / "files/images" / name[:2]).mkdir(
        parents=True, exist_ok=True
    )
    (folder / name).write_bytes(random.randbytes(PICTURE_BYTES))
