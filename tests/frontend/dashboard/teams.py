"""Projects part-way through, with simulated answers."""

from random import Random

from tests.support.factories import add_images, answer, member, pairs, region, take

LABELS = ["rotated", "mirrored", "tiny"]


def _pairs(dice):
    return pairs(*dice.sample([("teh", "the"), ("teh", "ten"), ("处", "醋")], dice.randrange(3)))


def _regions(dice):
    return {
        "regions": [
            region(dice.choice("AAAB"), (10, top, dice.choice([90, 90, 30]), top + 40), labels)
            for top in (10, 100)[: dice.choice([0, 1, 2, 2, 2])]
            for labels in [dice.sample(LABELS, dice.choice([0, 1, 1, 2]))]
        ]
    }


def _labels(dice):
    return {"labels": dice.sample(LABELS, dice.randrange(3))}


DRAW = {"corrections": _pairs, "regions": _regions, "labels": _labels}


def work_on(project, images=12, names=("a1", "a2", "a3")):
    """Two answers to each of `images` new ones, one answer to one more, and a few decisions."""
    dice = Random(1)
    draw = DRAW[project.kind_name]
    team = [member(project, name) for name in names]
    for number in range(images):
        add_images(project, 1, "en" if number % 3 else "zh")
        first = draw(dice)
        for who, body in zip(
            dice.sample(team, 2), [first, dice.choice([first, draw(dice), draw(dice)])], strict=True
        ):
            answer(who, body, seconds=dice.uniform(3, 30))
    judge = member(project, "judge", "adjudicator")
    for _ in range(2):
        if take(judge, "adjudicate"):
            answer(judge, draw(dice), "adjudicate", note="The second reading is right.")
    add_images(project, 2)
    answer(team[0], draw(dice))
    return project
