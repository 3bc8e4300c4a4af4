"""One form for each action that a lead can apply to the selected images."""

from collections.abc import Sequence

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Max
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotation import jobs
from annotation.images import batches
from annotation.models import Job, Project
from annotation.stages import screening
from exports import splits
from frontend.common.actions import ActionForm
from frontend.common.forms import RightsForm
from study import bulk
from study.models import Practice
from twinread.item_details import MAX_SPLIT_LENGTH
from twinread.languages import language_tag
from twinread.rights import check_rights


class BulkAction(ActionForm):
    def __init__(self, request: HttpRequest, project: Project, ids: Sequence[int]) -> None:
        self.ids = ids
        super().__init__(request, project)

    def check(self) -> None:
        """Raise `InputError` for a value that the action would refuse, before a job is started."""

    def apply(self) -> str | Job:
        self.check()
        return bulk.apply_action(self.project, self.name, self.ids, self.user, **self.cleaned_data)

    def _with_jobs(self, project: Project, count: int) -> str:
        """Return a `version` that also changes as soon as a job has been started."""
        return f"{count}/{bulk.latest_job_id(project, self.name)}"


class SampledBulkAction(BulkAction):
    """An action on a random sample of the selected images."""

    size = forms.IntegerField(label=_("How many, at random"), min_value=1, initial=20)

    def prepare(self) -> None:
        self.initial["size"] = min(self.fields["size"].initial, len(self.ids))


class Keep(BulkAction):
    name, title, button = "keep", _("Keep without screening"), _("Keep")
    hint = _("Those that are waiting to be screened, or were rejected, go to the annotators.")


class Exclude(BulkAction):
    name, title, button = "exclude", _("Exclude"), _("Exclude")
    hint = _("They leave the queue and later releases. Their answers still count in κ.")


class Return(BulkAction):
    name, title, button = "return", _("Return to the project"), _("Return to the project")
    hint = _("Excluded and flagged images go back to the team, even if flagged as personal.")


class StartPilot(SampledBulkAction):
    name, title, button = "pilot", _("Pilot"), _("Start a pilot")
    hint = _("Every annotator is offered the same images. Those images then do not count in κ.")

    def version(self, project: Project) -> str:
        return self._with_jobs(project, project.pilots.aggregate(id=Max("pk"))["id"] or 0)


class StartRound(BulkAction):
    name, title, button = "round", _("Fresh round"), _("Start a round")
    hint = _("Those with two answers get two new ones, blind. Their gold stands until then.")

    def version(self, project: Project) -> str:
        return self._with_jobs(project, project.latest_round)


class SetLanguage(BulkAction):
    name, title, button = "language", _("Language"), _("Set the language")
    hint = _("Their open work goes to members who read it. Figures count them under it.")

    tag = forms.CharField(
        label=_("Language"), max_length=30, widget=forms.TextInput({"placeholder": "en, zh, pt-BR"})
    )

    def check(self) -> None:
        language_tag(self.cleaned_data["tag"])


class PutInBatch(BulkAction):
    name, title, button = "batch", _("Batch"), _("Move")
    hint = _("A batch can be put first in the queue, or paused. No name takes them out of theirs.")

    batch = forms.CharField(label=_("Name"), required=False, max_length=batches.MAX_NAME)

    def check(self) -> None:
        batches.plain_name(self.cleaned_data["batch"])


class SetSplit(BulkAction):
    name, title, button = "split", _("Split"), _("Set the split")
    hint = _("Their near-duplicates move with them. No name takes them out of their split.")

    split = forms.CharField(
        label=_("Name"),
        required=False,
        max_length=MAX_SPLIT_LENGTH,
        widget=forms.TextInput({"placeholder": "train, test"}),
    )

    def apply(self) -> Job:
        job = splits.start_move(self.project, self.ids, self.cleaned_data["split"], self.user)
        jobs.send(job)
        return job


class SaveSelection(BulkAction):
    name, title, button = "save", _("Selection"), _("Save the selection")
    hint = _("A fixed set of images, from which a release can be made.")

    called = forms.CharField(label=_("Name"), max_length=batches.MAX_NAME)


class AddPractice(SampledBulkAction):
    name, title, button = "practice", _("Practice"), _("Use for practice")
    hint = _(
        "Gold is the known answer, and stays in the benchmark. An image without answers leaves "
        "the benchmark, and you give its answer from your home page."
    )

    use = forms.ChoiceField(label=_("Use"), choices=Practice.Use.choices)

    def version(self, project: Project) -> str:
        return self._with_jobs(project, Practice.objects.filter(item__project=project).count())


class SendBack(BulkAction):
    name, title, button = "back", _("Back to adjudication"), _("Send back")
    hint = _("An adjudicator confirms or fixes the gold. Until then, releases leave it out.")

    note = forms.CharField(label=_("A note for the adjudicator"), required=False, max_length=500)


class SetRights(BulkAction, RightsForm):
    name, title, button = "rights", _("Rights"), _("Set the rights")
    hint = _("An empty field stays as it is.")

    redistributable = forms.NullBooleanField(
        label=_("In a release"),
        required=False,
        widget=forms.Select(
            choices=[("", _("As it is")), (True, _("The file")), (False, _("Address and hash"))]
        ),
    )

    def clean(self) -> None:
        if not self.has_changed():
            raise ValidationError(gettext("Fill in at least one field."))

    def check(self) -> None:
        check_rights({name: self.cleaned_data[name] for name in RightsForm.base_fields})


def list_actions(request: HttpRequest, project: Project, ids: Sequence[int]) -> list[BulkAction]:
    offered = [Exclude, Return, SetLanguage, PutInBatch, StartPilot, StartRound, SaveSelection]
    offered += [AddPractice, SendBack, SetSplit, SetRights]
    screened = project.items.filter(state__in=screening.NOT_KEPT).exists()
    return [action(request, project, ids) for action in [Keep] * screened + offered]
