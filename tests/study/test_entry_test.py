import pytest

from annotation.blindness import open_answers
from annotation.images import flags
from annotation.queue.answering import submit
from annotation.queue.leases import skip
from study import checks, entry_test, practice
from study.models import Practice
from study.plan import change_plan
from tests.evaluation.baselines.support import with_gold
from tests.study.support import OTHER, TYPO, ids
from tests.support.factories import Api, add_images, answer, member, signed_in, take
from tests.support.forms import rendered_form

pytestmark = pytest.mark.django_db(transaction=True)  # People are admitted after a commit.


def set_test(project, items, mark=100):
    practice.add(project, ids(items), Practice.Use.ENTRY)
    change_plan(project, pass_mark=mark)
    return items


def empty_reply(access, stage):
    return Api(access.user).post("projects/signs/next", stage=stage).json()


def is_admitted(project, name="new"):
    return project.memberships.get(user__username=name).admitted


def test_revising_a_known_answer_marks_earlier_attempts_again(project, lead):
    [item] = set_test(project, add_images(project, 1))
    known = answer(lead, OTHER, "known")
    answer(member(project, "new"), TYPO, "entry")
    open_answers(lead, item)
    assert not is_admitted(project)

    submit(known, TYPO)

    assert is_admitted(project)


def test_a_known_answer_can_be_corrected_later_by_any_lead(project, lead):
    [item] = set_test(project, add_images(project, 1))
    answer(lead, OTHER, "known")
    for name in ("new", "n2", "n3"):
        answer(member(project, name), TYPO, "entry")
    second = member(project, "second", "lead")
    open_answers(second, item)

    for _ in range(2):
        practice.correct(Practice.objects.get(), second.user)

    assert take(second, "known").draft["pairs"][0]["correct"] == "ten"
    answer(second, TYPO, "known")
    assert is_admitted(project)
    assert take(member(project, "newer"), "entry").item == item


def test_correcting_the_gold_marks_earlier_attempts_again(project, lead):
    items = set_test(project, with_gold(project, OTHER))
    answer(member(project, "new"), TYPO, "entry")

    checks.send_back(project, ids(items))
    answer(lead, TYPO, "check")

    assert is_admitted(project)


@pytest.mark.parametrize("tried", [False, True])
def test_four_of_four_pass_once_the_fifth_image_is_excluded(project, lead, tried):
    items = set_test(project, with_gold(project, *[TYPO] * 5))
    for body in [TYPO] * 4 + [OTHER] * tried:
        answer(member(project, "new"), body, "entry")

    flags.exclude(items[-1], lead.user)

    [record] = [one for one in entry_test.records_of(project) if one.member.user.username == "new"]
    assert (record.entry.right, record.entry_images, record.status) == (4, 4, "passed")


def test_the_taker_is_told_their_result_and_the_lead_who_waits(project):
    set_test(project, with_gold(project, TYPO, TYPO), mark=60)
    good, poor = member(project, "good"), member(project, "poor")
    answer(poor, TYPO, "entry")
    assert "Images left: 1" in empty_reply(poor, "annotate")["reason"]
    assert entry_test.waiting_for_lead(project) == []
    skip(take(poor, "entry"))
    for _ in range(2):
        answer(good, TYPO, "entry")

    passed, failed = (empty_reply(person, "entry") for person in (good, poor))

    both = {"total": 2, "pass_mark": 60}
    assert passed["result"] == both | {"status": "passed", "passed": True, "right": 2}
    assert failed["result"] == both | {"status": "failed", "passed": False, "right": 1}
    assert "60%" in failed["reason"]
    assert [one.member.user for one in entry_test.waiting_for_lead(project)] == [poor.user]


def test_somebody_without_test_images_in_their_language_is_told_and_so_is_the_lead(project):
    set_test(project, with_gold(project, TYPO))
    new = member(project, "new", languages=["zh"])

    reply = empty_reply(new, "annotate")

    assert (reply["code"], reply["result"]["status"]) == ("entry_test", "no_images")
    assert [one.member.user for one in entry_test.waiting_for_lead(project)] == [new.user]
    practice.add(project, ids(with_gold(project, TYPO, language="zh")), Practice.Use.ENTRY)
    answer(new, TYPO, "entry")
    assert is_admitted(project)


def test_a_repeated_request_does_not_double_the_practice_images(project, lead):
    add_images(project, 8)
    client, path = signed_in(lead.user), "/projects/signs/images/selected"
    form = rendered_form(client, path, "practice") | {"practice-size": 3, "practice-use": "entry"}

    for _ in range(2):
        client.post(path, form)

    assert Practice.objects.count() == 3
