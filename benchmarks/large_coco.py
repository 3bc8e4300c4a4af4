"""Measure the time and peak memory of the commands that read a large COCO file.

    python -m benchmarks.large_coco [--megabytes 400] [--only agreement|answers|gold]

The file is simulated: curved words of 14 points, 40 to an image, in random order and with the
categories last, as in COCO's own files. Each command runs in a process of its own.
"""

import argparse
import json
import math
import os
import random
import subprocess
import sys
import time
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from twinread_site.cli.site import open_site

WORDS_PER_IMAGE, BYTES_PER_WORD, SIZE = 40, 375, (1280, 960)


def annotation(number: int) -> dict[str, object]:
    image, place = divmod(number, WORDS_PER_IMAGE)
    chance = random.Random(number)
    x, y = 20 + 250 * (place % 5) + chance.random(), 30 + 110 * (place // 5) + chance.random()
    top = [(x + 30 * step, y + 15 * math.sin(step / 2)) for step in range(7)]
    points = top + [(px, py + 40) for px, py in reversed(top)]
    return {
        "id": number,
        "image_id": image,
        "category_id": 1,
        "segmentation": [[round(value, 2) for point in points for value in point]],
        "bbox": [round(x, 2), round(y, 2), 180, 55],
        "area": 7200,
        "iscrowd": 0,
        "text": f"word{chance.randrange(5000)}",
    }


def write_coco(path: Path, images: int) -> None:
    width, height = SIZE
    listed = [
        {"id": n, "file_name": f"{n}.jpg", "width": width, "height": height} for n in range(images)
    ]
    numbers = list(range(images * WORDS_PER_IMAGE))
    random.Random(0).shuffle(numbers)
    with path.open("w") as file:
        file.write(f'{{"images": {json.dumps(listed)}, "annotations": [')
        for index, number in enumerate(numbers):
            file.write(", " * bool(index) + json.dumps(annotation(number)))
        file.write('], "categories": [{"id": 1, "name": "text"}]}')


def create_projects(images: int, *slugs: str) -> None:
    """Create projects with a row for each image. Reading answers never opens an image's file."""
    open_site()
    from annotation.db.chunks import chunks_of
    from annotation.images.items import add_items
    from annotation.models import Image, Item
    from annotation.projects.configuration import create_project

    width, height = SIZE
    for slug in slugs:
        project = create_project(slug, "regions")
        for chunk in chunks_of(range(images)):
            rows = {n: Image(sha256(b"%d" % n).hexdigest(), "jpg", width, height) for n in chunk}
            add_items(project, [Item(image=image, name=f"{n}.jpg") for n, image in rows.items()])


def measure(title: str, *arguments: object) -> None:
    started = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        first_line = process.stdout.read().partition("\n")[0]
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{title} failed.")
    seconds, megabytes = time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6
    print(
        f"{title}: {megabytes:,.0f} MB, {seconds:.0f} s ({usage.ru_utime:.0f} s of CPU). "
        f"{first_line}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=400)
    parser.add_argument("--only", choices=["agreement", "answers", "gold"])
    arguments = parser.parse_args()
    images = arguments.megabytes * 10**6 // (WORDS_PER_IMAGE * BYTES_PER_WORD)
    with TemporaryDirectory() as folder:
        os.environ["TWINREAD_DATA"] = folder
        large, small = Path(folder, "large.json"), Path(folder, "small.json")
        write_coco(large, images)
        write_coco(small, min(images, 1000))
        create_projects(images, "answers", "gold")
        print(
            f"{large.stat().st_size / 1e6:.0f} MB, {images:,} images, "
            f"{images * WORDS_PER_IMAGE:,} polygons",
            flush=True,
        )
        measure("json.load alone", "-c", f"import json; json.load(open({str(large)!r}))")
        commands: dict[str, list[object]] = {
            "agreement": ["agreement", "--file", large, small],
            "answers": ["import", "answers", "answers", large],
            "gold": ["import", "answers", "gold", large, "--as-gold"],
        }
        for name in [arguments.only] if arguments.only else commands:
            measure(name, "-m", "twinread_site", *commands[name])


if __name__ == "__main__":
    main()
