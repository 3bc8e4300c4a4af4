import pytest

from annotation import jobs
from annotation.models import Job
from annotation.storage import uploads
from imports import previews
from imports.images import ImageArguments
from tests.support.factories import make_project

FILES = {"uploads": {"a.json": "uploads/1"}}
STORED = {
    "import_images": {"path": "/data/\udcff", "language": "und", "batch": ""},
    "import_upload": {"uploads": {"\udcff": "u"}, "language": "en", "batch": "b", "found": {}},
    "import_answers": {"paths": ["/a"], "options": {"renames": {"a": "b"}}, "dry_run": False},
    "import_gold": {"path": "/a", "dry_run": True},
    "preview_upload": FILES | {"options": {}, "held": True, "questions": (["a"], [], 0, [], 0)},
    "import_previewed": FILES | {"options": {}, "is_gold": True},
    "identify_name": {"imported": 1, "member": 2},
    "draft": {"model": 1, "model_checks": False, "retry": True},
    "freeze": {"blind_answers": True},
    "run": {},
}


@pytest.mark.parametrize("name", STORED)
def test_each_job_type_keeps_its_stored_keys(name):
    arguments = jobs.JOB_TYPES[name].arguments.from_job(Job(arguments=STORED[name]))

    assert arguments.to_stored() == STORED[name]


def test_unknown_stored_keys_are_ignored():
    job = Job(arguments={"language": "en", "batch": "", "removed": 1})

    assert ImageArguments.from_job(job) == ImageArguments(language="en", batch="")


def test_only_unfinished_and_held_jobs_need_their_uploads(db):
    project = make_project()
    for name, state, more in (
        ("a", "waiting", {}),
        ("b", "done", {"held": True}),
        ("c", "done", {}),
    ):
        project.jobs.create(state=state, arguments={"uploads": {"file": name}, **more})

    assert set(uploads.names_in_use(Job.objects.all())) == {"a", "b"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [("import_gold", False), ("import_answers", True), ("import_previewed", True)],
)
def test_a_dry_run_does_not_count_as_an_import(db, name, expected):
    project = make_project()
    project.jobs.create(type=name, state="done", arguments=STORED[name])

    assert previews.has_imported(project) is expected
