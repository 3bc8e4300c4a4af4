"""Build the demo: its accounts, and a partly finished, published project of each kind."""

import os
import secrets
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import NamedTuple

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from rich.console import Console

from accounts.models import User
from accounts.users import new_user
from annotation import jobs
from annotation.images.items import add_items, store_image
from annotation.models import Item, Project, Role
from annotation.projects.configuration import create_project
from annotation.projects.guidelines import revise_guidelines
from annotation.projects.members import add_member
from evaluation.public.participants import set_sign_up_open
from exports.models import Datasheet
from exports.publishing import start_publishing
from exports.releases import start_release
from exports.splits import start_draw
from twinread.images import prepare
from twinread.taxonomy import preset
from twinread_site.demo.drawing import DRAWERS, Sample
from twinread_site.demo.questions import add_questions
from twinread_site.demo.runs import add_runs
from twinread_site.demo.simulation import DAYS, Team

IMAGES = 90
IMAGES_A_DAY = 6
SIMULATED = "The pictures in this project are drawn, and the answers given so far are simulated."
DATASHEET = {
    "use_cases": "Trying Twinread. A score here says nothing about a model.",
    "limitations": "It is tiny, and has no photographs.",
    "biases": "Its texts come from a short list, in a few fonts.",
    "personal_information": "None. It shows no real person or place.",
    "social_impact": "None is expected.",
}


class Plan(NamedTuple):
    slug: str
    name: str
    kind: str
    taxonomy: str
    about: str
    guidelines: str


PLANS = [
    Plan(
        "signs",
        "Shop signs",
        "regions",
        "advspot",
        "Find and read the text on shop fronts, in English and Chinese, even where it is slanted, "
        "faint or mirrored. This is a demo: its pictures are drawn, and its answers are simulated.",
        "- Draw one tight box around each **piece** of text, however many lines it has.\n"
        "- Type what is written, even if it is misspelt.\n"
        "- Draw a polygon around slanted text, and mark text that you cannot read with `#`.\n"
        "- Give a label only if it makes the text harder to read.",
    ),
    Plan(
        "typos",
        "Menu typos",
        "corrections",
        "revico",
        "Find the misspelt words on a menu, and correct them. This is a demo: its pictures are "
        "drawn, and its answers are simulated.",
        "- Give each misspelt **word** or Chinese **character**, with its correction.\n"
        "- Names, capitals and punctuation are not errors.",
    ),
    Plan(
        "hard-text",
        "Hard text",
        "labels",
        "advspot",
        "Say what makes a piece of text hard to read. This is a demo: its pictures are drawn, and "
        "its answers are simulated.",
        "- Choose **every** label that makes this text hard to read.\n"
        "- Turn, mirror or blur the view if you cannot read it.",
    ),
]


def ensure_demo() -> str:
    """Build the demo if it does not exist, and return instructions for signing in."""
    path = settings.DATA_FOLDER / "demo-password"
    if not User.objects.exists():
        path.write_text(secrets.token_hex(5))
        with Console(stderr=True).status("Drawing the sample pictures"), transaction.atomic():
            _build(path.read_text())
    return (
        f"Sign in as {', '.join(Role.values[:-1])} or {Role.values[-1]}.\n"
        f"The password of each is {path.read_text()}"
    )


def _build(password: str) -> None:
    people = {role: new_user(role.value, password, admin=role == Role.LEAD) for role in Role}
    for plan in PLANS:
        project = create_project(
            plan.slug, plan.kind, name=plan.name, taxonomy=preset(plan.taxonomy)
        )
        for role, user in people.items():
            add_member(project, user, [role])
        revise_guidelines(project, f"{plan.guidelines}\n\n{SIMULATED}", people[Role.LEAD])
        Datasheet.objects.create(project=project, sections=DATASHEET | {"description": plan.about})
        _fill(project)
        add_runs(project)
        latest = project.releases.get(version="0.2.0")
        jobs.run(start_publishing(latest, ["test"], people[Role.LEAD]).job_id)
    set_sign_up_open(True, people[Role.LEAD])


def _fill(project: Project) -> None:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        samples = list(pool.map(DRAWERS[project.kind_name], range(IMAGES)))
        add_items(project, list(pool.map(_item, samples)))
    team = Team(project, {sample.name: sample.answer for sample in samples})
    team.work(range(4), IMAGES_A_DAY)
    jobs.run(start_draw(project, "train=60, test=40", seed=0).pk)
    jobs.run(start_release(project, "0.1.0").job_id)
    team.work(range(4, 7), IMAGES_A_DAY)
    add_questions(project)
    jobs.run(start_release(project, "0.2.0").job_id)
    team.work(range(7, DAYS), IMAGES_A_DAY, adjudicate=False)
    team.leave_unfinished_work()


def _item(sample: Sample) -> Item:
    prepared = prepare(sample.content)
    return Item(
        image=store_image(prepared),
        name=sample.name,
        original_sha256=prepared.sha256,
        language=sample.language,
        source="Drawn by Twinread’s demo",
        licence="CC0-1.0",
        created_at=timezone.now() - timedelta(days=DAYS),
    )
