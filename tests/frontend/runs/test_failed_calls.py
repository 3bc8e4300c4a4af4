import pytest

from evaluation.models import Run
from tests.evaluation.support import RIGHT, add_gold, freeze, register, run_to_its_end
from tests.support.endpoint import ScriptedEndpoint, completion
from tests.support.factories import make_project, member, signed_in


@pytest.fixture
def run():
    add_gold(project := make_project(), 3)
    with ScriptedEndpoint(completion("Hm", finish_reason="length"), RIGHT) as endpoint:
        model = register(endpoint, temperature=0.5, extra_body={"note": "<b>"})
        return run_to_its_end(freeze(project), model)


def test_a_run_with_a_cut_off_reply_is_ranked_from_its_page(run):
    browser = signed_in(member(run.release.project, "res", "researcher").user)
    page, board = f"/projects/signs/runs/{run.pk}", "/projects/signs/leaderboard"
    run.predictions.update(device="CPU, float32")
    before = browser.get(page).text
    for shown in ("Rank it with 1 missing", "Raise --max-tokens", "Ran on CPU", "&lt;b&gt;"):
        assert shown in before
    assert "has changed" in browser.post(page, {"accept-missing": "2"}, follow=True).text

    after = browser.post(page, {"accept-missing": "1"}, follow=True).text

    assert "count as missing: 1" in after
    assert "Rank it" not in after
    assert "vlm" in browser.get(board).text
    Run.objects.update(accepts_missing=False)
    assert "not on the leaderboard" in browser.get(page).text
    assert "vlm" not in browser.get(board).text
