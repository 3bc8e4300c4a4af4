import pytest
from django.db import OperationalError

from annotation.models import Job, Project
from api.models import StoredReply
from tests.support.factories import Api, member, picture, together

NEW = {"slug": "menus", "kind": "regions"}


def test_a_retry_gets_the_first_reply_and_does_not_act(lead):
    files = {"a.png": picture()}

    first, again = (lead.upload("projects/signs/images", files, key="k") for _ in range(2))

    assert (again.status_code, again.json()["job"]["id"]) == (202, first.json()["job"]["id"])
    assert again["Idempotent-Replayed"] == "true"
    assert Job.objects.count() == 1


def test_the_same_key_with_other_content_is_refused(lead):
    lead.upload("projects/signs/images", {"a.png": picture()}, key="k")

    assert lead.upload("projects/signs/images", {"a.png": picture()}, key="k").status_code == 422
    assert lead.post_once("k", "projects", **NEW).status_code == 422


def test_a_key_belongs_to_one_person(project, lead):
    other = Api(member(project, "other", "lead").user)
    lead.post_once("k", "projects", **NEW)

    assert "already" in other.post_once("k", "projects", **NEW).json()["detail"]


def test_a_refused_request_can_be_corrected_under_its_key(lead):
    assert lead.post_once("k", "projects", **NEW, min_iou=9).status_code == 400
    assert lead.post_once("k", "projects", **NEW).status_code == 201


def test_an_action_is_undone_if_its_reply_cannot_be_stored(lead, monkeypatch):
    def fail_on_update(self, update_fields=None, **options):
        if update_fields:
            raise OperationalError
        save(self, **options)

    save = StoredReply.save
    with monkeypatch.context() as patched:
        patched.setattr(StoredReply, "save", fail_on_update)
        with pytest.raises(OperationalError):
            lead.post_once("k", "projects", **NEW)

    assert Project.objects.count() == 1
    assert lead.post_once("k", "projects", **NEW).status_code == 201


def test_attempts_at_the_same_moment_act_once(transactional_db, project):
    user, files = member(project, "lead", "lead").user, {"a.png": picture()}
    apis = [Api(user) for _ in range(3)]

    replies = together(
        *(lambda api=api: api.upload("projects/signs/uploads", files, key="k") for api in apis)
    )

    assert [reply.json() for reply in replies] == [{"id": Job.objects.get().pk}] * 3
