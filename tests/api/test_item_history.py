from annotation.queue.answering import submit
from tests.support.factories import add_images, answer, answer_twice, member, region, take

SALE, SEAL = ({"regions": [region(text)]} for text in ("SALE", "SEAL"))


def test_the_history_has_both_answers_their_differences_and_the_decision(project, lead):
    add_images(project, 1)
    item = answer_twice(project, SALE, SEAL)
    answer(member(project, "a3", "adjudicator"), SALE, "adjudicate")

    reply = lead.get(f"projects/signs/items/{item.key}").json()

    answers, [comparison], [gold] = map(reply["history"].get, ("answers", "comparisons", "golds"))
    assert [(a["author"], a["stage"], a["answer"]["regions"][0]["text"]) for a in answers] == [
        ("a1", "annotate", "SALE"),
        ("a2", "annotate", "SEAL"),
        ("a3", "adjudicate", "SALE"),
    ]
    assert {comparison["a"], comparison["b"]} == {answers[0]["id"], answers[1]["id"]}
    assert (comparison["agreed"], len(comparison["differences"])) == (False, 1)
    assert (gold["decided_by"], reply["gold"]) == ("adjudication", answers[2]["answer"])


def test_a_revised_answer_no_longer_counts(project, lead):
    add_images(project, 1)
    assignment = answer(member(project, "a1"), SALE)
    assignment.refresh_from_db()
    submit(assignment, SEAL)

    history = lead.get(f"projects/signs/items/{assignment.item.key}").json()["history"]

    assert [a["counts"] for a in history["answers"]] == [False, True]


def test_a_lead_who_annotates_sees_answers_only_by_giving_the_image_up(project, lead):
    first, second = add_images(project, 2)
    other, access = member(project, "a1"), member(project, "lead", "annotator")
    answer(other, SALE)
    answer(other, SALE)

    hidden = [lead.get(f"projects/signs/items/{item.key}").json() for item in (first, second)]
    opened = lead.post(f"projects/signs/items/{first.key}/open").json()

    assert [item["history"] for item in hidden] == [None, None]
    assert len(opened["history"]["answers"]) == 1
    assert answer(access, SALE).item == second
    assert take(access) is None


def test_reading_an_image_makes_its_reader_ineligible_in_a_role_that_they_get_later(project, lead):
    add_images(project, 1)
    item = answer_twice(project, SALE, SEAL)

    lead.get(f"projects/signs/items/{item.key}")

    assert take(member(project, "lead", "adjudicator"), "adjudicate") is None
