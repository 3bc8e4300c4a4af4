"""The forms that split images, freeze a release, describe it and publish it."""

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from annotation import jobs
from annotation.messages import translated
from annotation.models import Job, Project
from exports import publishing, splits
from exports.models import Publication, Release
from frontend.common.actions import ActionForm
from twinread.formats.authors_sections import MAX_LENGTH, SECTIONS

_MAX_ID = 2**63 - 1


class ReleaseForm(forms.Form):
    version = forms.CharField(
        label=_("Version"), max_length=40, widget=forms.TextInput({"placeholder": "1.0.0"})
    )
    blind_answers = forms.BooleanField(
        label=_("Include both blind answers, under pseudonyms, so that readers can recompute κ"),
        required=False,
    )

    def __init__(self, data: QueryDict | None, project: Project) -> None:
        super().__init__(data)
        if project.selections.exists():
            self.fields["selection"] = forms.ModelChoiceField(
                project.selections.all(),
                label=_("Selection"),
                required=False,
                empty_label=_("All images"),
            )


class DrawSplits(ActionForm):
    name, title, button = "draw", _("Split at random"), _("Divide the images")
    hint = _(
        "Only images without a split are divided, evenly by language and category. "
        "Near-duplicates stay together."
    )

    shares = forms.CharField(label=_("Shares"), max_length=500, initial="train=80, test=20")
    seed = forms.IntegerField(label=_("Seed"), min_value=0, max_value=2**31 - 1, initial=0)

    def apply(self) -> Job:
        values = self.cleaned_data
        jobs.send(
            job := splits.start_draw(self.project, values["shares"], values["seed"], self.user)
        )
        return job


class DatasheetForm(forms.Form):
    def __init__(self, data: QueryDict | None, sections: dict[str, str]) -> None:
        super().__init__(data, initial=sections)
        for name, section in SECTIONS.items():
            title = translated(section.title)
            self.fields[name] = forms.CharField(
                label=f"{title} *" if section.is_required else title,
                help_text=translated(section.hint),
                required=False,
                max_length=MAX_LENGTH,
                show_hidden_initial=True,
                widget=forms.Textarea({"rows": 3}),
            )

    def applied_to(self, sections: dict[str, str]) -> dict[str, str]:
        """Return the sections with this page's edits, so that an old tab reverts nothing."""
        edits = {name: self.cleaned_data[name].replace("\r\n", "\n") for name in self.changed_data}
        return {name: text for name, text in (sections | edits).items() if text}


class PreviewForm(forms.Form):
    hide = forms.MultipleChoiceField(
        label=_("Hide the answers of"), required=False, widget=forms.CheckboxSelectMultiple
    )
    daily_limit = forms.IntegerField(
        label=_("Submissions for each account in 24 hours"),
        min_value=0,
        max_value=publishing.MAX_DAILY_LIMIT,
    )

    def __init__(self, data: QueryDict | None, release: Release, last: Publication | None) -> None:
        super().__init__(data)
        by_split = release.facts["counts"].get("by_split", {})
        if last:
            self.initial = {"hide": last.hidden_splits, "daily_limit": last.daily_limit}
        else:
            self.initial = {
                "hide": publishing.hidden_by_default(release) or ["test"],
                "daily_limit": publishing.current_daily_limit(release.project),
            }
        hide = self.fields["hide"]
        assert isinstance(hide, forms.MultipleChoiceField)
        hide.choices = [(name, f"{name} ({count:,})") for name, count in sorted(by_split.items())]
        if not by_split:
            del self.fields["hide"]


class RowForm(forms.Form):
    """The id that a button on the Publish page sends."""

    publish = forms.IntegerField(required=False, min_value=1, max_value=_MAX_ID)
    remove = forms.IntegerField(required=False, min_value=1, max_value=_MAX_ID)
