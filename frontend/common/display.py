"""Translated titles for labels, languages and figures, and links to a figure's images."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from functools import cached_property
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.formats import date_format
from django.utils.translation import get_language, get_language_info, gettext_lazy
from django.utils.translation import gettext as _

from adjudication.releasable import Hold
from adjudication.stats.agreement import Report
from annotation.messages import translated
from annotation.models import Item, Project
from study.selections import ON_COMPARISON, Content, Outcome
from twinread.balance import Target
from twinread.languages import UNDETERMINED, base_language

STATE_TITLES = dict(Item.State.choices) | dict(Hold.choices)
STATE_TITLES[Hold.FLAGGED] = gettext_lazy("Gold, but flagged")
MARKED_TITLES = {True: Content.MARKED.label, False: Content.CLEAN.label}
PERCENT_FIGURES = ("agreement_interval", "marked_agreement", "text_agreement")


class ProjectDisplay:
    """The titles and links of one project, in the reader's language."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._grid_url = reverse("images", args=[project.slug])

    @cached_property
    def labels(self) -> dict[str, str]:
        labels = self.project.taxonomy.labels if self.project.taxonomy else {}
        return {id_: label.name_in(get_language() or "") for id_, label in labels.items()}

    @cached_property
    def causes(self) -> dict[str, str]:
        return _translate_values(self.project.kind.causes)

    @cached_property
    def ratings(self) -> dict[str, str]:
        return self.labels | _translate_values(self.project.kind.rating_titles) | {"": _("Nothing")}

    @cached_property
    def _has_uncounted_comparisons(self) -> bool:
        return self.project.latest_round > 1 or self.project.items.filter(piloted=True).exists()

    def label_title(self, id_: str) -> str:
        return self.labels.get(id_, id_)

    def rating_title(self, category: str) -> str:
        return self.ratings.get(category, category)

    def target_title(self, target: Target) -> str:
        conditions = [
            target.label and self.label_title(target.label),
            target.language and language_title(target.language),
            "" if target.marked is None else str(MARKED_TITLES[target.marked]),
        ]
        return " · ".join(filter(None, conditions)) or _("All images")

    def target_url(self, target: Target) -> str:
        marked = {None: "", True: Content.MARKED, False: Content.CLEAN}[target.marked]
        conditions = {"label": target.label, "in_language": target.language, "content": marked}
        return self.images_url(state=Item.State.GOLD, **{k: v for k, v in conditions.items() if v})

    def images_url(self, **selection: object) -> str:
        """Return the URL of the images behind a figure, given fields of a `Selection`.

        Agreement figures use the `counted` comparisons, unless they are about one round. Figures of
        dropped differences use each image's latest comparison.
        """
        is_about_agreement = not selection.keys().isdisjoint(ON_COMPARISON)
        if is_about_agreement and "round" not in selection and self._has_uncounted_comparisons:
            selection |= {} if selection.get("outcome") == Outcome.DROPPED else {"counted": 1}
        query = {k: v.isoformat() if isinstance(v, datetime) else v for k, v in selection.items()}
        return f"{self._grid_url}?{urlencode(query, doseq=True)}" if query else self._grid_url


def language_title(tag: str) -> str:
    base = base_language(tag)
    title = {UNDETERMINED: _("No language"), "zh": _("Chinese")}.get(base)
    with suppress(KeyError):
        title = title or str(get_language_info(base)["name_translated"])
    return tag if title is None else title if tag == base else f"{title} ({tag})"


def format_short_date(day: date) -> str:
    # Translators: a day and month, in the syntax of Django's date filter. In Chinese: n月j日
    return date_format(day, _("j M"))


def format_number(value: float | None, *, share: bool = False) -> str:
    if value is None:
        return "–"
    return f"{value:.1%}" if share else f"{value:z.2f}"


def format_interval(figure: Report, *, share: bool = False) -> str:
    """Format a figure's interval, or return an empty string if it has none."""
    if figure.get("low") is None:
        return ""
    bounds = {bound: format_number(figure[bound], share=share) for bound in ("low", "high")}
    return _("%(low)s to %(high)s") % bounds


def describe_figure(title: str, figure: Report) -> str:
    details = filter(None, [format_interval(figure), f"n = {figure['n']:,}"])
    return f"{title} {format_number(figure['value'])} ({', '.join(details)})"


def _translate_values(titles: Mapping[str, str]) -> dict[str, str]:
    return {key: translated(title) for key, title in titles.items()}
