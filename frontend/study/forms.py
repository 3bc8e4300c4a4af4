"""The forms of the Study pages."""

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotation.images.batches import MAX_NAME
from annotation.models import Job, Project
from frontend.common.actions import ActionForm
from frontend.common.display import MARKED_TITLES, ProjectDisplay
from frontend.common.forms import SCREENS_FIELD, LongChoiceField
from study import balance, bulk, checks
from study.plan import SWITCHES, change_plan


class SettingsAction(ActionForm):
    """A form that edits some of the project's study settings."""

    button = _("Save")

    def prepare(self) -> None:
        self.initial = self._values(self.project)

    def version(self, project: Project) -> str:
        return str(self._values(project))

    def _values(self, project: Project) -> dict[str, object]:
        return {name: getattr(project, name) for name in self.fields if name in SWITCHES}

    def apply(self) -> str:
        change_plan(self.project, **self.cleaned_data)
        return gettext("The settings are saved.")


class OptionalSteps(SettingsAction):
    name, title = "steps", _("Optional steps")
    hint = _("Screening holds for images that come after it is switched on.")

    screens = SCREENS_FIELD
    has_oracle = forms.BooleanField(
        label=_("Collect oracle text"),
        required=False,
        help_text=_("One reviewer types all the text of each gold image, and another checks it."),
    )

    def prepare(self) -> None:
        if not self.project.kind.has_oracle:
            del self.fields["has_oracle"]
        super().prepare()


class PracticePlan(SettingsAction):
    name, title = "plan", _("Entry test and practice")
    hint = _("Zero switches either off. Those who have already annotated need no test.")

    pass_mark = forms.IntegerField(label=_("Pass mark, in percent"), min_value=0, max_value=100)
    practice_every = forms.IntegerField(
        label=_("Unseen practice: one image in"), min_value=0, max_value=1000
    )


class DrawSpotChecks(ActionForm):
    name, title, button = "spot", _("Spot checks"), _("Draw")
    hint = _(
        "An adjudicator checks agreed images, drawn at random. Two people can make one mistake."
    )

    size = forms.IntegerField(
        label=_("Images"), min_value=1, max_value=checks.MAX_SPOT_CHECKS, initial=50
    )

    def version(self, project: Project) -> str:
        counts = checks.spot_check_of(project)
        return f"{counts['waiting'] + counts['checked']}/{bulk.latest_job_id(project, self.name)}"

    def apply(self) -> str | Job:
        return bulk.apply_to_project(self.project, self.name, self.user, **self.cleaned_data)


class SetTarget(ActionForm):
    name, title, button = "target", _("Targets"), _("Set the target")
    hint = _("So many gold images that meet every condition. Wanting 0 removes a target.")

    label = LongChoiceField(label=_("Label"), required=False)
    language = forms.CharField(
        label=_("Language"), required=False, max_length=30, widget=forms.TextInput({"size": 6})
    )
    marked = forms.NullBooleanField(
        label=_("Gold"),
        required=False,
        widget=forms.Select(choices=[("", _("Any")), *MARKED_TITLES.items()]),
    )
    wanted = forms.IntegerField(label=_("Wanted"), min_value=0, max_value=10**7)

    def prepare(self) -> None:
        field, labels = self.fields["label"], ProjectDisplay(self.project).labels
        if labels and isinstance(field, forms.ChoiceField):
            field.choices = [("", _("Any")), *labels.items()]
        else:
            del self.fields["label"]

    def apply(self) -> str:
        balance.set_target(self.project, **self.cleaned_data)
        return gettext("The targets are saved.")


class DrawSample(ActionForm):
    name, title, button = "sample", _("Selections"), _("Draw a sample")
    hint = _("A sample meets the targets as far as the gold allows. One seed gives one sample.")

    called = forms.CharField(label=_("Name"), max_length=MAX_NAME)
    seed = forms.IntegerField(label=_("Seed"), min_value=0, max_value=10**9, initial=1)

    def apply(self) -> str | Job:
        return bulk.apply_to_project(self.project, self.name, self.user, **self.cleaned_data)
