"""What must hold after every step."""

import json
import re
from collections import Counter, defaultdict

from adjudication.models import Comparison, Gold, Recheck
from annotation.models import Answer, Assignment, Ineligibility, Seat, Subject
from annotation.queue.seats import LockedSubject
from evaluation.models import Prediction, SampledCase
from study.models import Attempt, Transcript
from tests.workflow.expected import NEVER_OUTDATED, texts_in


class Invariants:
    def check(self):
        self.work_is_reopened_only_for_a_reason()
        self.every_answer_is_kept_once_and_never_changed()
        self.the_last_acknowledged_answer_is_on_its_seat()
        self.each_pair_is_compared_and_gold_is_valid_and_follows()
        self.no_work_is_lost_or_offered_wrongly()
        self.marks_transcripts_and_predictions_follow()
        self.a_question_is_accepted_by_two_people_or_not_at_all()
        self.touched.clear()

    def work_is_reopened_only_for_a_reason(self):
        for pk, state in Assignment.objects.filter(pk__in=self.tasks).values_list("pk", "state"):
            task = self.tasks[pk]
            if state == "outdated" != task.state:
                assert task.image in self.touched
                assert task.stage not in NEVER_OUTDATED
                assert task.stage != "annotate" or not task.body
            assert task.state != "outdated" or state == "outdated"
            assert (state == "answered") == bool(task.body) or state == "outdated"
            task.state = state

    def every_answer_is_kept_once_and_never_changed(self):
        stored = Answer.objects.order_by("assignment", "pk")
        assert list(stored.values_list("assignment", "body", "note", "outcome")) == [
            (pk, *sent) for pk, task in sorted(self.tasks.items()) for sent in task.sent
        ]

    def the_last_acknowledged_answer_is_on_its_seat(self):
        seats = Seat.objects.exclude(holder=None).exclude(
            stage="review", position=0, subject__wording__author__isnull=False
        )
        rows = seats.values_list(
            "subject", "holder__username", "stage", "answer__body", "answer__note"
        )
        assert {(subject, who): tuple(rest) for subject, who, *rest in rows} == {
            (task.subject, task.who): (task.stage, task.body, task.body and task.note)
            for task in self.tasks.values()
            if task.state in ("held", "answered")
        }

    def each_pair_is_compared_and_gold_is_valid_and_follows(self):
        project, items = self.project, dict(self.project.items.values_list("pk", "state"))
        rows = Comparison.objects.values_list(
            "subject", "agreed", "answer_a__seat__subject", "answer_b__seat__subject"
        )
        assert {subject: tuple(rest) for subject, *rest in rows} == {
            subject: (texts_in(a.body) == texts_in(b.body), subject, subject)
            for image in items
            for subject, (a, b) in self.rounds(image).items()
        }
        golds = dict(Gold.objects.current().values_list("item", "body"))
        for image, state in items.items():
            body = golds.get(image)
            assert (body and texts_in(body)) == self.gold(image), f"the gold of image {image}"
            assert (state == "gold") == bool(body)
            assert (state == "disputed") == bool(self.rounds(image) and not body)
            assert (state == "rejected") == (image in self.rejected)
            if body and repr(body) not in self.valid_golds:
                assert body == project.kind.clean(body, project.taxonomy, (400, 300))
                assert body == project.kind.as_gold(body, project.rules)
                assert not re.search(r'\w "', json.dumps(body)), "no text ends in a space"
                self.valid_golds.add(repr(body))

    def no_work_is_lost_or_offered_wrongly(self):
        seats, waiting = defaultdict(list), defaultdict(Counter)
        for seat in Seat.objects.order_by("position"):
            seats[seat.subject_id].append(seat)
        for subject in Subject.objects.all():
            locked, image = LockedSubject(subject, seats[subject.pk]), subject.item_id
            assert not any([locked.update_offer(seat) for seat in locked.seats])  # noqa: C419
            for seat in (seat for seat in locked.seats if not seat.answer_id):
                assert subject.paused == self.is_paused(image)
                waiting[image][seat.stage] += not seat.deferred
        checked = Transcript.objects.filter(current=True, checked=True)
        transcribed = set(checked.values_list("item", flat=True))
        needs = {"candidate": "screen", "new": "annotate", "started": "annotate"}
        for image, state, excluded in self.project.items.values_list("pk", "state", "excluded"):
            assert excluded == (image in self.excluded)
            assert state not in needs or waiting[image][needs[state]]
            assert state != "disputed" or waiting[image]["adjudicate"] == 1
            if self.project.has_oracle and state == "gold":
                typing = waiting[image]["transcribe"] + waiting[image]["proofread"]
                assert typing or image in transcribed
        looks = set(Recheck.objects.filter(changed=None).values_list("item", flat=True))
        for image, stages in waiting.items():
            wanted = image in looks and self.gold(image) is not None
            assert stages["check"] + stages["recheck"] == wanted
        ineligibilities = Ineligibility.objects.filter(reason__in=["skipped", "late"])
        assert set(ineligibilities.values_list("user__username", "subject")) == self.ineligible

    def marks_transcripts_and_predictions_follow(self):
        attempts = Attempt.objects.values_list(
            "practice", "practice__use", "user__username", "right"
        )
        for subject, use, who, right in attempts:
            [task] = [task for task in self.counting(subject, use) if task.who == who]
            given = [texts_in(one.body) for one in self.counting(subject, "known")]
            if (known := given[0] if given else self.gold(task.image)) is not None:
                assert right == (texts_in(task.body) == known)
        for subject, text, checked in Transcript.objects.filter(current=True).values_list(
            "pk", "text", "checked"
        ):
            typed, read = (self.counting(subject, s) for s in ("transcribe", "proofread"))
            assert checked == bool(read)
            assert not typed or text == (read or typed)[0].body["text"]
        predictions = Prediction.objects.values_list("run", "case_id", "answer")
        predicted = {(run, case): answer for run, case, answer in predictions}
        for subject, run, case in SampledCase.objects.values_list("pk", "run", "case_id"):
            given = [task.body for task in self.by_subject[subject] if task.body]
            assert predicted.get((run, case)) == next(iter(given), None)

    def a_question_is_accepted_by_two_people_or_not_at_all(self):
        asked, offered = defaultdict(list), Seat.objects.filter(stage="review", holder=None)
        in_review = set()
        for question in self.project.questions.exclude(state="stale").select_related("wording"):
            asked[question.item_id].append(question.answer)
            if (wording := question.wording) is None or wording.withdrawal_id:
                continue
            reviews = self.counting(wording.pk, "review")
            verdicts = Counter(task.body["verdict"] for task in reviews)
            agreed = verdicts["accept"] + bool(wording.author_id) == 2
            objection = (
                "wrong_gold" if verdicts["wrong_gold"] else verdicts["reject"] and "rejected"
            )
            assert question.state == (objection or ("accepted" if agreed else "in_review"))
            in_review |= {wording.pk} if question.state == "in_review" else set()
            for task in reviews if agreed else ():
                seen = len(task.shown["question"]["other_regions"]) + 1
                assert seen >= len(self.gold(task.image)), "its reviewers saw every region"
        held = {t.subject for t in self.tasks.values() if (t.stage, t.state) == ("review", "held")}
        assert set(offered.values_list("subject", flat=True)) | held == in_review
        if self.project.kind.has_questions:
            for image in self.project.items.values_list("pk", flat=True):
                assert sorted(asked[image]) == (self.gold(image) or [])
