"""Time the search of the Images page in a project of 100,000 images, on SQLite and PostgreSQL.

    python -m benchmarks.search [--images N] [--only sqlite|postgresql]

Each image has two simulated answers of five regions, and gold. A time is the median of three loads
of the whole page. "CPU" is this process's and PostgreSQL's together.
"""

import argparse
import random
import subprocess
import sys
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.lead_pages import on_postgresql, report
from benchmarks.versus.answers import HEIGHT, WIDTH, annotator, five_boxes
from benchmarks.versus.machine import ROOT, environment, open_machine
from twinread_site.cli.site import open_site

SAMPLE = 50
RARE = "Große Straße"
"""The text of one image in each `SAMPLE`."""


def seed_sample() -> None:
    from accounts.users import ensure_user
    from annotation.access import get_project_access
    from annotation.images.items import add_items
    from annotation.models import Image, Item
    from annotation.projects.configuration import create_project
    from annotation.projects.members import add_member
    from annotation.queue.answering import submit
    from annotation.queue.taking import take_next
    from annotation.stages.base import STAGES

    project, rng = create_project("search", "regions"), random.Random(0)
    hashes = [sha256(bytes([number])).hexdigest() for number in range(SAMPLE)]
    images = [Image(each, "jpg", WIDTH, HEIGHT) for each in hashes]
    add_items(project, [Item(image=image, name=f"{n}.jpg") for n, image in enumerate(images)])
    add_member(project, ensure_user("lead"), ["lead"])
    add_member(project, ensure_user("annotating-lead"), ["lead", "annotator"])
    for name in map(annotator, range(2)):
        add_member(project, user := ensure_user(name), ["annotator"])
        access = get_project_access(user, project.slug)
        for number in range(SAMPLE):
            body = five_boxes(rng, mistake_rate=0)
            if number == 0:
                body["regions"][0]["text"] = RARE
            submit(take_next(access, STAGES["annotate"])[0], body)


def multiply(copies: int) -> None:
    """Copy the sample's rows in the tables that the page reads, with SQL for both databases."""
    from django.db import connection, transaction
    from django.db.models import Max

    from adjudication.models import Gold
    from annotation.models import Answer, Assignment, Item, Seat, Subject

    tables: list[Any] = [Item, Subject, Assignment, Answer, Seat, Gold]
    step = {table: table.objects.aggregate(last=Max("pk"))["last"] for table in tables}

    def copied(field: Any) -> str:
        column, table = (
            f'"{field.column}"',
            field.model if field.primary_key else field.related_model,
        )
        if table in step:
            return f"{column} + n * {step[table]}"
        if field.model is Item and field.name in ("key", "name"):
            return f"n || '-' || substr({column}, 1, 8)"
        return column

    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":  # Checking each copy's keys would take minutes.
            cursor.execute("SET LOCAL session_replication_role = replica")
        for table in tables:
            name, fields = table._meta.db_table, table._meta.concrete_fields
            columns = ", ".join(f'"{field.column}"' for field in fields)
            cursor.execute(
                f"WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies "
                f"WHERE n < {copies}) INSERT INTO {name} ({columns}) "
                f"SELECT {', '.join(map(copied, fields))} FROM copies, {name} ORDER BY 1"
            )
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")  # As autovacuum would have.


def measure(images: int) -> None:
    open_site()
    from django.db import connection
    from django.test import Client

    from accounts.users import ensure_user

    seed_sample()
    multiply(images // SAMPLE - 1)
    searches = [
        ("lead", "no such text", 0),
        ("lead", "1-7.jpg", None),
        ("lead", "grosse str", images // SAMPLE),
        ("lead", "bakery", images),
        ("annotating-lead", "grosse str", images // SAMPLE),
        ("annotating-lead", "bakery", images),
    ]
    for name, text, matches in searches:
        client = Client(SERVER_NAME="localhost")
        client.force_login(ensure_user(name), "django.contrib.auth.backends.ModelBackend")
        expected = "1-7.jpg</span>" if matches is None else f">{matches:,} images<"

        def load(client: Client = client, text: str = text, expected: str = expected) -> None:
            if expected not in client.get("/projects/search/images", {"search": text}).text:
                raise RuntimeError(f"The search for {text!r} does not show {expected!r}.")

        report(f"{connection.display_name}, {images:,} images: {name}, “{text}”", load, lambda: 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=100_000, help="a multiple of 100")
    parser.add_argument("--only", choices=["sqlite", "postgresql"], help="time one database")
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        measure(options.images)
        return
    command = [sys.executable, "-m", "benchmarks.search", "--measure", f"--images={options.images}"]
    with TemporaryDirectory() as folder:
        (scratch := Path(folder)).chmod(0o755)  # PostgreSQL may run as another user.
        if options.only != "postgresql":
            variables = environment(TWINREAD_DATA=scratch / "a")
            subprocess.run(command, env=variables, cwd=ROOT, check=True)
        if options.only != "sqlite":
            with open_machine(scratch) as machine, machine.copy_of("template0") as database:
                variables = on_postgresql(machine, database, scratch / "b")
                subprocess.run(command, env=variables, cwd=ROOT, check=True)


if __name__ == "__main__":
    main()
