import pytest
from django.core.files.base import ContentFile

from annotation.images.flags import exclude
from evaluation import uploads
from evaluation.benchmarks import benchmark_of
from evaluation.models import Run
from evaluation.scores import predictions_of
from tests.evaluation.support import (
    CLEAN,
    RIGHT,
    TYPO,
    add_gold,
    freeze,
    json_lines,
    keys,
    run_to_its_end,
)
from tests.support.factories import member
from twinread import scoring
from twinread.errors import InputError


def upload(release, content, name="mine.jsonl"):
    return uploads.upload(release, ContentFile(content, name), None, title="Mine")


def replies(ids):
    return json_lines(*({"id": id_, "prediction": RIGHT} for id_ in ids))


def test_an_upload_scores_as_the_command_does(project, release, tmp_path):
    first, second, third, _ = keys(project)
    content = json_lines(
        {"id": first, "answer": TYPO},
        {"id": second, "prediction": CLEAN},
        {"id": third, "prediction": "No idea."},
    )
    (path := tmp_path / "mine.jsonl").write_bytes(content)

    report = Run.objects.get(pk=upload(release, content).pk).report

    assert report == scoring.score(benchmark_of(release), scoring.read_predictions(path))
    assert (report["missing"], report["unparsed"]) == (1, 1)


def test_ids_that_only_an_earlier_version_held_are_set_aside(project, release):
    exclude(project.items.order_by("pk").first(), member(project, "lead", "lead").user)
    freeze(project, "1.1")

    run = upload(freeze(project, "1.2"), replies(keys(project)))

    assert (run.set_aside, run.predictions.count(), run.score["n"]) == (1, 3, 3)


def test_ids_of_a_later_version_or_of_none_are_refused(project, release):
    add_gold(project, 1)
    freeze(project, "1.1")
    with pytest.raises(InputError) as refusal:
        upload(release, replies([*keys(project), "nobody"]))
    assert [p.where for p in refusal.value.problems] == ["mine.jsonl, line 5", "mine.jsonl, line 6"]
    assert not Run.objects.exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"\n", "no prediction"), (b"id,answer\n", "not JSON"), (b"\xff\xfe{\0", "not UTF-8")],
)
def test_a_file_of_something_else_is_refused(release, content, cause):
    with pytest.raises(InputError, match=cause):
        upload(release, content, name="..")


def test_a_file_past_the_limit_is_refused(project, release, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="at most"):
        upload(release, replies(keys(project)))


def test_unstorable_values_are_replaced_before_scoring(project, release):
    deep = 1
    for _ in range(500):
        deep = [deep]
    odd = TYPO | {"confidence": float("nan"), "\0": "\ud800", "deep": deep}
    line = {"id": keys(project)[0], "answer": odd, "prediction": "a\0\ud800"}

    run = upload(release, json_lines(line))

    assert run.score["token_correction"]["tp"] == 1
    assert scoring.score(benchmark_of(release), predictions_of(run)) == run.report


def test_a_download_gives_the_runs_own_score(release, model, endpoint):
    endpoint.script(RIGHT, CLEAN, "")
    run = run_to_its_end(release, model)
    assert upload(release, "".join(uploads.as_lines(run)).encode()).report == run.report
