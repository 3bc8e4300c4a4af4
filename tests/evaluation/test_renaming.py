"""A run follows its model, whatever the model is called."""

from annotation import jobs
from evaluation import runs
from evaluation.scores import predecessor
from questions.registry import remove_model, save_model
from tests.evaluation.support import freeze, register, run_to_its_end


def rename(model, name):
    model.name = name
    return save_model(model, model.settings)


def test_an_unfinished_run_resumes_under_the_new_name(release, model):
    runs.cancel(runs.start_run(release, model))
    rename(model, "renamed")

    jobs.run(runs.resume(release.runs.get()).job_id)

    run = release.runs.get()
    assert (run.title, run.report["n"]) == ("renamed", 4)


def test_a_finished_run_is_reused_when_its_model_and_reader_are_renamed(release, model, endpoint):
    reader = register(endpoint, "reader")
    run = run_to_its_end(release, model, strategy="ocr-llm", reader=reader)

    again = runs.start_run(
        release, rename(model, "a"), strategy="ocr-llm", reader=rename(reader, "b")
    )

    assert (again, again.finished_at) == (run, run.finished_at)
    assert runs.start_run(release, model, strategy="ocr-llm", reader=model) != run


def test_another_model_that_takes_the_name_does_not_take_the_run(project, release, model, endpoint):
    runs.cancel(stopped := runs.start_run(release, model))
    rename(model, "renamed")

    assert runs.start_run(release, register(endpoint, "vlm")) != stopped


def test_a_model_that_is_removed_and_added_again_resumes_its_run(release, model, endpoint):
    runs.cancel(stopped := runs.start_run(release, model))
    remove_model(model)

    assert runs.start_run(release, register(endpoint, "vlm")) == stopped


def test_the_predecessor_is_the_same_model_and_not_the_same_name(project, release, model, endpoint):
    first = run_to_its_end(release, model)
    rename(model, "renamed")
    second = freeze(project, "2")

    same, namesake = (run_to_its_end(second, m) for m in (model, register(endpoint, "vlm")))

    assert (predecessor(same), predecessor(namesake)) == (first, None)
    assert same.has_setup_of(first)


def test_the_predecessor_is_the_run_of_the_same_model_id(project, release, model, endpoint):
    run_to_its_end(release, model)
    second = run_to_its_end(release, changed := register(endpoint, model="org/larger"))

    later = run_to_its_end(freeze(project, "2"), changed)

    assert (second.title, later.title, predecessor(later)) == ("vlm (2)", "vlm", second)
