from functools import partial

import pytest
from django.db import IntegrityError

from adjudication.models import Gold
from adjudication.stats.agreement import agreement_of
from adjudication.stats.overview import compute_overview
from annotation.blindness import open_answers, record_found
from annotation.images import flags
from annotation.images.items import add_items
from annotation.models import Flag, Item, Membership, Seat
from annotation.projects.members import change_member
from annotation.queue import leases
from annotation.queue.answering import submit
from annotation.queue.conflicts import SeatLostError
from annotation.queue.unassignable import unassignable_seats
from evaluation import baselines
from evaluation.models import Run
from questions.wordings import write
from study import rounds
from tests.evaluation.baselines.support import accept_questions, freeze, with_gold, work_through
from tests.questions.support import lines
from tests.support.factories import (
    Api,
    add_images,
    answer,
    make_project,
    member,
    pairs,
    take,
    together,
)
from twinread.errors import InputError

TYPO, CLEAN = pairs(("teh", "the")), pairs()
STAGE, QUESTIONS = "baseline", "baseline-questions"


@pytest.fixture
def project():
    return make_project()


@pytest.fixture
def items(project):
    return with_gold(project, TYPO, TYPO, CLEAN, CLEAN)


@pytest.fixture
def release(project, items):
    return freeze(project)


@pytest.fixture
def run(release):
    return baselines.start(release, 4, seed=7)


@pytest.fixture
def new(project):
    return member(project, "new")


def fresh(run):
    return Run.objects.get(pk=run.pk)


def test_the_last_answer_finishes_the_run_and_changes_nothing_else(project, run, new):
    def standing():
        overview = compute_overview(project)
        golds = list(Gold.objects.values())
        states = list(project.items.order_by("pk").values("state"))
        return agreement_of(project), golds, states, overview.annotators, overview.effort.volumes

    before = standing()
    for _ in range(3):
        answer(new, TYPO, STAGE, seconds=4)
    assert fresh(run).finished_at is None

    last = answer(member(project, "newer"), CLEAN, STAGE)
    assert fresh(run).finished_at
    submit(last, TYPO)

    run = fresh(run)
    assert run.score["image_detection"] | {"tp": 2, "fp": 2} == run.score["image_detection"]
    assert run.settings == {"seed": 7, "drawn": 4, "people": 2}
    assert [p.answer for p in run.predictions.all()] == [TYPO] * 4
    assert standing() == before
    assert compute_overview(project).uncounted == 0


def test_a_revision_counts_while_the_baseline_is_open(run, new):
    submit(answer(new, TYPO, STAGE), CLEAN)

    assert run.predictions.get().answer == CLEAN


def test_a_fresh_round_does_not_keep_a_revision_from_counting(project, run, new):
    assignment = answer(new, TYPO, STAGE)
    rounds.start(project, [assignment.item.pk])

    submit(assignment, CLEAN)

    assert run.predictions.get().answer == CLEAN


def test_the_seat_shows_neither_gold_nor_the_files_name(run, new):
    seat = Api(new.user).post("projects/signs/next", stage=STAGE).json()["assignment"]

    assert seat.keys() == {
        "id",
        "stage",
        "expires_at",
        "draft",
        "draft_version",
        "guideline_version",
        "item",
    }
    assert seat["item"]["name"] == seat["item"]["id"]


@pytest.mark.parametrize(
    ("name", "role"), [("a1", "annotator"), ("x", "lead"), ("x", "researcher")]
)
def test_users_who_know_the_gold_get_no_task(project, run, name, role):
    assert take(member(project, name, "annotator", role), STAGE) is None


def test_an_admin_gets_no_task(project, run, new):
    new.user.is_admin = True
    new.user.save()

    assert take(member(project, "new"), STAGE) is None


@pytest.mark.parametrize("how", ["skipped", "lapsed", "opened", "elsewhere"])
def test_a_user_who_has_seen_an_image_is_ineligible(how):
    project = make_project(images=1)
    seen, person = project.items.get(), member(project, "person", "annotator", "lead")
    if how == "skipped":
        leases.skip(take(person))
    elif how == "lapsed":
        take(person)
        leases.lapse(leases.held())
    elif how == "elsewhere":
        other = make_project(slug="other")
        add_items(other, [Item(image=seen.image, name="x", original_sha256="0")])
        take(member(other, "person"))
    for name in ("a1", "a2"):
        answer(member(project, name), TYPO)
    if how == "opened":
        open_answers(person, seen)
    change_member(Membership.objects.get(project=project, user=person.user), ["annotator"], [])
    unseen = with_gold(project, TYPO)
    run = baselines.start(freeze(project), 2, 1)

    assert list(work_through(member(project, "person"), STAGE, lambda _: TYPO)) == unseen
    assert baselines.progress_of(run) == (1, 2, 1, 0)
    assert [seat.subject.item for seat in unassignable_seats(project)] == [seen]


def test_a_user_who_gains_access_to_the_release_loses_their_seat(project, run, new):
    assignment = take(new, STAGE)
    member(project, "new", "researcher")

    with pytest.raises(SeatLostError):
        submit(assignment, TYPO)

    assert not run.predictions.exists()
    assert len(work_through(member(project, "newer"), STAGE, lambda _: TYPO)) == 4


def test_work_is_unassignable_until_a_member_has_the_language(project, run):
    member(project, "zh", languages=["zh"])
    member(project, "lead", "lead", "annotator")
    assert baselines.progress_of(run).unassignable == unassignable_seats(project).count() == 4

    member(project, "en", languages=["en"])

    assert baselines.progress_of(run).unassignable == unassignable_seats(project).count() == 0


def test_closing_early_shrinks_the_sample_permanently(project, items, run, new):
    answered, held = answer(new, CLEAN, STAGE), take(new, STAGE)

    baselines.close(run)
    baselines.close(run)

    assert fresh(run).case_ids == [answered.item.key]
    assert (fresh(run).score["n"], fresh(run).score["missing"]) == (1, 0)
    with pytest.raises(SeatLostError):
        submit(held, CLEAN)
    for item in items:
        flags.restore(item, new.user)
    assert take(member(project, "newer"), STAGE) is None


def test_closing_with_no_answer_discards_it_and_the_seed_draws_it_again(release, new):
    first = baselines.start(release, 2, 5)
    with pytest.raises(InputError, match="open baseline"):
        baselines.start(release, 2, 5)

    baselines.close(first)

    assert not Run.objects.exists()
    assert take(new, STAGE) is None
    assert baselines.start(release, 2, 5).case_ids == first.case_ids


def test_flagged_and_excluded_images_are_not_drawn_or_offered(items, release, new):
    flags.exclude(items[0], new.user)
    run = baselines.start(release, 10, 1)
    flags.flag(take(new, STAGE), Flag.Reason.PERSONAL)

    assert len(work_through(new, STAGE, lambda _: TYPO)) == 2
    assert baselines.progress_of(run) == (2, 3, 0, 1)

    baselines.close(run)
    for item in items:
        flags.exclude(item, new.user)
    with pytest.raises(InputError, match="flagged or excluded"):
        baselines.start(release, 10, 1)


def test_the_database_allows_one_seat_to_a_case(run):
    seat = Seat.objects.filter(stage=STAGE).first()
    seat.pk, seat.position = None, 1

    with pytest.raises(IntegrityError):
        seat.save()


class TestQuestions:
    @pytest.fixture
    def project(self):
        return make_project("regions")

    @pytest.fixture
    def items(self, project):
        items = with_gold(project, lines("OPEN", "SALE"), lines("OPEN", "SALE"))
        accept_questions(project)
        return items

    def test_each_image_asks_one_question_as_the_release_words_it(self, project, run, new):
        api, truth = Api(new.user), dict(enumerate(lines("OPEN", "SALE")["regions"], start=1))
        for question in project.questions.all():
            write(question, "Where is it now?", member(project, "lead").user, insist=True)

        while seat := api.post("projects/signs/next", stage=QUESTIONS).json()["assignment"]:
            assert seat["question"].keys() == {"question"}
            region = truth[int(seat["question"]["question"][-2])]
            given = {"text": region["text"].lower(), "box": region["box"]}
            assert api.post(f"assignments/{seat['id']}/submit", answer=given).status_code == 200

        score = fresh(run).score
        assert (score["n"], score["accuracy"], score["mean_iou"]) == (2, 1, pytest.approx(1))

    def test_nobody_gets_the_same_image_in_a_second_baseline(self, release, run, new):
        work_through(new, QUESTIONS, lambda _: {"text": ""})
        baselines.start(release, 2, seed=8)

        assert (fresh(run).score["accuracy"], fresh(run).score["unparsed"]) == (0, 0)
        assert take(new, QUESTIONS) is None

    def test_reviewing_the_image_meanwhile_loses_the_seat(self, project, run):
        both = member(project, "both", "annotator", "reviewer")
        assignment = take(both, QUESTIONS)
        question = assignment.item.questions.first()
        write(question, "Where is it now?", member(project, "lead").user, insist=True)
        assert take(both, "review")

        with pytest.raises(SeatLostError):
            submit(assignment, {"text": "OPEN"})

    def test_a_bad_answer_is_refused_and_the_seat_kept(self, run, new):
        assignment = take(new, QUESTIONS)
        for bad in ({}, lines("A"), {"text": "\0"}, {"text": "A", "box": [0, 0, 401, 9]}):
            with pytest.raises(InputError):
                submit(assignment, bad)

        assert take(new, QUESTIONS) == assignment


@pytest.mark.django_db(transaction=True)
class TestRaces:
    def test_simultaneous_last_answers_finish_the_run(self, project, run):
        seats = [take(member(project, f"p{n}"), STAGE) for n in range(4)]

        together(*(partial(submit, seat, TYPO) for seat in seats))

        assert (fresh(run).score["n"], fresh(run).settings["people"]) == (4, 4)

    def test_closing_scores_exactly_the_answers_that_counted(self, project, run, new):
        def counts(seat):
            try:
                submit(seat, TYPO)
            except SeatLostError:
                return None
            return seat.item.key

        first = answer(new, TYPO, STAGE).item.key
        seats = [take(member(project, f"p{n}"), STAGE) for n in range(3)]

        keys = together(partial(baselines.close, run), *(partial(counts, s) for s in seats))

        assert sorted(fresh(run).case_ids) == sorted(filter(None, [first, *keys]))
        assert fresh(run).score["n"] == run.predictions.count()


def test_a_lead_whom_a_list_told_of_a_disputed_image_gets_no_baseline_task_on_it(project):
    [item] = add_images(project, 1)
    answer(member(project, "a1"), TYPO)
    answer(member(project, "a2"), CLEAN)
    lead = member(project, "both", "lead", "annotator")
    record_found(lead, [item.pk])
    dispute = take(member(project, "judge", "adjudicator"), "adjudicate")
    submit(dispute, TYPO)

    baselines.start(freeze(project), 1, seed=7)

    assert take(lead, STAGE) is None
    assert take(member(project, "new"), STAGE)
