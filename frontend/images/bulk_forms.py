"""One form for each action that a lead can apply to the selected images."""

from collections.abc import Sequence

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotation.images import batches, rights
from annotation.images.languages import set_language
from annotation.models import Project
from annotation.stages import screening
from frontend.common.actions import ActionForm
from frontend.common.forms import RightsForm
from study import balance, checks, pilots, practice, rounds
from study.models import Practice


class BulkAction(ActionForm):
    def __init__(self, request: HttpRequest, project: Project, ids: Sequence[int]) -> None:
        self.ids = ids
        super().__init__(request, project)


class SampledBulkAction(BulkAction):
    """An action on a random sample of the selected images."""

    size = forms.IntegerField(label=_("How many, at random"), min_value=1, initial=20)

    def prepare(self) -> None:
        self.initial["size"] = min(self.fields["size"].initial, len(self.ids))


class Keep(BulkAction):
    name, title, button = "keep", _("Keep without screening"), _("Keep")
    hint = _("Those that are waiting to be screened, or were rejected, go to the annotators.")

    def apply(self) -> str:
        return gettext("Images kept: %s.") % screening.keep(self.ids, by=self.user)


class StartPilot(SampledBulkAction):
    name, title, button = "pilot", _("Pilot"), _("Start a pilot")
    hint = _("Every annotator is offered the same images. Those images then do not count in κ.")

    def version(self, project: Project) -> str:
        return str(project.pilots.count())

    def apply(self) -> str:
        pilot = pilots.start(self.project, self.ids, size=self.cleaned_data["size"], by=self.user)
        message = gettext("Pilot %s has started. Annotators find it on their home page.")
        return message % pilot.number


class StartRound(BulkAction):
    name, title, button = "round", _("Fresh round"), _("Start a round")
    hint = _("Those with two answers get two new ones, blind. Their gold stands until then.")

    def version(self, project: Project) -> str:
        return str(project.latest_round)

    def apply(self) -> str:
        started = rounds.start(self.project, self.ids, by=self.user)
        message = gettext("Round %(round)s has started. Images: %(images)s.")
        return message % {"round": started.number, "images": started.images}


class SetLanguage(BulkAction):
    name, title, button = "language", _("Language"), _("Set the language")
    hint = _("Their open work goes to members who read it. Figures count them under it.")

    tag = forms.CharField(
        label=_("Language"), max_length=30, widget=forms.TextInput({"placeholder": "en, zh, pt-BR"})
    )

    def apply(self) -> str:
        changed = set_language(self.project, self.ids, self.cleaned_data["tag"], by=self.user)
        return gettext("Images changed: %s.") % changed


class PutInBatch(BulkAction):
    name, title, button = "batch", _("Batch"), _("Move")
    hint = _("A batch can be put first in the queue, or paused. No name takes them out of theirs.")

    batch = forms.CharField(label=_("Name"), required=False, max_length=batches.MAX_NAME)

    def apply(self) -> str:
        batches.put_in_batch(self.project, self.ids, self.cleaned_data["batch"])
        return gettext("Images moved: %s.") % len(self.ids)


class SaveSelection(BulkAction):
    name, title, button = "save", _("Selection"), _("Save the selection")
    hint = _("A fixed set of images, from which a release can be made.")

    called = forms.CharField(label=_("Name"), max_length=batches.MAX_NAME)

    def apply(self) -> str:
        saved = balance.save_selection(self.project, self.cleaned_data["called"], self.ids)
        return gettext("“%s” is saved. The Releases page offers it.") % saved.name


class AddPractice(SampledBulkAction):
    name, title, button = "practice", _("Practice"), _("Use for practice")
    hint = _(
        "Gold is the known answer, and stays in the benchmark. An image without answers leaves "
        "the benchmark, and you give its answer from your home page."
    )

    use = forms.ChoiceField(label=_("Use"), choices=Practice.Use.choices)

    def version(self, project: Project) -> str:
        return str(Practice.objects.filter(item__project=project).count())

    def apply(self) -> str:
        use, size = Practice.Use(self.cleaned_data["use"]), self.cleaned_data["size"]
        added = practice.add(self.project, self.ids, use, size=size)
        return gettext("Practice images added: %s. Switch them on under Study, Quality.") % added


class SendBack(BulkAction):
    name, title, button = "back", _("Back to adjudication"), _("Send back")
    hint = _("An adjudicator confirms or fixes the gold. Until then, releases leave it out.")

    note = forms.CharField(label=_("A note for the adjudicator"), required=False, max_length=500)

    def apply(self) -> str:
        sent = checks.send_back(self.project, self.ids, self.cleaned_data["note"], by=self.user)
        return gettext("Images sent back: %s.") % sent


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

    def apply(self) -> str:
        rights.set_rights(self.ids, **self.cleaned_data)
        return gettext("Images changed: %s.") % len(self.ids)


def list_actions(request: HttpRequest, project: Project, ids: Sequence[int]) -> list[BulkAction]:
    offered = [StartPilot, StartRound, PutInBatch, SaveSelection, AddPractice, SendBack]
    offered += [SetLanguage, SetRights]
    screened = project.items.filter(state__in=screening.NOT_KEPT).exists()
    return [action(request, project, ids) for action in [Keep] * screened + offered]
