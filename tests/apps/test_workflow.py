"""People do anything in any order, and the queue keeps the guarantees of docs/architecture.md.

The machine keeps its own books of what each reply promised, and holds the database to them.
"""

import json
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial

import pytest
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from adjudication.models import Comparison, Gold
from annotation import jobs
from annotation.access import enter
from annotation.history import open_answers
from annotation.members import add_member, remove_member
from annotation.models import Answer, Assignment, Seat
from annotation.queue.leases import lapse_idle
from annotation.queue.seats import lock_item
from exports.releases import start_release
from questions import wordings
from questions.models import Wording
from tests.support.factories import Api, make_project, member, region

NAMES = ("ann", "bo", "cy", "di")
STAGES = ("annotate", "adjudicate", "review")
ROLES = ("annotator", "adjudicator", "reviewer", "lead")
LEASE, WINDOW = 30, 10
RUNS, STEPS = 4, 50
"""As many as the suite has time for. After a change to the queue, try a hundred runs."""
ANSWERS = [{"regions": [region(text)]} for text in ("OPEN", "EXIT", "OPEN", "SALE")]
VERDICTS = [{"verdict": v} for v in ("accept", "reject", "accept")]
VERDICTS.append({"verdict": "edit", "question": "What else is there?", "insist": True})

people, stages = st.sampled_from(NAMES), st.sampled_from(STAGES)
choices = st.integers(0, len(ANSWERS) - 1)
recent = st.integers(0, 5)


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


class Workflow(RuleBasedStateMachine):
    def __init__(self, project, users, apis):
        super().__init__()
        self.project, self.users, self.apis = project, users, apis
        self.images = {item.subjects.get().pk: item for item in project.items.order_by("pk")}
        self.members, self.leases = set(NAMES), {}
        self.barred, self.relied_on, self.asked = set(), set(), {}
        self.versions = 0
        self.undo = transaction.atomic()
        self.undo.__enter__()

    def teardown(self):
        transaction.set_rollback(True)
        self.undo.__exit__(None, None, None)

    # What the books say. An image goes by the id of its subject.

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

    # What people do.

    @initialize(steps=st.lists(st.tuples(people, choices), min_size=4, max_size=7))
    def begin(self, steps):
        for place, (who, choice) in enumerate(steps):
            self.work(NAMES[(NAMES.index(who) + place) % len(NAMES)], choice)

    @rule(who=people, choice=choices)
    def work(self, who, choice):
        """At the latest stage that has something for them, so that a short run gets far."""
        if lease := self.take_furthest(who):
            self.submit(lease, choice)

    @rule(who=people, other=st.none() | people, choice=st.none() | choices, swept=st.booleans())
    def wander_off(self, who, other, choice, swept):
        """They may come back with an answer, and somebody else may have been by meanwhile."""
        if lease := self.take_furthest(who):
            self.age([lease], LEASE + 1, swept)
        if other:
            self.take_furthest(other)
        if lease and choice is not None:
            self.submit(self.leases[lease.id], choice)

    def take_furthest(self, who):
        stage = next((s for s in reversed(STAGES) if self.open_to(who, s)), "annotate")
        return self.take(who, stage)

    @rule(who=people, stage=stages)
    def ask(self, who, stage):
        self.take(who, stage)

    def take(self, who, stage):
        reply = self.apis[who].post(f"projects/{self.project.slug}/next", stage=stage)
        assert reply.status_code == (200 if who in self.members else 404)
        if who not in self.members:
            return None
        given = reply.json()["assignment"]
        for lease in self.leases.values():
            if (lease.who, lease.stage, lease.state) == (who, stage, "held"):
                assert (given or {}).get("id") == lease.id, "asking again returns the same seat"
                lease.minutes = 0
                return lease
        if not self.open_to(who, stage):
            self.end(self.idle(), "lapsed")
        free = self.open_to(who, stage)
        if given is None:
            assert not free, "“empty” is true"
            return None
        subject = Assignment.objects.get(pk=given["id"]).subject_id
        assert subject in free, "nobody gets a seat that is taken, or judges what they have seen"
        if stage == "annotate":
            assert self.on(subject) or not any(map(self.on, free)), "started images come first"
        if stage == "adjudicate":
            shown = [answer["regions"] for answer in given["answers"]]
            assert all(answer["regions"] in shown for answer in self.answers(subject, "annotate"))
            self.relied_on.add((subject, "annotate"))
        self.leases[given["id"]] = Lease(given["id"], who, stage, subject)
        return self.leases[given["id"]]

    @precondition(lambda self: self.has("held", "lapsed", "left"))
    @rule(back=recent, choice=choices)
    def answer(self, back, choice):
        self.submit(self.pick(back, "held", "lapsed", "left"), choice)

    @precondition(lambda self: self.has("answered"))
    @rule(back=recent, choice=choices)
    def revise(self, back, choice):
        self.submit(self.pick(back, "answered"), choice)

    def submit(self, lease, choice):
        sent = (VERDICTS if lease.stage == "review" else ANSWERS)[choice]
        if sent.get("verdict") == "edit":
            if lease.state == "answered":
                return  # Revising into or out of an edit has tests of its own.
            sent = sent | {"question": f"What is in place {lease.id}?"}
        elif (lease.counted or {}).get("verdict") == "edit":
            return
        reply = self.apis[lease.who].post(f"assignments/{lease.id}/submit", answer=sent)
        if lease.who not in self.members:
            assert reply.status_code == 404
            return
        outcome = self.enter(lease, {k: v for k, v in sent.items() if k != "insist"})
        if outcome == "late":
            assert reply.status_code == 409
        else:
            assert reply.json() == {"saved": True}, "the reply is the same, whatever followed"

    def enter(self, lease, body):
        """Put an answer in the books, and return what must become of it."""
        accepted = [one for one in lease.sent if one[1] != "late"]
        for earlier, outcome in accepted[-1:] + [one for one in lease.sent if one[1] == "late"]:
            if earlier == body:
                return outcome
        if lease.state == "answered":
            outcome = "counted"
            if (lease.subject, lease.stage) in self.relied_on:
                outcome = "uncounted"
            if (lease.who, lease.subject) in self.barred:
                outcome = "uncounted"
            if lease.minutes > WINDOW:
                outcome = "late"
        elif lease.state == "held" or lease.subject in self.open_to(lease.who, lease.stage):
            outcome, lease.state, lease.minutes = "counted", "answered", 0
        else:
            outcome = "late"
            self.bar(lease.who, lease.subject)
        lease.sent.append((body, outcome))
        if lease.stage == "review" and outcome == "counted" and body["verdict"] != "accept":
            self.end(self.on(lease.subject), "lapsed")
            if body["verdict"] == "edit":
                [image] = [i for i, asked in self.asked.items() if asked.subject == lease.subject]
                self.word(image, lease.who)
        return outcome

    @precondition(lambda self: self.has("held", "lapsed"))
    @rule(back=recent)
    def skip(self, back):
        lease = self.pick(back, "held", "lapsed")
        reply = self.apis[lease.who].post(f"assignments/{lease.id}/skip", reason="")
        assert reply.status_code == (200 if lease.who in self.members else 404)
        if lease.who in self.members:
            self.bar(lease.who, lease.subject)

    @precondition(lambda self: self.has("held", "lapsed"))
    @rule(back=recent)
    def save_draft(self, back):
        lease = self.pick(back, "held", "lapsed")
        reply = self.apis[lease.who].put(f"assignments/{lease.id}/draft", answer=ANSWERS[0])
        if lease.who not in self.members:
            assert reply.status_code == 404
        elif lease.state == "held" or lease.subject in self.open_to(lease.who, lease.stage):
            assert reply.status_code == 200
            lease.state, lease.minutes = "held", 0
        else:
            assert reply.status_code == 409

    @rule(minutes=st.sampled_from([7, 7, LEASE + 1]), swept=st.booleans())
    def wait(self, minutes, swept):
        """No sum of these is exactly a lease or a window, so the seconds of a run do not tell."""
        self.age(self.leases.values(), minutes, swept)

    def age(self, leases, minutes, swept):
        gone = timedelta(minutes=minutes)
        Assignment.objects.filter(pk__in=[lease.id for lease in leases]).update(
            expires_at=F("expires_at") - gone, revisable_until=F("revisable_until") - gone
        )
        for lease in leases:
            lease.minutes += minutes
        if swept:
            lapse_idle()
            self.end(self.idle(), "lapsed")

    @rule(who=people)
    def leave_or_return(self, who):
        if len(self.members) == len(NAMES):
            self.take_furthest(who)
            remove_member(self.project.memberships.get(user=self.users[who]))
            self.members.remove(who)
            self.end((lease for lease in self.leases.values() if lease.who == who), "lapsed")
        else:
            [away] = set(NAMES) - self.members
            add_member(self.project, self.users[away], ROLES)
            self.members.add(away)

    @rule(who=people, place=recent)
    def look_as_lead(self, who, place):
        item = list(self.images.values())[place % len(self.images)]
        if who in self.members:
            subjects = list(item.subjects.values_list("pk", flat=True))
            open_answers(enter(self.users[who], self.project.slug), item)
            if any(x.sent and x.who != who and x.subject in subjects for x in self.leases.values()):
                for subject in subjects:
                    self.bar(who, subject)

    @precondition(lambda self: self.golds())
    @rule(author=st.none() | people, place=recent)
    def write_question(self, author, place):
        """Without an author it is as a model's draft, which needs both of its reviews."""
        image = list(self.golds())[place % len(self.golds())]
        question = self.images[image].questions.exclude(state="stale").get()
        text = f"What is in sign {Wording.objects.count()}?"
        if author:
            wordings.write(question, text, self.users[author], insist=True)
        elif image not in self.asked:
            paused = wordings.pin_gold(lock_item(question.item_id))
            wordings.propose(Wording(question=question, text=text), paused=paused)
        else:
            return
        self.word(image, author)

    def word(self, image, author):
        if earlier := self.asked.get(image):
            self.end(self.on(earlier.subject), "lapsed")
            self.relied_on.add((earlier.subject, "review"))
        newest = Wording.objects.filter(question__item=self.images[image]).latest("pk")
        self.asked[image] = Asked(newest.pk, author)
        self.relied_on |= {(image, "annotate"), (image, "adjudicate")}

    @precondition(lambda self: self.golds() and self.versions < 2)
    @rule()
    def release(self):
        self.versions += 1
        job = jobs.run(start_release(self.project, str(self.versions)).job_id)
        assert job.state == "done", jobs.report_of(job)
        with default_storage.open(f"{job.release.folder}/benchmark.json") as file:
            items = json.load(file)["items"]
        accepted = {i: a for i, a in self.asked.items() if self.review_of(a) == "accepted"}
        assert {x["id"]: (x["answer"], x["decided_by"], len(x["questions"])) for x in items} == {
            self.images[image].key: (*gold, int(image in accepted))
            for image, gold in self.golds().items()
        }
        self.relied_on |= {(image, stage) for image in self.golds() for stage in STAGES}
        self.relied_on |= {(asked.subject, "review") for asked in accepted.values()}

    # What must hold after every step.

    @invariant()
    def the_database_agrees_with_the_books(self):
        self.every_answer_is_kept_once_and_never_changed()
        self.seats_have_their_holders_and_the_answers_that_count()
        self.each_pair_is_compared_once_and_gold_follows()
        self.a_question_is_accepted_by_two_people_or_not_at_all()

    def every_answer_is_kept_once_and_never_changed(self):
        stored = Answer.objects.order_by("assignment", "pk")
        assert list(stored.values_list("assignment", "body", "outcome")) == [
            (id_, *sent) for id_, lease in sorted(self.leases.items()) for sent in lease.sent
        ]

    def seats_have_their_holders_and_the_answers_that_count(self):
        seats = Seat.objects.exclude(holder=None)
        rows = seats.values_list("subject", "holder__username", "stage", "answer__body")
        found = {(subject, who): (stage, body) for subject, who, stage, body in rows}
        assert len(found) == len(rows), "people on a subject differ"
        authors = set(Wording.objects.values_list("pk", "author__username"))
        assert {place: seat for place, seat in found.items() if place not in authors} == {
            (lease.subject, lease.who): (lease.stage, lease.counted)
            for lease in self.leases.values()
            if lease.state in ("held", "answered")
        }

    def each_pair_is_compared_once_and_gold_follows(self):
        compared = {image: self.agreed(image) for image in self.images}
        assert sorted(Comparison.objects.values_list("subject", "agreed")) == [
            (image, agreed) for image, agreed in compared.items() if agreed is not None
        ]
        golds = Gold.objects.current().values_list("subject", "body", "decided_by")
        assert {image: tuple(gold) for image, *gold in golds} == self.golds()

    def a_question_is_accepted_by_two_people_or_not_at_all(self):
        worded = self.project.questions.exclude(wording=None)
        assert dict(worded.values_list("wording", "state")) == {
            asked.subject: self.review_of(asked) for asked in self.asked.values()
        }


@pytest.fixture
def new_workflow():
    project = make_project("regions", images=4)
    users = {name: member(project, name, *ROLES).user for name in NAMES}
    return partial(Workflow, project, users, {name: Api(user) for name, user in users.items()})


def test_the_queue_keeps_its_guarantees_whatever_people_do(new_workflow):
    limits = settings(
        max_examples=RUNS,
        stateful_step_count=STEPS,
        phases=[Phase.generate],  # Shrinking would take minutes, and the steps are printed.
        suppress_health_check=list(HealthCheck),
    )

    run_state_machine_as_test(new_workflow, settings=limits)


def test_the_turns_that_a_few_runs_may_miss(new_workflow, request):
    flow = new_workflow()
    request.addfinalizer(flow.teardown)

    def do(step, *arguments):
        result = step(*arguments)
        flow.the_database_agrees_with_the_books()
        return result

    def outcome(lease, choice):
        do(flow.submit, lease, choice)
        return lease.sent[-1][1]

    ann, bo = (do(flow.take, who, "annotate") for who in ("ann", "bo"))
    assert do(flow.take, "ann", "annotate") is ann
    do(flow.wait, LEASE + 1, True)
    cy = do(flow.take, "cy", "annotate")
    assert [outcome(ann, 0), outcome(bo, 0), outcome(cy, 0)] == ["counted", "late", "counted"]
    assert [outcome(cy, 0), outcome(cy, 1), len(cy.sent)] == ["counted", "counted", 2]
    assert [do(flow.take, who, "adjudicate") for who in ("ann", "bo")] == [None, None]

    do(flow.leave_or_return, "di")
    assert outcome(cy, 3) == "uncounted"
    do(flow.leave_or_return, "di")
    decision = do(flow.take, "di", "adjudicate")
    assert [outcome(decision, 0), outcome(decision, 1)] == ["counted", "counted"]
    do(flow.release)
    assert outcome(decision, 3) == "uncounted"

    do(flow.write_question, None, 0)
    first, second = (do(flow.take, who, "review") for who in ("ann", "bo"))
    assert [outcome(first, 0), outcome(second, 3)] == ["counted", "counted"]
    assert do(flow.take, "bo", "review") is None
    skipped = do(flow.take, "cy", "review")
    do(flow.skip, 0)
    do(flow.look_as_lead, "di", 0)
    assert [do(flow.take, who, "review") for who in ("cy", "di")] == [None, None]
    last = do(flow.take, "ann", "review")
    assert [outcome(skipped, 0), outcome(last, 0)] == ["late", "counted"]
    do(flow.release)
    assert outcome(last, 1) == "uncounted"
    do(flow.wait, WINDOW + 1, False)
    assert outcome(ann, 1) == "late"
