"""A site with something in every list, and with markup in every text that a person can choose."""

import json

from django.core.files.uploadedfile import SimpleUploadedFile

from accounts.invitations import invite
from accounts.tokens import issue_token
from accounts.users import ensure_user
from annotation import jobs
from annotation.access import get_project_access
from annotation.images import batches, erasure, flags
from annotation.images.rights import set_rights
from annotation.models import Flag, Item, Role
from annotation.projects.configuration import create_project
from annotation.projects.guidelines import add_picture, revise_guidelines
from annotation.projects.members import invite_member
from annotation.projects.recruiting import create_link
from evaluation import baselines
from evaluation.public import participants, submissions
from evaluation.runs import start_run
from evaluation.suspects import send_suspects
from evaluation.uploads import add_run, as_lines
from exports.models import Datasheet
from exports.publishing import start_publishing
from exports.releases import start_release
from imports.images import import_upload
from imports.previews import preview_upload
from questions.drafting import start_drafting
from questions.models import VisionModel
from questions.prompts import revise_prompt
from questions.registry import run_trial, save_model
from study import balance, checks, pilots, practice, rounds, tolerances
from study.plan import change_plan
from tests.support.endpoint import ScriptedEndpoint, failure, question
from tests.support.factories import add_images, answer, member, picture, region, take
from twinread.backends import ModelSettings
from twinread.scoring import Prediction
from twinread.taxonomy import Taxonomy

SLUG = "signs"


def markup(field, number=""):
    """Return text that would inject an element if a page did not escape it."""
    return f"\"'></script></textarea><x-{field} onclick={number}1>"


class Site:
    """Each list has rows in proportion to `size`. `people` has an account for each role."""

    def __init__(self, kind="regions", size=1):
        self.each = range(size)
        self.project = self._project(SLUG, kind)
        self.people = {role.value: member(self.project, role.value, role).user for role in Role}
        self.people |= {"admin": ensure_user("admin", admin=True), "outsider": ensure_user("out")}
        self.lead = self.people["lead"]
        self._set_up()
        self.gold = self._annotate()
        with ScriptedEndpoint() as endpoint:
            self.models = [self._model(endpoint, n) for n in self.each]
            if self.project.kind.has_questions:
                self._draft(endpoint)
            hidden = [item.pk for item in self.gold[1::2]]
            Item.objects.filter(pk__in=hidden).update(split=markup("split"))
            self.release, *_ = [self._freeze(self.project, f"{n + 1}.0") for n in self.each]
            self.run = self._evaluate(endpoint)
        self._publish()
        self._study()
        self._leave_work_unfinished()
        self.elsewhere = self._elsewhere()

    def body(self, text):
        """Return an answer of the project's kind with `text`, or a label chosen by it."""
        label = markup("label", len(text) % 2)
        return {
            "regions": {"regions": [region(text, labels=[label])]},
            "corrections": {"pairs": [{"wrong": text, "correct": f"{text}s", "type": label}]},
            "labels": {"labels": [label]},
        }[self.project.kind_name]

    def access(self, name):
        return get_project_access(self.people[name], SLUG)

    def _elsewhere(self):
        """Create a project that the outsider leads, with a release of the same version."""
        project = self._project("elsewhere", self.project.kind_name, self.people["outsider"])
        add_images(project, 1)
        for name in ("e1", "e2"):
            answer(member(project, name), self.body("elsewhere"))
        self._freeze(project, self.release.version)
        return project

    def _project(self, slug, kind, lead=None):
        labels = [
            {"id": markup("label", n), "name": markup("title", n), "definition": markup("meaning")}
            for n in range(len(self.each) + 2)
        ]
        taxonomy = Taxonomy.read({"categories": [{"id": markup("category"), "labels": labels}]})
        return create_project(slug, kind, name=markup("project"), taxonomy=taxonomy, lead=lead)

    def _set_up(self):
        project = self.project
        self.teams = [
            [member(project, markup("person", f"{n}{side}")) for side in "12"] for n in self.each
        ]
        for n in self.each:
            member(project, f"judge {n}", "adjudicator", languages=["en"])
            self._project(f"another-{n}", "labels")
            revise_guidelines(project, f"{markup('guideline', n)} [a](javascript:1)", self.lead)
            add_picture(project, picture())
            invite_member(project, ["annotator"], by=self.lead)
            create_link(project, ["annotator"], people=2, max_tasks=5, by=self.lead)
            project.recruits.create(user=self.teams[n][0].user, participant_id=markup("id", n))
            issue_token(self.lead)
            files = [(f"<x-upload {n}>.png", SimpleUploadedFile("x", b"not a picture"))]
            jobs.run(import_upload(project, files, "", self.lead).pk)
        self.secret = invite(ensure_user(markup("invited")))[1]

    def _images(self, how_many=1, language="en"):
        items = add_images(self.project, how_many, language)
        ids = [item.pk for item in items]
        Item.objects.filter(pk__in=ids).update(name=markup("file"))
        address = "https://example.org/\"'><x-address>"
        set_rights(ids, source=markup("source"), licence=markup("licence", ids[0]), url=address)
        return items

    def _answered(self, team, *texts, language="en"):
        [item] = self._images(language=language)
        for access, text in zip(team, texts, strict=False):
            answer(access, self.body(text), note=markup("note"), seconds=5)
        return item

    def _annotate(self):
        text, gold = markup("text"), []
        for team in self.teams:
            self._answered(team, text, text)
        checks.draw_spot_checks(self.project, len(self.teams), by=self.lead)
        for team, language in zip(self.teams, ["en", "zh", "fr"], strict=False):
            gold += [self._answered(team, text, text, language=language) for _ in range(4)]
            gold.append(self._answered(team, text, f"{text}!"))
            answer(self.access("adjudicator"), self.body(text), "adjudicate", note=markup("note"))
            erasure.erase(self._images()[0], self.lead)
        return gold

    def _model(self, endpoint, number):
        settings = ModelSettings(model=markup("model", number), url=endpoint.url, retries=0)
        model = save_model(VisionModel(name=f"vlm{number}"), settings)
        endpoint.script(markup("trial"))
        run_trial(model)
        return model

    def _draft(self, endpoint):
        for n in self.each:
            revise_prompt(self.project, "en", f"{{text}} {{box}} {markup('prompt', n)}", self.lead)
        endpoint.script(question("What does the door say? <x-question>"))
        jobs.run(start_drafting(self.project, self.models[0]).pk)
        for name in ("reviewer", "second reviewer"):
            reviewer = member(self.project, name, "reviewer")
            for _ in self.gold:
                answer(reviewer, {"verdict": "accept"}, "review", note=markup("note"))

    def _freeze(self, project, version):
        jobs.run(start_release(project, version, self.lead).job_id)
        return project.releases.get(version=version)

    def _evaluate(self, endpoint):
        """Finished, failed, waiting and uploaded runs, and people's. Returns a finished one."""
        wrong = markup("reply") + "!"
        reply = {
            "regions": json.dumps({"text": wrong, "bbox": [1, 1, 500, 500]}),
            "corrections": json.dumps([[wrong, "other"]]),
            "labels": json.dumps([markup("label", 2)]),
        }[self.project.kind_name]
        for release in self.project.releases.all():
            for model in self.models:
                is_shown = release == self.release
                endpoint.script(reply if is_shown else failure(400, markup("failure")))
                jobs.run(start_run(release, model, self.lead).job_id)
        run = self.release.runs.finished().earliest("pk")
        given = [Prediction(row.case_id, row.answer, row.reply) for row in run.predictions.all()]
        for n in self.each:
            add_run(self.release, given, self.lead, title=markup("run", n), strategy="<x-strategy>")
            baseline = baselines.start(self.release, 1, n, self.lead)
            asks = self.project.kind.has_questions
            stage, body = ("baseline-questions", {"text": wrong}) if asks else ("baseline", None)
            answer(member(self.project, f"fresh {n}"), body or self.body(wrong), stage)
            settings = ModelSettings(model=f"failing/{n}", url=endpoint.url, retries=0)
            endpoint.script(failure(400, markup("failure")))
            failing = save_model(VisionModel(name=f"failing{n}"), settings)
            self.failed_run = start_run(self.release, failing, self.lead)
            jobs.run(self.failed_run.job_id)
        self.baseline = baselines.start(self.release, len(self.each), baseline.pk, self.lead)
        return run

    def _publish(self):
        """Publish a release, submit to it as a participant, and prepare another preview."""
        sections = dict.fromkeys(("description", "authors", "biases"), markup("datasheet"))
        Datasheet.objects.create(project=self.project, sections=sections)
        live = start_publishing(self.release, [markup("split")], self.lead)
        jobs.run(live.job_id)
        live.refresh_from_db()
        participants.set_sign_up_open(True)
        author = participants.sign_up(markup("participant"), "a long password", "127.0.0.1")
        self.people["participant"] = author
        lines = "".join(as_lines(self.run)).encode()
        for n in self.each:
            for sender in (author, self.lead):
                file = SimpleUploadedFile("predictions.jsonl", lines)
                entry = submissions.receive(live, file, sender, markup("entry", n))
                jobs.run(submissions.enter(live, entry).pk)
        jobs.run(start_publishing(self.release, by=self.lead, preview=True).job_id)

    def _study(self):
        project = self.project
        for n, team in enumerate(self.teams):
            ids = [item.pk for item in self.gold[5 * n : 5 * n + 5]]
            pilots.start(project, ids[:1])
            rounds.start(project, ids[1:2])
            for access in team:
                answer(access, self.body(markup("text")))
            practice.add(project, ids[2:3], "entry")
            checks.send_back(project, ids[3:4], markup("note"), by=self.lead)
            batches.put_in_batch(project, ids, markup("batch", n))
            balance.set_target(project, 50, label=markup("label", n))
            balance.save_selection(project, markup("selection", n), ids)
        for access in (access for team in self.teams for access in team):
            answer(access, self.body(markup("text")), "pilot")
        self.tolerances = tolerances.start_preview(project, {"min_iou": 0.6}, self.lead)
        send_suspects(self.release, by=self.lead)
        if project.kind.has_oracle:
            change_plan(project, has_oracle=True)
            typed = {"text": f"{markup('text')} {markup('transcript')}"}
            answer(self.access("reviewer"), typed, "transcribe")

    def _leave_work_unfinished(self):
        text = markup("text")
        for team in self.teams:
            self._answered(team, text, f"{text}!")
        for team in self.teams:
            self._images()
            flags.flag(take(team[0]), Flag.Reason.PERSONAL, markup("note"))
        self._images(2 * len(self.each))
        self.assignment = take(self.access("annotator"))
        Item.objects.filter(pk=self.assignment.item.pk).update(lookalike=self.gold[0])
        for n in self.each:
            line = {"image": markup("file", n), "annotator": markup("importer", n)}
            lines = json.dumps(line | {"answer": self.body(text)}).encode()
            files = [("<x-upload>.jsonl", SimpleUploadedFile("x", lines))]
            self.preview = preview_upload(self.project, files, self.lead)
            jobs.run(self.preview.pk)
        change_plan(self.project, screens=True)
        self._images(len(self.each))
        for n in self.each:
            files = [(f"{n}.png", SimpleUploadedFile("x", picture()))]
            self.job = import_upload(self.project, files, "", self.lead)
