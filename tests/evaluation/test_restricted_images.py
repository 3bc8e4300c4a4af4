"""Hosted models get flagged and withheld images only if a lead allows it."""

import pytest

from accounts.models import AuditEntry
from annotation import jobs
from annotation.images.rights import allow_restricted_images, set_rights
from annotation.images.visibility import hidden_keys
from annotation.models import Flag
from evaluation.leaderboard import Leaderboard
from evaluation.runs import start_run
from evaluation.scores import predecessor
from evaluation.status import status_of
from evaluation.steps import audience_of
from evaluation.uploads import add_run
from tests.evaluation.support import CLEAN, RIGHT, freeze, keys, register, run_to_its_end
from tests.support.factories import Api, member, signed_in
from twinread.scoring import Prediction


def withhold(project, *positions, withheld=True):
    ids = list(project.items.order_by("pk").values_list("pk", flat=True))
    set_rights([ids[position] for position in positions], redistributable=not withheld)


def flag(project, position):
    item, author = project.items.order_by("pk")[position], member(project, "a1").user
    Flag.objects.create(item=item, author=author, reason=Flag.Reason.PERSONAL)


def f1(report):
    return report["token_correction"]["f1"]


def test_restricted_images_are_left_out_counted_and_not_scored_as_wrong(
    project, release, model, endpoint
):
    withhold(project, 0)
    flag(project, 1)

    run = run_to_its_end(release, model)

    assert (len(endpoint.requests), run.left_out) == (2, sorted(keys(project)[:2]))
    assert (run.report["n"], run.report["missing"], f1(run.report)) == (2, 0, 1)
    lead = member(project, "lead", "lead").user
    assert Api(lead).get(f"projects/signs/runs/{run.pk}").json()["left_out"] == run.left_out
    assert "withheld: 2." in signed_in(lead).get(f"/projects/signs/runs/{run.pk}").text
    assert signed_in(lead).get(f"/projects/signs/leaderboard/mistakes/{run.pk}").status_code == 200


def test_an_image_that_is_flagged_during_the_run_is_not_sent(project, release, endpoint):
    model = register(endpoint, concurrency=1)

    run = run_to_its_end(release, model, lambda done, total: total and flag(project, 3))

    assert (len(endpoint.requests), run.left_out) == (3, [keys(project)[3]])


def test_a_hosted_reader_is_not_sent_restricted_images(project, release, model, endpoint):
    withhold(project, 0)

    run = run_to_its_end(release, model, strategy="ocr-llm", reader=register(endpoint, "reader"))

    assert (len(endpoint.requests), run.report["n"], len(run.left_out)) == (6, 3, 1)


def test_once_a_lead_allows_it_the_same_run_asks_only_the_rest(project, release, model, endpoint):
    withhold(project, 0)
    first = run_to_its_end(release, model)
    assert start_run(release, model).finished_at
    researcher, lead = (signed_in(member(project, n, n).user) for n in ("researcher", "lead"))
    assert researcher.post("/projects/signs/runs", {"send-restricted": "yes"}).status_code == 403

    for _ in range(2):
        lead.post("/projects/signs/runs", {"send-restricted": "yes"})
    again = run_to_its_end(release, model)

    assert (again.pk, again.left_out, again.report["n"]) == (first.pk, [], 4)
    assert len(endpoint.requests) == 4
    assert "not sent" not in str(again.report["warnings"])
    assert AuditEntry.objects.get(event="sending-allowed").actor == "lead"


def test_a_run_that_may_send_nothing_says_why_and_can_be_resumed(project, release, model):
    withhold(project, 0, 1, 2, 3)

    run = run_to_its_end(release, model)

    assert "none was sent" in status_of(run).causes[0]
    allow_restricted_images(project, True)
    jobs.run(start_run(release, model).job_id)
    assert release.runs.get().report["n"] == 4


def test_the_leaderboard_compares_every_run_on_the_same_images(project, release, model):
    replies = zip(keys(project), [CLEAN, RIGHT, RIGHT, RIGHT], strict=True)
    whole = add_run(release, [Prediction(k, reply=r) for k, r in replies], None, title="whole")
    withhold(project, 0)
    run_to_its_end(release, model)

    board = Leaderboard(release)

    assert (f1(whole.report) < 1, board.samples) == (True, [])
    assert [(one["n"], f1(one)) for one in board.standings()[0].reports] == [(3, 1), (3, 1)]
    page = signed_in(member(project, "lead", "lead").user).get("/projects/signs/leaderboard")
    assert "was not sent: 1." in page.text


def test_runs_that_share_no_image_are_not_compared(project, release, model, endpoint):
    withhold(project, 0, 1)
    run_to_its_end(release, model)
    withhold(project, 0, 1, withheld=False)
    withhold(project, 2, 3)
    later = run_to_its_end(release, register(endpoint, "other"))

    board = Leaderboard(release)

    assert ([entry.run for entry in board.board.entries], board.left_out) == ([later], 1)


@pytest.mark.parametrize(("positions", "is_comparable"), [((), True), ((1,), False)])
def test_a_change_is_shown_only_if_the_same_images_were_left_out(
    project, release, model, positions, is_comparable
):
    withhold(project, 0)
    earlier = run_to_its_end(release, model)
    withhold(project, *positions)

    later = run_to_its_end(freeze(project, "2"), model)

    assert (predecessor(later) == earlier) == is_comparable


def test_only_a_run_with_no_hosted_model_sees_restricted_images(project, release, model, endpoint):
    local = register(endpoint, "local", url="")
    withhold(project, 0)

    def hidden_from(*models):
        return len(hidden_keys(project.items.all(), audience_of(*models)))

    assert [hidden_from(local, None), hidden_from(model, local), hidden_from(local, model)] == [
        0,
        1,
        1,
    ]
