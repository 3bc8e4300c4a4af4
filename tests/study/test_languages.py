"""Correcting an image's language, and whether the team covers each language."""

import pytest

from adjudication.stats.agreement import agreement_of
from annotation.images.flags import exclude
from annotation.images.languages import set_language
from annotation.queue.unassignable import unassignable_seats
from questions.wordings import write
from tests.questions.support import gold
from tests.study.support import OTHER, TYPO
from tests.support.factories import add_images, answer_twice, make_project, member, signed_in, take


def test_open_work_goes_to_those_who_read_the_new_language(project):
    [item] = add_images(project, 1, "en")
    english, chinese = (member(project, tag, languages=[tag]) for tag in ("en", "zh"))
    assert (take(english).item, take(chinese)) == (item, None)

    assert set_language(project, [item.pk], "zh_cn") == 1

    assert (take(english), take(chinese).item.language) == (None, "zh-CN")
    assert set_language(project, [item.pk], "zh-CN") == 0


def test_disputes_figures_and_history_follow(project, lead):
    add_images(project, 1, "en")
    item, client = answer_twice(project, TYPO, OTHER), signed_in(lead.user)
    client.get("/projects/signs/dashboard")

    client.post("/projects/signs/images/selected", {"language": "", "language-tag": "zh"})

    assert take(member(project, "judge", "adjudicator", languages=["zh"]), "adjudicate")
    board = client.get("/projects/signs/dashboard").context["board"]
    for report in (agreement_of(project), board.overview.report):
        assert list(report["by_language"]) == ["zh"]
    assert "en → zh" in client.get(f"/projects/signs/images/{item.key}").text


def test_a_question_in_review_follows():
    project = make_project("regions")
    [question] = gold(project, "OPEN")
    write(question, "What does the door say?", member(project, "lead", "lead").user)

    set_language(project, [question.item_id], "zh")

    assert take(member(project, "r1", "reviewer", languages=["en"]), "review") is None
    assert take(member(project, "r2", "reviewer", languages=["zh"]), "review")


@pytest.mark.parametrize(
    ("annotators", "adjudicator", "status"),
    [
        ([["en"], ["en"]], [], "Chinese: Needs two annotators"),
        ([["en"], ["en", "zh"]], [], "Chinese: Needs two annotators"),
        ([[], ["en", "zh"]], ["en"], "Chinese: Needs a third person to adjudicate"),
        ([[], ["en", "zh"]], ["en", "zh"], "Enough to start"),
    ],
)
def test_the_checklist_needs_a_team_for_each_language(
    project, lead, annotators, adjudicator, status
):
    for language in ("en", "zh-CN", "und"):
        add_images(project, 1, language)
    exclude(add_images(project, 1, "fr")[0], lead.user)
    for number, languages in enumerate(annotators):
        member(project, f"a{number}", languages=languages)
    member(project, "judge", "adjudicator", languages=adjudicator)

    page = signed_in(lead.user).get("/projects/signs/setup")

    assert status in page.text
    assert page.context["ready"] == (status == "Enough to start")
    assert not (page.context["ready"] and unassignable_seats(project))
