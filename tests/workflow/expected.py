"""A record of what people sent and were told, and what must follow from it.

Nothing here calls the product's code. Images and subjects go by their ids.
"""

from collections import defaultdict
from dataclasses import dataclass, field

LEASE, WINDOW = 30, 10
"""In minutes."""
SECOND_LOOKS = ("recheck", "check")
SHOW_GOLD = (*SECOND_LOOKS, "review", "transcribe", "proofread")
NEVER_OUTDATED = ("screen", "pilot", "entry", "practice", "baseline", "baseline-questions")


@dataclass
class Task:
    """An assignment, as its holder knows it."""

    id: int
    who: str
    stage: str
    subject: int
    image: int
    taken_at: int
    """The number of the request, as for `changed_at`."""
    shown: dict | None = None
    state: str = "held"
    """As the database last had it."""
    minutes: int = 0
    """Since the first answer."""
    body: dict | None = None
    note: str = ""
    """With `body`, the last answer that was acknowledged."""
    changed_at: int = 0
    sent: list = field(default_factory=list)
    """Each answer that has to be on disk, with its outcome."""


def texts_in(answer):
    """What tells the test's answers apart, whatever the kind adds to them as gold."""
    parts = answer.get("regions", answer.get("pairs"))
    return sorted(part.get("text", part.get("correct")).strip() for part in parts)


class ExpectedState:
    def __init__(self):
        self.tasks, self.clock = {}, 0
        self.by_image, self.by_subject = defaultdict(list), defaultdict(list)
        self.ineligible = set()
        """Pairs of a person and a subject."""
        self.looked = set()
        """Pairs of a person and an image whose results they saw as a lead."""
        self.touched = set()
        """The images on which this step may have reopened work."""
        self.flags, self.excluded, self.rejected = defaultdict(set), {}, set()

    def on(self, image, *stages):
        return [task for task in self.by_image[image] if task.stage in stages]

    def counting(self, subject, stage):
        return [t for t in self.by_subject[subject] if (t.stage, t.state) == (stage, "answered")]

    def is_withheld(self, image):
        personal = any(reason == "personal" for _, reason in self.flags[image])
        return personal or image in self.excluded

    def is_paused(self, image):
        return self.is_withheld(image) or image in self.rejected

    def has_seen_results(self, task):
        gold_shown = any(other.who == task.who for other in self.on(task.image, *SHOW_GOLD))
        return task.stage == "entry" or (task.stage == "annotate" and gold_shown)

    def rounds(self, image):
        """The blind answers of each round that has both, by the round's subject."""
        given = defaultdict(list)
        for task in self.on(image, "annotate"):
            given[task.subject] += [task] if task.body else []
        return {subject: both for subject, both in sorted(given.items()) if len(both) == 2}

    def gold(self, image):
        """The texts that an image's gold must have, from the last acknowledged answers alone.

        A decision or a second look counts only if it began after the last change to what it judged.
        """
        if not (rounds := self.rounds(image)):
            return None
        subject, (a, b) = list(rounds.items())[-1]
        gold, since = texts_in(a.body), max(a.changed_at, b.changed_at)
        if gold != texts_in(b.body):
            decisions = [t for t in self.on(image, "adjudicate") if t.subject == subject]
            decision = next((t for t in decisions if t.body and t.taken_at > since), None)
            if decision is None:
                return None
            gold, since = texts_in(decision.body), decision.changed_at
        for look in sorted(self.on(image, *SECOND_LOOKS), key=lambda task: task.taken_at):
            if look.body and look.taken_at > since:
                gold, since = texts_in(look.body), look.changed_at
        return gold
