"""Count the drags and keys that label photos with and without RapidOCR's suggestions.

    python -m benchmarks.keystrokes PHOTOS TRUTH [--unit line] [--browser] [--readings FILE]

TRUTH is a folder of ICDAR ground truth (gt_NAME.txt) for those of the PHOTOS to count. No person
labels: a script works out the actions that reach the ground truth. It accepts a suggested shape at
the project's IoU, and retypes a wrong text in full. Any character, also a Chinese one, is one key,
and Shift and Ctrl are not counted. A photo in the tenth that gets no suggestion counts in full.

With --browser, two simulated annotators do those actions in Chromium, and the stored answers are
checked against the ground truth. --readings keeps RapidOCR's output, and reuses it if it exists.
"""

import argparse
import json
import os
import shutil
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

import shapely

from twinread.boxes import Box, iou
from twinread.formats.answers import AnswerReader
from twinread.kinds import Answer, kind_named
from twinread_site.cli.site import finish, open_site

if TYPE_CHECKING:
    from playwright.sync_api import Page

    from annotation.models import Project

UNREADABLE = "#"
FIT_MARGIN = 32


class Word(NamedTuple):
    box: Box
    text: str


Action = str | Box
"""A key, or a drag."""


def read_truth(folder: Path, truth: Path) -> dict[Path, list[Word]]:
    """Return the words of each photo that has ground truth."""
    photos = {path.stem: path for path in folder.rglob("*") if path.suffix in (".jpg", ".png")}
    files = sorted(truth.glob("gt_*.txt"))
    with AnswerReader(files, kind_named("regions"), annotators=["truth"]) as reader:
        return {photos[Path(raw.image).stem]: words_of(reader.read(raw)) for raw in reader}


def words_of(answer: Answer) -> list[Word]:
    regions = [*answer["regions"], *answer.get("ignored", ())]
    return [Word(region["box"], region.get("text", UNREADABLE)) for region in regions]


def plan(truth: Sequence[Word], suggested: Sequence[Word], min_iou: float) -> Iterator[Action]:
    """Yield the actions that check each suggestion, draw what is missing, and submit."""
    missing, pending = list(truth), list(suggested)
    while pending:
        box, text = pending.pop(0)
        word = max(missing, key=lambda word: iou(word.box, box), default=None)
        if word and iou(word.box, box) >= min_iou:
            if word.text == UNREADABLE != text:
                yield UNREADABLE
            else:
                yield from ["Tab"] if word.text == text else ["Enter", *word.text, "Tab"]
        elif word and needs_redrawing(word, box, pending, min_iou):
            covered = [other for other in pending if mostly_overlap(other.box, word.box)]
            pending = [other for other in pending if other not in covered]
            yield word.box
            # Joined pieces are counted as retyped, although their text may be right.
            yield from ["Tab"] if word.text == text and not covered else [*word.text, "Tab"]
        else:
            yield "Delete"
            continue
        missing.remove(word)
    for box, text in missing:
        yield box
        yield from [UNREADABLE] if text == UNREADABLE else [*text, "Enter"]
    yield "Control+Enter"


def needs_redrawing(word: Word, box: Box, later: Sequence[Word], min_iou: float) -> bool:
    """Return whether a suggested box is a poor one for this word, and no later one is good."""
    return mostly_overlap(word.box, box) and all(iou(word.box, b) < min_iou for b, _ in later)


def mostly_overlap(a: Box, b: Box) -> bool:
    """Return whether more than half of the smaller box lies in the other, as the workspace does."""
    first, second = shapely.box(a[0], a[1], a[2], a[3]), shapely.box(b[0], b[1], b[2], b[3])
    return bool(2 * first.intersection(second).area > min(first.area, second.area))


def count(actions: Iterator[Action]) -> Counter[str]:
    return Counter("keys" if isinstance(action, str) else "drags" for action in actions)


def build(photos: Sequence[Path], unit: str, scratch: Path, readings: Path | None) -> "Project":
    """Create a project of the photos, with RapidOCR's suggestions."""
    from annotation.projects.configuration import create_project
    from imports.images import import_path
    from inference.models import VisionModel
    from suggestions.from_files import import_paths
    from suggestions.from_model import start_suggesting

    project = create_project("photos", "regions", unit=unit)
    (copies := scratch / "photos").mkdir()
    for photo in photos:
        shutil.copy(photo, copies)
    finish(import_path(project, copies))
    if readings and readings.exists():
        print(finish(import_paths(project, [readings], "RapidOCR")))
        return project
    model = VisionModel.objects.create(name="RapidOCR", options={"model": "rapidocr"})
    print(finish(start_suggesting(project, model)))
    if readings:
        rows = ({"image": name, "answer": body} for name, body in suggestions_of(project).items())
        readings.write_text("\n".join(map(json.dumps, rows)))
    return project


def suggestions_of(project: "Project") -> dict[str, Answer]:
    suggested = project.items.filter(suggestion__body__isnull=False).order_by("name")
    return dict(suggested.values_list("name", "suggestion__body"))


def serve() -> str:
    """Serve the site from a thread, and return its address."""
    from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
    from django.core.wsgi import get_wsgi_application

    server = ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler)
    server.set_app(get_wsgi_application())
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def perform(page: "Page", action: Action, size: tuple[int, int]) -> None:
    if isinstance(action, str):
        (page.keyboard.type if len(action) == 1 else page.keyboard.press)(action)
        return
    frame: Any = page.locator("#viewer").bounding_box()
    scale = min((frame["width"] - FIT_MARGIN) / size[0], (frame["height"] - FIT_MARGIN) / size[1])
    left = frame["x"] + (frame["width"] - size[0] * scale) / 2
    top = frame["y"] + (frame["height"] - size[1] * scale) / 2
    page.keyboard.down("Shift")  # It draws even where the drag starts inside another box.
    page.mouse.move(left + action[0] * scale, top + action[1] * scale)
    page.mouse.down()
    page.mouse.move(left + action[2] * scale, top + action[3] * scale, steps=2)
    page.mouse.up()
    page.keyboard.up("Shift")


def label_in_browser(project: "Project", truth: dict[str, list[Word]]) -> dict[bool, Counter[str]]:
    """Label every photo twice. Count the actions of the assisted and of the other annotator."""
    from django.test import Client
    from playwright.sync_api import sync_playwright

    from accounts.users import ensure_user
    from annotation.models import Assignment
    from annotation.projects.members import add_member

    address, suggestions = serve(), suggestions_of(project)
    done = {False: Counter[str](), True: Counter[str]()}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name in (names := ("simulated-1", "simulated-2")):
            add_member(project, user := ensure_user(name), ["annotator"], [])
            (client := Client()).force_login(user, "django.contrib.auth.backends.ModelBackend")
            page = browser.new_page(viewport={"width": 1920, "height": 1080})
            page.set_default_timeout(120_000)
            session = client.cookies["sessionid"].value
            page.context.add_cookies([{"name": "sessionid", "value": session, "url": address}])
            page.goto(f"{address}/projects/{project.slug}/annotate")
            for _ in truth:
                page.wait_for_selector("body[data-state=ready]")
                item = project.items.get(key__startswith=page.inner_text("#name"))
                task = Assignment.objects.get(subject__item=item, holder=user)
                shown = words_of(suggestions[item.name]) if task.has_suggestion else []
                actions = list(plan(truth[item.name], shown, project.min_iou))
                with page.expect_response("**/submit"):
                    for previous, action in pairwise(["", *actions]):
                        if previous == action == UNREADABLE:
                            page.wait_for_timeout(500)  # Or the workspace takes them for one mark.
                        perform(page, action, item.image.size)
                check(words_of(task.answers.get().body), truth[item.name], project.min_iou)
                is_assisted = task.has_suggestion if item.name in suggestions else name == names[0]
                done[is_assisted] += count(iter(actions))
            page.close()
    return done


def check(stored: Sequence[Word], truth: Sequence[Word], min_iou: float) -> None:
    """Exit unless a stored answer has exactly the words of the ground truth."""
    if list(plan(truth, stored, min_iou))[:-1] != ["Tab"] * len(truth):
        raise SystemExit(f"The stored answer {stored} differs from the ground truth {truth}.")


def report(title: str, counts: dict[bool, Counter[str]]) -> None:
    without, assisted = counts[False], counts[True]
    print(
        f"{title}: {without['drags']} drags and {without['keys']} keys without suggestions; "
        f"{assisted['drags']} and {assisted['keys']} with them "
        f"({assisted.total() / without.total():.0%} of the actions)."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("truth", type=Path)
    parser.add_argument("--unit", choices=["word", "line"], default="word")
    parser.add_argument("--browser", action="store_true")
    parser.add_argument("--readings", type=Path)
    arguments = parser.parse_args()
    if not (by_photo := read_truth(arguments.photos, arguments.truth)):
        parser.error("The folder has no ground truth.")
    truth = {photo.name: words for photo, words in by_photo.items()}
    with TemporaryDirectory() as scratch:
        # Playwright runs an event loop in this thread, which Django takes for asynchronous code.
        os.environ |= {"TWINREAD_DATA": f"{scratch}/data", "DJANGO_ALLOW_ASYNC_UNSAFE": "1"}
        open_site()
        project = build(list(by_photo), arguments.unit, Path(scratch), arguments.readings)
        total = {False: Counter[str](), True: Counter[str]()}
        suggested = {name: words_of(body) for name, body in suggestions_of(project).items()}
        for name, words in truth.items():
            counts = {
                assisted: count(plan(words, suggested.get(name, []) * assisted, project.min_iou))
                for assisted in total
            }
            report(name, counts)
            total = {assisted: total[assisted] + counts[assisted] for assisted in total}
        report("In all", total)
        if arguments.browser:
            report("Done in Chromium", label_in_browser(project, truth))


if __name__ == "__main__":
    main()
