"""What people do, with each reply and the database held to the books."""

import json
from datetime import timedelta

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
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
from tests.apps.workflow.books import LEASE, WINDOW, Asked, Books, Lease
from tests.support.factories import region

NAMES = ("ann", "bo", "cy", "di")
STAGES = ("annotate", "adjudicate", "review")
ROLES = ("annotator", "adjudicator", "reviewer", "lead")
ANSWERS = [{"regions": [region(text)]} for text in ("OPEN", "EXIT", "OPEN", "SALE")]
VERDICTS = [{"verdict": v} for v in ("accept", "reject", "accept")]
VERDICTS.append({"verdict": "edit", "question": "What else is there?", "insist": True})

people, stages = st.sampled_from(NAMES), st.sampled_from(STAGES)
choices = st.integers(0, len(ANSWERS) - 1)
recent = st.integers(0, 5)


class Workflow(Books, RuleBasedStateMachine):
    def __init__(self, project, users, apis):
        RuleBasedStateMachine.__init__(self)
        self.project, self.users, self.apis = project, users, apis
        Books.__init__(self, {i.subjects.get().pk: i for i in project.items.order_by("pk")})
        self.members = set(NAMES)
        self.versions = 0
        self.undo = transaction.atomic()
        self.undo.__enter__()

    def teardown(self):
        transaction.set_rollback(True)
        self.undo.__exit__(None, None, None)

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
