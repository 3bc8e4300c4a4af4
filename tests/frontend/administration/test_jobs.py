from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts.users import ensure_user
from annotation.jobs import workers
from annotation.models import Job, Worker
from exports.releases import start_release
from tests.support.factories import make_project, member, signed_in


@pytest.fixture
def admin():
    return signed_in(ensure_user("root", admin=True))


def test_only_an_admin_sees_or_cancels_every_job(admin):
    project = make_project()
    job, lead = start_release(project, "1.2.3").job, signed_in(member(project, "l", "lead").user)
    cancel = f"/jobs/{job.pk}/cancel"

    assert (lead.get("/jobs").status_code, lead.post(cancel).status_code) == (403, 403)
    assert admin.get(cancel).status_code == 405
    assert "1.2.3" in admin.get("/jobs?state=waiting").text

    admin.post(cancel)

    assert "1.2.3" not in admin.get("/jobs?state=waiting").text
    assert Job.objects.get().state == "cancelled"


@pytest.mark.django_db(transaction=True)
def test_the_page_names_the_queue_that_no_running_worker_serves(admin):
    project = make_project()
    start_release(project, "1")
    Job.objects.filter(pk=start_release(project, "2").job_id).update(queue="gpu")
    for name, age in [("dead:1", timedelta(hours=1)), ("forgotten:1", timedelta(days=2))]:
        Worker.objects.create(
            name=name, queue="gpu", processes=1, heartbeat_at=timezone.now() - age
        )

    with workers.on_duty("", 6):
        page = admin.get("/jobs")
        assert workers.any_on_this_machine()

    assert page.context["unserved"] == ["gpu"]
    assert (page.text.count(">Alive<"), page.text.count(">Silent<")) == (1, 1)
    assert not workers.any_on_this_machine()
    assert admin.get("/jobs").context["unserved"] == ["", "gpu"]


def test_the_number_of_queries_is_fixed(admin):
    def queries_with_another(number):
        start_release(make_project(slug=f"p{number}"), "1")
        Worker.objects.create(name=f"w:{number}", processes=1)
        with CaptureQueriesContext(connection) as queries:
            admin.get("/jobs")
        return len(queries)

    assert len({queries_with_another(number) for number in range(3)}) == 1
