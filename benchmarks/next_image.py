"""Time the workspace in Chromium, against `twinread serve`.

    python -m benchmarks.next_image [--delay 200] [--chromium PATH]

It times the next image, from the key that submits to the end of the frame that shows it, with a
delay on every request. Then it times the frames of zooming and of typing, with a 50-megapixel
picture, with 300 boxes and with 300 polygons. The last column, the page's own processor time,
depends least on what else the machine is doing.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from twinread_site.cli.site import open_site

IMAGES = 20
PAUSE_MS = 1500
"""Milliseconds spent on each image before it is submitted."""
GRID = [
    {"box": [x, y, x + 100, y + 40], "text": f"Word {x} {y}", "labels": ["tiny"]}
    for y in range(20, 1500, 75)
    for x in range(20, 1950, 130)
]
SLANTED = [
    {
        "box": [x, y, x + 100, y + 40],
        "polygon": [[x, y + 10], [x + 95, y], [x + 100, y + 30], [x + 5, y + 40]],
        "text": f"Word {x} {y}",
        "labels": ["tiny"],
    }
    for y in range(20, 1500, 75)
    for x in range(20, 1950, 130)
]

TIME_NEXT_KEY = """(newImage) => {
  const name = () => document.getElementById("name").textContent;
  const before = name();
  const shown = () => !newImage || (name() !== before && document.body.dataset.state === "ready");
  const pressed = new Promise((resolve) => addEventListener("keydown", resolve, { once: true }));
  window.timing = pressed.then(async ({ timeStamp }) => {
    do await new Promise(requestAnimationFrame);
    while (!shown());
    // A task queued during a frame runs once that frame has been painted.
    await new Promise((resolve) => setTimeout(resolve));
    return performance.now() - timeStamp;
  });
}"""
ZOOM_FRAMES = """async () => {
  const times = [];
  for (let frame = 0; frame < 180; frame++) {
    const wheel = { deltaY: frame % 60 < 30 ? -40 : 40, clientX: 500, clientY: 400 };
    document.getElementById("viewer").dispatchEvent(new WheelEvent("wheel", wheel));
    times.push(await new Promise(requestAnimationFrame));
  }
  return times.slice(1).map((time, frame) => time - times[frame]);
}"""


def build(folder: Path) -> str:
    """Create four projects of noisy JPEGs, and return their annotator's session id."""
    from django.test import Client

    from accounts.users import ensure_user
    from annotation.access import get_project_access
    from annotation.projects.configuration import create_project
    from annotation.projects.members import add_member
    from annotation.queue.leases import renew
    from annotation.queue.taking import take_next
    from annotation.stages.base import STAGES
    from imports.images import import_path
    from twinread.taxonomy import preset
    from twinread_site.cli.site import finish

    user = ensure_user("simulated")
    sets = {
        "next": (IMAGES + 1, 2000, 1500),
        "large": (1, 8660, 5774),
        "boxes": (1, 2000, 1500),
        "polygons": (1, 2000, 1500),
    }
    for slug, (count, width, height) in sets.items():
        (pictures := folder / slug).mkdir()
        for n in range(count):
            bands = [Image.effect_noise((width // 8, height // 8), 60) for _ in "RGB"]
            Image.merge("RGB", bands).resize((width, height)).save(pictures / f"{n}.jpg")
        project = create_project(slug, "regions", taxonomy=preset("advspot"))
        add_member(project, user, ["annotator"])
        finish(import_path(project, pictures))
    for slug, regions in (("boxes", GRID), ("polygons", SLANTED)):
        renew(
            take_next(get_project_access(user, slug), STAGES["annotate"])[0], {"regions": regions}
        )
    client = Client()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client.cookies["sessionid"].value


@contextmanager
def serving() -> Iterator[str]:
    command = [sys.executable, "-m", "twinread_site", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield re.findall(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


def open_workspace(page: Page, slug: str) -> None:
    page.goto(f"/projects/{slug}/annotate")
    page.wait_for_selector("[data-state=ready]")


def time_key(page: Page, key: str, *, new_image: bool, pause: int) -> float:
    page.wait_for_timeout(pause)
    page.evaluate(TIME_NEXT_KEY, new_image)
    page.keyboard.press(key)
    return float(page.evaluate("timing"))


@contextmanager
def timing(page: Page, what: str) -> Iterator[list[float]]:
    """Yield a list to fill with times, then print their summary and the page's CPU time."""
    chromium = page.context.new_cdp_session(page)
    chromium.send("Performance.enable", {"timeDomain": "threadTicks"})

    def spent() -> float:
        metrics = chromium.send("Performance.getMetrics")["metrics"]
        return 1000 * float(next(m["value"] for m in metrics if m["name"] == "TaskDuration"))

    times: list[float] = []
    before = spent()
    yield times
    slow = quantiles(times, n=20, method="inclusive")[-1]
    print(f"{what:<34}{median(times):>8.0f}{slow:>8.0f}{(spent() - before) / len(times):>8.0f}")


def measure(page: Page, delay: int) -> None:
    print(f"{'milliseconds':<34}{'median':>8}{'95%':>8}{'CPU':>8}")
    open_workspace(page, "next")
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    unlimited = {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
    network.send("Network.emulateNetworkConditions", {"latency": delay, **unlimited})
    with timing(page, f"the next image, {delay} ms of delay") as times:
        times += [time_key(page, "n", new_image=True, pause=PAUSE_MS) for _ in range(IMAGES)]

    titles = {"large": "50 megapixels", "boxes": "300 boxes", "polygons": "300 polygons"}
    for slug, title in titles.items():
        open_workspace(page, slug)
        with timing(page, f"a frame of zooming, {title}") as times:
            times += page.evaluate(ZOOM_FRAMES)
        page.keyboard.down("Shift")
        page.mouse.move(400, 400)
        page.mouse.down()
        page.mouse.move(600, 460)
        page.mouse.up()
        page.keyboard.up("Shift")
        with timing(page, f"a typed letter, {title}") as times:
            times += [time_key(page, key, new_image=False, pause=120) for key in "opening" * 6]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--delay", type=int, default=200, help="milliseconds on every request")
    parser.add_argument("--chromium", default=shutil.which("chromium"))
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        os.environ["TWINREAD_DATA"] = f"{folder}/data"
        open_site()
        login = build(Path(folder))
        with serving() as address, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=options.chromium)
            page = browser.new_page(base_url=address, viewport={"width": 1440, "height": 900})
            page.context.add_cookies([{"name": "sessionid", "value": login, "url": address}])
            measure(page, options.delay)


if __name__ == "__main__":
    main()
