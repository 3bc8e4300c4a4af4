"""Projects part-way through, with simulated answers."""

from random import Random

from tests.support.factories import add_images, answer, member, pairs, region, take

LABELS = ["rotated", "mirrored", "tiny"]


def _pairs(random):
    return pairs(
        *random.sample([("teh", "the"), ("teh", "ten"), ("处", "醋")], random.randrange(3))
    )


def _regions(random):
    return {
        "regions": [
            region(random.choice("AAAB"), (10, top, random.choice([90, 90, 30]), top + 40), labels)
            for top in (10, 100)[: random.choice([0, 1, 2, 2, 2])]
            for labels in [random.sample(LABELS, random.choice([0, 1, 1, 2]))]
        ]
    }


def _labels(random):
    return {"labels": random.sample(LABELS, random.randrange(3))}


DRAW = {"corrections": _pairs, "regions": _regions, "labels": _labels}


def work_on(project, images=12, names=("a1", "a2", "a3")):
    """Add `images` images with two answers each, two more with one answer in all, and decisions."""
    random = Random(1)
    draw = DRAW[project.kind_name]
    team = [member(project, name) for name in names]
    for number in range(images):
        add_images(project, 1, "en" if number % 3 else "zh")
        first = draw(random)
        for annotator, body in zip(
            random.sample(team, 2),
            [first, random.choice([first, draw(random), draw(random)])],
            strict=True,
        ):
            answer(annotator, body, seconds=random.uniform(3, 30))
    judge = member(project, "judge", "adjudicator")
    for _ in range(2):
        if take(judge, "adjudicate"):
            answer(judge, draw(random), "adjudicate", note="The second reading is right.")
    add_images(project, 2)
    answer(team[0], draw(random))
    return project
