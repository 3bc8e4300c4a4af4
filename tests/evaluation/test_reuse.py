"""When a run asks again: with `fresh`, and after a local model's weights have changed."""

import pytest

from annotation import jobs
from evaluation import model_calls, runs, steps
from evaluation.status import usage_of
from tests.evaluation.support import CLEAN, RIGHT, freeze, register, run_to_its_end
from tests.support.endpoint import failure
from twinread.backends import Backend, Reply


def recall(run):
    return run.score["token_correction"]["recall"]


def test_a_fresh_run_asks_again_and_later_runs_take_its_replies(project, release, model, endpoint):
    endpoint.script(CLEAN)
    first = run_to_its_end(release, model)
    endpoint.script(failure(500), RIGHT)
    fresh = run_to_its_end(release, model, fresh=True)

    resumed = run_to_its_end(release, model)

    assert (resumed, resumed.title, recall(resumed), recall(first)) == (fresh, "vlm (2)", 1, 0)
    assert recall(run_to_its_end(freeze(project, "2"), model)) == 1
    assert len(endpoint.requests) == 9


def test_starting_a_fresh_run_twice_makes_one(release, model, endpoint):
    run_to_its_end(release, model)

    first, second = (runs.start_run(release, model, fresh=True) for _ in range(2))

    assert (first, first.job) == (second, second.job)
    jobs.run(first.job_id)
    assert len(endpoint.requests) == 8


@pytest.mark.parametrize("change", [{"temperature": 0.7}, {"extra_body": {"seed": 1}}])
def test_request_settings_are_part_of_a_run(release, model, endpoint, change):
    run_to_its_end(release, model)

    assert run_to_its_end(release, register(endpoint, **change)).settings.items() >= change.items()
    assert len(endpoint.requests) == 8


def test_new_weights_in_the_same_folder_are_asked_again(project, release, endpoint, monkeypatch):
    class Local(Backend):
        fingerprint, device, reply = "1", "CPU, float32", CLEAN

        def _generate(self, prompt, picture):
            return Reply(raw=self.reply)

    for module in (steps, model_calls):
        monkeypatch.setattr(module, "open_backend", Local)
    model = register(endpoint, url="")
    before = run_to_its_end(release, model)
    assert run_to_its_end(release, model) == before

    Local.fingerprint, Local.reply = "2", RIGHT
    after = run_to_its_end(release, model)

    assert (recall(before), recall(after)) == (0, 1)
    usage = usage_of(run_to_its_end(freeze(project, "2"), model).predictions.all())
    assert (usage["carried"], list(usage["devices"])) == (4, ["CPU, float32"])
