"""Several workers on one run."""

from threading import Barrier, Lock, local

import pytest
from django.utils import timezone

from annotation import jobs
from annotation.models import Job
from evaluation import claims, model_calls, runs, steps, tasks
from evaluation.claims import Claims
from evaluation.status import status_of
from tests.evaluation.support import RIGHT, add_gold, freeze, register
from tests.support.factories import together
from tests.support.services import wait_for
from twinread.backends import Backend, ModelUnavailableError, Reply


def planned(release, model, **options):
    step = next(steps.iter_steps(runs.start_run(release, model, **options), model, None))
    steps.plan(step)
    return step


@pytest.fixture
def local_model(endpoint, monkeypatch):
    monkeypatch.setattr(steps, "read_weights", lambda *_: {})
    return register(endpoint, url="", concurrency=1)


def test_an_endpoint_serves_one_worker_until_its_claims_expire(release, model, monkeypatch):
    step = planned(release, model)
    dead, alive = Claims(step), Claims(step)
    lost = dead.take(2, [])
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    assert alive.take(2, []) == Claims(planned(release, model, strategy="background")).take(2, [])
    assert alive.take(2, []) == []

    step.rows.update(claimed_at=timezone.now() - jobs.SILENCE)

    assert alive.take(2, []) == lost
    dead.save_failure(lost[0], "Too late to matter.")
    dead.save_reply(lost[1], Reply(raw="first"), None)
    alive.save_reply(lost[1], Reply(raw="second"), None)
    assert list(step.rows.exclude(state="waiting").values_list("reply", flat=True)) == ["first"]


def test_a_local_model_serves_one_worker_on_each_device(release, local_model, monkeypatch):
    step = planned(release, local_model)
    first = Claims(step).take(2, [])
    assert Claims(step).take(2, []) == []

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "7")

    assert first + Claims(step).take(3, []) == list(step.cases.values())


@pytest.mark.usefixtures("transactional_db")
def test_racing_workers_reach_an_endpoints_limit_and_never_exceed_it(project, model, endpoint):
    add_gold(project, 8)
    step = planned(freeze(project), model)
    pair, lock, under_way, seen = Barrier(2, timeout=60), Lock(), [], []

    def reply(request):
        with lock:
            under_way.append(request)
            seen.append(len(under_way))
        pair.wait()
        with lock:
            under_way.remove(request)
        return RIGHT

    endpoint.script(reply)
    together(*[lambda: model_calls.run_step(step, lambda: None)] * 3)

    assert (max(seen), len(endpoint.requests)) == (2, 8)
    assert step.rows.filter(state="done").count() == 8


@pytest.mark.usefixtures("transactional_db")
def test_an_invited_worker_takes_a_share(project, local_model, monkeypatch):
    add_gold(project, 8)
    run = runs.start_run(freeze(project), local_model)
    here, both, asked, invitations = local(), Barrier(2, timeout=60), [], []

    class Device(Backend):
        def _generate(self, prompt, picture):
            if self not in dict(asked):
                both.wait()
            asked.append((self, picture.content))
            return Reply(raw=RIGHT)

    def owner():
        here.device = "0"
        return jobs.run(run.job_id)

    def helper():
        here.device = "1"
        wait_for(run.predictions.exists)
        tasks.invite_helpers()
        tasks.help_run(*invitations[0])

    monkeypatch.setattr(model_calls, "open_backend", Device)
    monkeypatch.setattr(tasks.current_app, "send_task", lambda _, a, **__: invitations.append(a))
    for module in (claims, runs):
        monkeypatch.setattr(module, "get_location", lambda model: here.device)

    job, _ = together(owner, helper)

    assert (job.state, len(dict(asked))) == ("done", 2)
    assert len(asked) == len({image for _, image in asked}) == 8


def test_a_worker_that_cannot_load_the_model_leaves_the_run_alone(
    release, local_model, monkeypatch, caplog
):
    class Bare(Backend):
        def _generate(self, prompt, picture):
            raise ModelUnavailableError("Torch is missing.")

    step = planned(release, local_model)
    Job.objects.filter(run=step.run).update(state="running")
    monkeypatch.setattr(model_calls, "open_backend", Bare)

    tasks.help_run(step.run.pk)

    assert "Torch is missing." in caplog.text
    assert step.rows.filter(state="waiting", claim=None).count() == 4


def test_time_left_is_estimated_from_the_latest_replies(release, model):
    step = planned(release, model)
    step.run.job.state, worker = "running", Claims(step)
    assert status_of(step.run).seconds_left is None

    worker.save_reply(worker.take(1, [])[0], Reply(raw=RIGHT, seconds=3600), None)

    assert status_of(step.run).seconds_left == pytest.approx(3 * 3600, rel=0.1)
