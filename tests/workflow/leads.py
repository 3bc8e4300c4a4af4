"""What a lead does. A refusal with a message is an acceptable result of any of these steps."""

from adjudication import rechecks
from adjudication.gold import relabel
from adjudication.models import Gold
from annotation.access import get_project_access
from annotation.blindness import open_answers
from annotation.images import flags
from annotation.models import Flag
from annotation.projects.members import add_member, remove_member
from annotation.stages import screening
from evaluation import baselines
from evaluation.models import Run
from questions import wordings
from study import bulk, checks, entry_test, pilots, practice, rounds
from study.models import Practice
from study.plan import change_plan
from tests.evaluation.baselines.support import freeze, released
from tests.support.factories import Api, add_images, member
from tests.workflow.expected import texts_in

ROLES = ("annotator", "adjudicator", "reviewer")


class LeadSteps:
    def add_images(self):
        if self.project.items.filter(state__in=["candidate", "new"], excluded=False).count() < 3:
            add_images(self.project, 2)

    def hire(self):
        """Newcomers take the entry test, and can answer a baseline."""
        if len(self.users) < 14:
            self.join(f"new{len(self.users)}", "annotator")

    def admit(self):
        for record in entry_test.waiting_for_lead(self.project):
            entry_test.admit(self.project, record.member.user.pk)

    def remove_or_return_member(self):
        if away := sorted(set(self.users) - self.members):
            add_member(self.project, self.users[away[0]], ROLES)
            entry_test.admit(self.project, self.users[away[0]].pk)
            self.members.add(away[0])
        else:
            who = self.rng.choice(["ann", "bo", "cy"])
            remove_member(self.project.memberships.get(user=self.users[who]))
            self.members.remove(who)

    def exclude(self):
        for item in self.some(1):
            self.twice(flags.exclude, item, self.lead)
            self.excluded.setdefault(item.pk, "lead")
            self.settle_flags(item)

    def return_images(self):
        waiting = {*self.excluded, *(image for image, raised in self.flags.items() if raised)}
        waiting |= set(Flag.objects.filter(outcome="open").values_list("item", flat=True))
        for item in self.some(2, pk__in=waiting):
            self.twice(flags.restore, item, self.lead)
            self.excluded.pop(item.pk, None)
            self.settle_flags(item)

    def keep(self):
        images = [item.pk for item in self.some(2, state__in=screening.NOT_KEPT, excluded=False)]
        screening.keep(images, by=self.lead)
        self.rejected -= set(images)

    def look_at_answers(self):
        for item in self.some(1):
            open_answers(get_project_access(self.lead, self.project.slug), item)
            self.looked.add(("lead", item.pk))

    def start_or_close_pilot(self):
        if pilot := self.project.pilots.filter(closed_at=None).first():
            pilots.close(pilot)
        else:
            pilots.start(self.project, self.some_ids(2))

    def start_or_stop_round(self):
        if self.rng.random() < 0.25 and (latest := self.project.rounds.last()):
            self.twice(bulk.stop_round, latest)
        else:
            rounds.start(self.project, self.some_ids(1, state__in=["gold", "disputed"]))

    def add_practice(self):
        uses = sorted(Practice.Use, key=lambda use: Practice.objects.filter(use=use).count())
        state = "new" if not self.answered["known"] else self.rng.choice(["new", "gold"])
        practice.add(self.project, self.some_ids(1, state=state), uses[0])
        if uses[0] == Practice.Use.ENTRY:
            change_plan(self.project, pass_mark=50)

    def correct_or_retire_practice(self):
        for item in self.some(1, practice__known__isnull=False):
            self.touched.add(item.pk)
            if self.rng.random() < 0.3:
                practice.retire(item.practice)
            else:
                self.twice(practice.correct, item.practice, self.lead)
                self.work_is_reopened_only_for_a_reason()
                while task := self.take("lead", "known"):
                    self.submit(task)

    def send_gold_back(self):
        if self.rng.random() < 0.5:
            self.twice(checks.send_back, self.project, self.some_ids(1, state="gold"), "Look.")
        else:
            checks.draw_spot_checks(self.project, 1)

    def send_suspects(self):
        self.twice(rechecks.send, self.project, self.some(1, state="gold"), [])

    def relabel(self):
        for item in self.some(1, state="gold"):
            label = self.rng.choice(list(self.project.taxonomy.labels))
            relabel(item, Gold.objects.current().get(item=item).pk, 0, label, self.lead)

    def write_question(self):
        """A model's draft needs both of its reviews, and a person's wording only one."""
        questions = self.project.questions.exclude(state="stale").order_by("pk")
        if not (questions := list(questions.filter(wording=None) or questions)):
            return
        question, text = self.rng.choice(questions), f"What is in sign {self.clock}?"
        self.touched.add(question.item_id)
        if question.wording is None and self.rng.random() < 0.4:
            wording = wordings.Wording(question=question, text=text)
            wordings.propose(wording, paused=self.is_paused(question.item_id))
        else:
            self.twice(wordings.write, question, text, self.lead, insist=True)

    def withdraw_question(self):
        if questions := list(self.project.questions.exclude(wording=None).order_by("pk")):
            self.touched.add((question := self.rng.choice(questions)).item_id)
            self.twice(wordings.withdraw, question, by=self.lead)

    def release(self):
        """Freeze a release, and ask people for a baseline on it."""
        sent_back = {"rechecks__reason": "sent_back", "rechecks__changed": None}
        held = {*self.some_ids(99, flags__outcome="open"), *self.some_ids(99, **sent_back)}
        expected = {
            item.key: gold
            for item in self.project.items.exclude(pk__in=[*held, *self.excluded])
            if (gold := self.gold(item.pk)) is not None
        }
        if not expected:
            return
        items = released(release := freeze(self.project, str(self.clock)))
        self.clock += 1
        assert {key: texts_in(item["answer"]) for key, item in items.items()} == expected
        accepted = self.project.questions.filter(state="accepted", item__key__in=expected)
        assert sum(len(item["questions"]) for item in items.values()) == accepted.count()
        for run in Run.objects.filter(finished_at=None):
            baselines.close(run)
        baselines.start(release, 2, seed=1)

    def join(self, name, *roles):
        self.users[name] = member(self.project, name, *roles).user
        self.apis[name] = Api(self.users[name])
        self.members.add(name)

    def settle_flags(self, item):
        self.flags[item.pk].clear()
        self.touched.add(item.pk)

    def twice(self, action, *arguments, **options):
        action(*arguments, **options)
        before = self.snapshot()
        action(*arguments, **options)
        assert self.snapshot() == before, "a repeated request changes nothing"

    def some(self, most, **conditions):
        items = list(self.project.items.filter(**conditions).distinct().order_by("pk"))
        return self.rng.sample(items, min(most, len(items)))

    def some_ids(self, most, **conditions):
        return [item.pk for item in self.some(most, **conditions)]
