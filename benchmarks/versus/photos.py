"""Time importing photos, against the minimum image processing that any importer needs."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from statistics import median

import numpy as np
from PIL import ExifTags, Image, ImageOps

from benchmarks.versus.bench import Bench
from benchmarks.versus.report import Results
from benchmarks.versus.timing import time_call
from benchmarks.versus.twinread_server import SLUG, Seed

CORES = len(os.sched_getaffinity(0))
THUMBNAIL_SIDE = 480


def photos(bench: Bench, results: Results) -> None:
    _compare(bench, results, "of 12 megapixels, one in four sideways", 40, (4000, 3000), 4)
    _compare(bench, results, "of 1280 × 720, all upright", 1000, (1280, 720), 0)


def write_photos(folder: Path, count: int, size: tuple[int, int], sideways_every: int = 0) -> None:
    """Write noisy photos, which compress about as well as street photos."""
    rng = np.random.default_rng(0)
    width, height = size
    blotches = rng.integers(256, size=(height // 32, width // 32, 3), dtype=np.uint8)
    grain = rng.integers(256, size=(height, width, 3), dtype=np.uint8)
    scene = Image.blend(Image.fromarray(blotches).resize(size), Image.fromarray(grain), 0.06)
    folder.mkdir()
    for number in range(count):
        scene.paste(Image.frombytes("RGB", (16, 16), rng.bytes(16 * 16 * 3)))
        exif = Image.Exif()
        if sideways_every and number % sideways_every == 0:
            exif[ExifTags.Base.Orientation] = 6
        scene.save(folder / f"{number}.jpg", quality=90, exif=exif)


def _compare(
    bench: Bench, results: Results, sort: str, count: int, size: tuple[int, int], sideways: int
) -> None:
    count, folder = max(bench.size(count), 4), bench.scratch / "photos"
    write_photos(folder, count, size, sideways)
    files, bare, bare_cpu, ours = list(folder.iterdir()), [], [], []
    for _ in range(bench.repeats(3)):
        with ThreadPoolExecutor(CORES) as pool:
            busy = time.process_time()
            bare.append(time_call(lambda: list(pool.map(_bare_work, files))))
            bare_cpu.append(time.process_time() - busy)
        with bench.machine.copy_of(bench.twinread.seeded(Seed(0))) as database:
            ours.append(bench.twinread.command(database, "import", "images", SLUG, folder))
            if bench.machine.sql("SELECT count(*) FROM annotation_item", database) != [count]:
                raise RuntimeError("Some photos were not imported.")
    megabytes = sum(file.stat().st_size for file in files) / count / 1e6
    shutil.rmtree(folder)
    results.note(
        f"{count} of {megabytes:.2f} MB: CPU {median(run.cpu for run in ours):.1f} s outside "
        f"PostgreSQL, and {median(bare_cpu):.1f} s for the bare work"
    )
    seconds, floor = median(run.seconds for run in ours), f"the bare work on {CORES} cores"
    results.within(f"importing {count:,} photos {sort}", seconds, floor, median(bare), 1.5)


def _bare_work(file: Path) -> None:
    """Hash a photo and make its thumbnail in memory, decoding no more than necessary."""
    data = file.read_bytes()
    sha256(data).digest()
    image: Image.Image = Image.open(BytesIO(data))
    size = THUMBNAIL_SIDE, THUMBNAIL_SIDE * image.height // image.width
    if image.getexif().get(ExifTags.Base.Orientation, 1) == 1:
        image.draft(None, size)
    else:
        image, size = ImageOps.exif_transpose(image), (size[1], size[0])
        image.save(BytesIO(), "PNG", compress_level=1)
    image.resize(size, reducing_gap=2).save(BytesIO(), "JPEG", quality=85)
