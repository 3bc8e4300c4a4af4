import json

from annotation import jobs
from annotation.blindness import open_answers
from annotation.projects.configuration import change_settings
from imports import gold
from questions import choosing
from questions.drafting import configure, start_drafting
from questions.models import VisionModel
from questions.registry import save_model
from study import rounds, tolerances
from tests.support.endpoint import ScriptedEndpoint, question
from tests.support.factories import (
    answer,
    answer_twice,
    make_project,
    member,
    region,
    signed_in,
    take,
)
from twinread.backends import ModelSettings
from twinread.taxonomy import Taxonomy

TEXTS = {"A": ["模糊"], "停车": [], "OPEN": ["tiny", "模糊"], "1234": ["tinyish"]}


def project_with_gold():
    labels = [{"id": label} for label in ("tiny", "tinyish", "模糊")]
    taxonomy = Taxonomy.read({"multiple": True, "categories": [{"id": "c", "labels": labels}]})
    project = make_project("regions", 1, taxonomy=taxonomy)
    regions = [
        region(text, (10, 60 * n, 100, 60 * n + 40), labels)
        for n, (text, labels) in enumerate(TEXTS.items())
    ]
    answer_twice(project, {"regions": regions})
    return project


def test_the_settings_select_regions():
    project = project_with_gold()

    def wanted(**rule):
        rule = {"labels": [], "min_length": 1} | rule
        configure(project, None, automatic=False, model_checks=False, **rule)
        return {each.answer for each in choosing.wanted(project)}

    assert wanted() == set(TEXTS)
    assert wanted(min_length=3) == {"OPEN", "1234"}
    assert wanted(labels=["tiny"]) == {"OPEN"}
    assert wanted(labels=["模糊"]) == {"A", "OPEN"}
    assert wanted(only_chosen=True) == set()


def test_a_leads_choice_overrules_the_settings_in_a_job():
    project = project_with_gold()
    client = signed_in(member(project, "lead", "lead").user)
    ids = {each.answer: each.pk for each in project.questions.all()}
    configure(project, None, automatic=False, model_checks=False, min_length=3)
    for text, choice in (("A", "draft"), ("1234", "omit")):
        client.post("/projects/signs/questions/choose", {"ids": ids[text], "choice": choice})
    assert client.get("/projects/signs/questions").context["to_draft"] == 2

    with ScriptedEndpoint() as endpoint:
        model = save_model(VisionModel(name="vlm"), ModelSettings(model="m", url=endpoint.url))
        endpoint.script(question("What does the door say?"))
        jobs.run(start_drafting(project, model).pk)

    assert {q.answer for q in project.questions.exclude(drafts=None)} == {"A", "OPEN"}


def test_the_list_shows_an_annotating_lead_no_gold_without_recording_it():
    project = make_project("regions", 2)
    repeated, shown = (answer_twice(project, {"regions": [region(t)]}) for t in ("HIDDEN", "SHOWN"))
    rounds.start(project, [repeated.pk])
    lead = member(project, "both", "lead", "annotator")
    client, path = signed_in(lead.user), "/projects/signs/questions"

    page = client.get(path).text
    detail = client.get(f"{path}/{repeated.questions.get().pk}", follow=True).text

    assert ("SHOWN" in page, "HIDDEN" in page + detail) == (True, False)
    assert repeated.name not in page  # Its number of rows would be its number of regions.
    rounds.start(project, [shown.pk])
    assert answer(lead, {"regions": []}).item == repeated
    assert take(lead) is None


def test_a_question_about_imported_gold_is_not_shown_to_a_lead_who_could_annotate_it(tmp_path):
    project = make_project("regions", 1)
    row = {"image": "1.png", "annotator": "a", "answer": {"regions": [region("HIDDEN")]}}
    (file := tmp_path / "gold.jsonl").write_text(json.dumps(row))
    jobs.run(gold.import_path(project, file, options={"as_gold": True}).pk)
    rounds.start(project, [project.items.get().pk])
    lead = member(project, "both", "lead", "annotator")

    path = f"/projects/signs/questions/{project.questions.get().pk}"
    assert "HIDDEN" not in signed_in(lead.user).get(path, follow=True).text

    open_answers(lead, project.items.get())
    assert take(lead) is None


def test_a_region_stays_left_out_when_its_gold_goes_and_comes_back():
    project = make_project("regions", 1)
    change_settings(project, text_tolerance="case")
    answer_twice(project, {"regions": [region("OPEN")]}, {"regions": [region("open")]})
    choosing.choose(project, [project.questions.get().pk], False)

    for value in ("exact", "case"):
        project.refresh_from_db()
        tolerances.start_change(tolerances.start_preview(project, {"text_tolerance": value}))

    assert project.questions.get(state="undrafted").chosen is False
