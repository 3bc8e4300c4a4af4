"""What the queue has promised so far, worked out without its code."""

from dataclasses import dataclass, field

LEASE, WINDOW = 30, 10


@dataclass
class Lease:
    id: int
    who: str
    stage: str
    subject: int
    state: str = "held"
    minutes: int = 0
    """Since the last activity while it is held, and since the first answer once it is answered."""
    sent: list = field(default_factory=list)
    """Each answer that has to be on disk, with its outcome."""

    @property
    def counted(self):
        return next((body for body, outcome in reversed(self.sent) if outcome == "counted"), None)


@dataclass
class Asked:
    subject: int
    author: str | None


class Books:
    """An image goes by the id of its subject."""

    def __init__(self, images):
        self.images, self.leases = images, {}
        self.barred, self.relied_on, self.asked = set(), set(), {}

    def on(self, subject, stage=None, states=("held", "answered")):
        leases = (x for x in self.leases.values() if x.subject == subject and x.state in states)
        return [lease for lease in leases if stage in (None, lease.stage)]

    def answers(self, subject, stage):
        return [lease.counted for lease in self.on(subject, stage, ["answered"])]

    def agreed(self, image):
        blind = self.answers(image, "annotate")
        return blind[0] == blind[1] if len(blind) == 2 else None

    def gold(self, image):
        if self.agreed(image):
            return self.answers(image, "annotate")[0], "agreement"
        return next(((body, "adjudication") for body in self.answers(image, "adjudicate")), None)

    def golds(self):
        return {image: gold for image in self.images if (gold := self.gold(image))}

    def review_of(self, asked):
        verdicts = [answer["verdict"] for answer in self.answers(asked.subject, "review")]
        if "reject" in verdicts:
            return "rejected"
        return "accepted" if len(verdicts) + bool(asked.author) == 2 else "in_review"

    def open_to(self, who, stage):
        authors = {asked.subject: asked.author for asked in self.asked.values()}
        seats = {
            "annotate": dict.fromkeys(self.images, 2),
            "adjudicate": {image: 1 for image in self.images if self.agreed(image) is False},
            "review": {
                asked.subject: 2 - bool(asked.author)
                for asked in self.asked.values()
                if self.review_of(asked) == "in_review"
            },
        }[stage]
        return {
            subject
            for subject, count in seats.items()
            if len(self.on(subject, stage)) < count
            and who not in [authors.get(subject), *(lease.who for lease in self.on(subject))]
            and (who, subject) not in self.barred
        }

    def end(self, leases, state):
        for lease in leases:
            if lease.state == "held":
                lease.state = state

    def bar(self, who, subject):
        self.barred.add((who, subject))
        self.end((lease for lease in self.on(subject) if lease.who == who), "left")

    def idle(self):
        return [x for x in self.leases.values() if x.state == "held" and x.minutes > LEASE]

    def pick(self, back, *states):
        leases = [lease for lease in reversed(self.leases.values()) if lease.state in states]
        return leases[back % len(leases)]

    def has(self, *states):
        return any(lease.state in states for lease in self.leases.values())
