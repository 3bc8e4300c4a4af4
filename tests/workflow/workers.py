"""What annotators, adjudicators and reviewers do, with each reply checked against the books."""

from collections import defaultdict
from datetime import timedelta

from django.db.models import F

from annotation.access import get_project_access
from annotation.models import Assignment, Ineligibility, Seat
from annotation.queue.availability import count_available
from annotation.queue.leases import lapse_idle
from annotation.stages.base import STAGES, get_displayed_stage
from tests.questions.support import lines
from tests.support.factories import pairs
from tests.workflow.expected import LEASE, SECOND_LOOKS, SHOW_GOLD, WINDOW, Task, texts_in

ANSWERS = {
    "regions": [lines(*t) for t in (["OPEN"], ["OPEN", "SALE"], ["OPEN", "SOLD"], ["EXIT "], [])],
    "corrections": [
        pairs(*both)
        for both in (
            [("teh", "the")],
            [("teh", "the"), ("adn", "and")],
            [("teh", "ten")],
            [("adn", "and ")],
            [],
        )
    ],
}
OPEN_TO_ANY_MEMBER = ("screen", "annotate", "adjudicate", "review", "transcribe", "proofread")
"""The stages at which only the role, a bar and another seat on the subject rule a person out."""


class WorkerSteps:
    # Steps.

    def work(self):
        if task := self.take_some():
            self.submit(task)
            if task.body and task.stage != "entry" and not self.revised[task.stage]:
                self.check()
                self.submit(task)

    def open_and_leave(self):
        self.take_some()

    def ask(self):
        stage = self.rng.choice(sorted(self.stages))
        self.take(self.rng.choice(self.people_for(stage)), stage)

    def answer_from_an_old_tab(self):
        if task := self.pick("held", "lapsed", "left", "outdated"):
            self.submit(task)

    def revise(self):
        """Mostly within the ten minutes, and at the stage that has been revised least."""
        recent = [t for t in self.tasks.values() if t.body and t.minutes < WINDOW]
        if recent and self.rng.random() < 0.5:
            self.rng.shuffle(recent)
            self.submit(min(recent, key=lambda task: self.revised[task.stage]))
        elif task := self.pick("answered", "outdated"):
            self.submit(task)

    def revise_under_later_work(self):
        """An answer on an image that somebody else has worked on since."""
        if later := self.pick("held", "answered"):
            earlier = self.on(later.image, *STAGES)
            if earlier := [task for task in earlier if task.body and task.id < later.id]:
                self.submit(self.rng.choice(earlier))

    def revise_the_note(self):
        if task := self.pick("answered"):
            self.submit(task, task.body, f"Note {self.clock}.")

    def save_draft(self):
        if task := self.pick("held", "lapsed", "outdated"):
            path, draft = f"assignments/{task.id}/draft", {"typed": self.clock}
            version = Assignment.objects.get(pk=task.id).draft_version
            reply = self.send(task.who, path, "put", answer=draft, draft_version=version)
            self.assert_seat_kept(task, reply)
            if reply.status_code == 200:
                old_tab = self.send(task.who, path, "put", answer={}, draft_version=version)
                assert old_tab.json()["code"] == "stale_draft"
            assert Assignment.objects.get(pk=task.id).draft == draft

    def skip(self):
        if (task := self.pick("held")) is None:
            return
        assert self.send(task.who, f"assignments/{task.id}/skip").status_code == 200
        if self.rng.random() < 0.5:
            self.ineligible.add((task.who, task.subject))
            return
        reply = self.send(task.who, f"assignments/{task.id}/unskip")
        assert reply.json()["assignment"]["id"] == task.id, "a skip can be undone"

    def flag(self):
        if task := self.take_some() if self.rng.random() < 0.7 else self.pick("answered"):
            reason = self.rng.choice(["personal", "personal", "unreadable"])
            reply = self.send(task.who, f"assignments/{task.id}/flag", reason=reason)
            assert reply.status_code == 200
            self.flags[task.image].add((task.who, reason))

    def read_recent(self):
        if task := self.pick("answered"):
            stage = get_displayed_stage(task.stage).name
            reply = self.apis[task.who].get("projects/signs/recent", stage=stage).json()
            shown = {one["id"]: (one["answer"], one["note"]) for one in reply["assignments"]}
            assert shown == {
                t.id: (t.body, t.note)
                for t in self.tasks.values()
                if (t.who, get_displayed_stage(t.stage).name, t.state)
                == (task.who, stage, "answered")
                and t.minutes < WINDOW
                and not self.is_withheld(t.image)
            }

    def wait(self):
        """No sum of these is exactly a lease or a window, so the seconds of a run do not matter."""
        minutes = self.rng.choice([7, 7, LEASE + 1])
        gone = timedelta(minutes=minutes)
        Assignment.objects.update(
            expires_at=F("expires_at") - gone, revisable_until=F("revisable_until") - gone
        )
        for task in self.tasks.values():
            task.minutes += minutes * bool(task.body)
        if self.rng.random() < 0.5:
            lapse_idle()

    # Requests.

    def send(self, who, path, method="post", **body):
        """Send a request. Now and then send it again, which must change nothing."""
        self.clock += 1
        request = getattr(self.apis[who], method)
        reply = request(path, **body)
        if self.rng.random() < 0.15:
            before = self.snapshot()
            assert request(path, **body).status_code == reply.status_code
            assert self.snapshot() == before, "a repeated request changes nothing"
        return reply

    def take_some(self):
        """Take a seat, mostly at the stage that has had the fewest answers."""
        offered = defaultdict(set)
        seats = self.project.seats.filter(on_offer=True)
        for stage, subject, image in seats.values_list("stage", "subject", "subject__item"):
            offered[stage].add((subject, image))
        stages = self.rng.sample(sorted(offered), len(offered))
        if self.rng.random() < 0.6:
            stages.sort(key=self.answered.__getitem__)
        else:
            stages.sort(key=lambda stage: stage not in ("annotate", "adjudicate"))
        untested = self.project.memberships.filter(admitted=False, project__pass_mark__gt=0)
        waiting = set(untested.values_list("user__username", flat=True)) - {"lead"}
        for stage in stages:
            people = [
                who
                for who in self.people_for(stage)
                if who not in waiting or stage not in ("annotate", "practice")
                if any(self.is_new_to(who, stage, *place) for place in offered[stage])
            ]
            if people and (
                task := self.take(self.rng.choice(people), get_displayed_stage(stage).name)
            ):
                return task
        return None

    def take(self, who, stage):
        access = get_project_access(self.users[who], self.project.slug)
        count = count_available([(access, STAGES[stage])], limit=99)[0]
        plain = stage in OPEN_TO_ANY_MEMBER and access.is_admitted_to(STAGES[stage])
        free = self.free_seats(who, stage) if plain else []
        holding = Assignment.objects.filter(holder=access.user, stage=stage, state="held")
        held = holding.order_by("taken_at").values_list("pk", flat=True).first()
        self.clock += 1
        given = self.apis[who].post("projects/signs/next", stage=stage).json()["assignment"]
        if given is None:
            assert not any([count, free, held]), "“empty” is true, as is the home page's count"
            return None
        row = Assignment.objects.select_related("subject").get(pk=given["id"])
        assert row.pk == held or not held or row.stage == "practice", "asking again is the same"
        if row.stage == "annotate" and not held and any(seat.other_holders for seat in free):
            assert row.subject.seats.exclude(holder=None).count() == 2, "started images come first"
        subject = row.subject
        if (task := self.tasks.get(row.pk)) is None:
            task = Task(row.pk, who, row.stage, subject.pk, subject.item_id, self.clock)
            self.tasks[row.pk] = task
            self.by_image[task.image].append(task)
            self.by_subject[task.subject].append(task)
        task.state, task.shown = "held", given
        self.assert_may_see(task, given)
        return task

    def submit(self, task, body=None, note=""):
        if task.who not in self.members:
            assert self.send(task.who, f"assignments/{task.id}/submit").status_code == 404
            return
        body = body or self.answer_for(task)
        sent = body | {"insist": True} if body.get("verdict") == "edit" else body
        is_revision = task.state == "answered"
        had_seat = task.state == "held" or self.could_regain(task)
        reply = self.send(task.who, f"assignments/{task.id}/submit", answer=sent, note=note)
        if reply.status_code == 400:  # The same edit or transcript may no longer fit the gold.
            assert task.stage in ("review", "transcribe", "proofread"), reply.json()
            return
        if task.state == "outdated" and Assignment.objects.get(pk=task.id).draft == sent:
            assert reply.json()["code"] == "changed"  # It no longer fits, so it is kept as a draft.
            return
        code, stored = reply.json().get("code"), self.stored_form(task, body)
        if is_revision and (stored, note) == (task.body, task.note):
            assert reply.status_code == 200
            return
        if not is_revision:
            self.assert_seat_kept(task, reply, had_seat)
        elif task.minutes > WINDOW:
            assert code == "too_late"
        elif self.has_seen_results(task):
            assert code == "seen_results"
        elif not self.may_have_learnt(task):
            assert code is None, f"a revision within ten minutes counts: {task}"

        if reply.status_code != 200:
            assert reply.status_code == 409
            task.sent += [] if (stored, note, "late") in task.sent else [(stored, note, "late")]
            if code == "seat_lost":
                self.ineligible.add((task.who, task.subject))
            return
        assert reply.json().keys() - {"feedback"} == {"saved"}, "the reply reveals nothing"
        assert ("feedback" in reply.json()) <= (task.stage == "entry")
        (self.revised if is_revision else self.answered)[task.stage] += 1
        if stored != task.body:
            task.changed_at = self.clock
            self.touched.add(task.image)
            if task.stage == "screen":
                self.follow_verdict(task, stored)
        task.body, task.note = stored, note
        task.sent.append((stored, note, "counted"))

    # What is expected.

    def assert_may_see(self, task, given):
        image = task.image
        assert not self.is_paused(image), "a withheld or rejected image is offered at no stage"
        assert (task.who, task.subject) not in self.ineligible
        own = [t for t in self.on(image, *STAGES) if t.who == task.who and t is not task]
        assert not [t for t in own if t.subject == task.subject and t.state == "answered"]
        if task.stage in SECOND_LOOKS:
            assert not [t for t in own if t.stage == "annotate" and t.body]
        if task.stage.startswith("baseline"):
            assert not [t for t in own if t.subject != task.subject]
        if task.stage == "adjudicate":
            blind = self.rounds(image)[task.subject]
            assert all(one.body in given["answers"] for one in blind), "the desk is up to date"
        if "gold" in given:
            assert texts_in(given["gold"]) == (self.gold(image) or []), "the gold is up to date"

    def assert_seat_kept(self, task, reply, had_seat=None):
        code = reply.json().get("code")
        if task.state == "outdated":
            assert code == "changed"
        elif task.state == "lapsed" and self.is_paused(task.image):
            assert code == "paused" or self.may_have_learnt(task), (
                "a flag makes nobody else ineligible"
            )
        elif (had_seat or task.state == "held") and not self.may_have_learnt(task):
            assert reply.status_code == 200, "an answer counts while there is a seat"

    def may_have_learnt(self, task):
        """Whether other work may have made the holder ineligible, which has its own tests."""
        own = [t for t in self.on(task.image, *STAGES) if t.who == task.who]
        on_demand = task.stage in SECOND_LOOKS or task.stage.startswith("baseline")
        elsewhere = any(t.subject != task.subject for t in own)
        return (on_demand and elsewhere) or (task.who, task.image) in self.looked

    def free_seats(self, who, stage):
        user = self.users[who]
        seats = Seat.objects.filter(stage=stage, holder=None, subject__paused=False)
        return list(
            seats.exclude(subject__seats__holder=user).exclude(subject__ineligibilities__user=user)
        )

    def could_regain(self, task):
        seats = self.free_seats(task.who, task.stage) if task.state == "lapsed" else []
        return any(seat.subject_id == task.subject and seat.on_offer for seat in seats)

    def follow_verdict(self, task, verdict):
        item = self.project.items.get(pk=task.image)
        if verdict["keep"]:
            self.rejected.discard(task.image)
            if self.excluded.get(task.image) == task.who:
                del self.excluded[task.image]
        elif self.rounds(task.image) or item.state == "practice":
            self.excluded.setdefault(task.image, task.who)
        else:
            self.rejected.add(task.image)

    # Choices.

    def pick(self, *states):
        """One of the latest tasks in these states."""
        tasks = [t for t in self.tasks.values() if t.state in states and t.who in self.members]
        return self.rng.choice(tasks[-12:]) if tasks else None

    def is_new_to(self, who, stage, subject, image):
        """A guess at whether they may take the seat, which saves asking an empty queue."""
        own = [t for t in self.by_image[image] if t.who == who and t.stage != "screen"]
        if stage in (*OPEN_TO_ANY_MEMBER, "pilot", "known"):
            own = [t for t in own if t.subject == subject and t.state not in ("lapsed", "outdated")]
        elif stage in SECOND_LOOKS:
            own = [t for t in own if t.stage == "annotate"]
        return not own and (who, subject) not in self.ineligible

    def answer_for(self, task):
        rng = self.rng
        if task.stage == "screen":
            return {"keep": True} if rng.random() < 0.75 else {"keep": False, "reason": "no_text"}
        if task.stage == "review":
            verdict = rng.choices(["accept", "edit", "reject", "wrong_gold"], [7, 1, 1, 1])[0]
            edit = {"question": f"What is in place {self.clock}?"} if verdict == "edit" else {}
            return {"verdict": verdict} | edit
        if task.stage == "baseline-questions":
            return {"text": rng.choice(["OPEN", "SALE"])}
        if task.stage in SHOW_GOLD and task.stage not in SECOND_LOOKS:
            return {"text": rng.choice(["teh adn", "teh adn gap", "teh gap"])}
        return rng.choices(ANSWERS[self.project.kind_name], [8, 3, 1, 1, 1])[0]

    def stored_form(self, task, body):
        if self.project.kind.field in body:
            return self.project.kind.clean(body, self.project.taxonomy, (400, 300))
        return body

    def snapshot(self):
        return (
            list(Assignment.objects.order_by("pk").values_list("pk", "state", "draft_version")),
            list(Seat.objects.order_by("pk").values_list("pk", "holder", "answer", "on_offer")),
            Ineligibility.objects.count(),
            [
                self.project.items.filter(**{f"{rows}__isnull": False}).count()
                for rows in ("subjects__assignments__answers", "golds", "flags", "events")
            ],
        )
