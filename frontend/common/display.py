"""How the lead's pages name labels, languages and figures, and link to a figure's images."""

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
from adjudication.stats.trends import Report
from annotation.messages import translated
from annotation.models import Item, Project
from study.selections import ON_COMPARISON, Content, Outcome
from twinread.balance import Target
from twinread.languages import UNDETERMINED, base_language

STATES = dict(Item.State.choices) | dict(Hold.choices)
STATES[Hold.FLAGGED] = gettext_lazy("Gold, but flagged")
MARKED = {True: Content.MARKED.label, False: Content.CLEAN.label}
SHARES = ("agreement_interval", "marked_agreement", "text_agreement")


class Wording:
    """For one project, in the reader's language."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._images = reverse("images", args=[project.slug])

    @cached_property
    def labels(self) -> dict[str, str]:
        labels = self.project.taxonomy.labels if self.project.taxonomy else {}
        return {id_: label.name_in(get_language() or "") for id_, label in labels.items()}

    @cached_property
    def causes(self) -> dict[str, str]:
        return _translated(self.project.kind.causes)

    @cached_property
    def ratings(self) -> dict[str, str]:
        return self.labels | _translated(self.project.kind.rating_titles) | {"": _("Nothing")}

    @cached_property
    def _has_uncounted_comparisons(self) -> bool:
        return self.project.latest_round > 1 or self.project.items.filter(piloted=True).exists()

    def label(self, id_: str) -> str:
        return self.labels.get(id_, id_)

    def rating(self, category: str) -> str:
        return self.ratings.get(category, category)

    def target(self, target: Target) -> str:
        conditions = [
            target.label and self.label(target.label),
            target.language and language_title(target.language),
            "" if target.marked is None else str(MARKED[target.marked]),
        ]
        return " · ".join(filter(None, conditions)) or _("All images")

    def images_for(self, target: Target) -> str:
        marked = {None: "", True: Content.MARKED, False: Content.CLEAN}[target.marked]
        conditions = {"label": target.label, "in_language": target.language, "content": marked}
        return self.images(state=Item.State.GOLD, **{k: v for k, v in conditions.items() if v})

    def images(self, **selection: object) -> str:
        """Return the address of the images behind a figure, given fields of a `Selection`.

        Figures of agreement are computed from the `counted` comparisons, unless they are about one
        round. What was dropped is counted from each image's latest comparison.
        """
        is_about_agreement = not selection.keys().isdisjoint(ON_COMPARISON)
        if is_about_agreement and "round" not in selection and self._has_uncounted_comparisons:
            selection |= {} if selection.get("outcome") == Outcome.DROPPED else {"counted": 1}
        query = {k: v.isoformat() if isinstance(v, datetime) else v for k, v in selection.items()}
        return f"{self._images}?{urlencode(query, doseq=True)}" if query else self._images


def language_title(tag: str) -> str:
    base = base_language(tag)
    title = {UNDETERMINED: _("No language"), "zh": _("Chinese")}.get(base)
    with suppress(KeyError):
        title = title or str(get_language_info(base)["name_translated"])
    return tag if title is None else title if tag == base else f"{title} ({tag})"


def short_date(day: date) -> str:
    # Translators: a day and month, in the syntax of Django's date filter. In Chinese: n月j日
    return date_format(day, _("j M"))


def number(value: float | None, *, share: bool = False) -> str:
    if value is None:
        return "–"
    return f"{value:.1%}" if share else f"{value:z.2f}"


def interval(figure: Report, *, share: bool = False) -> str:
    """Empty for a figure that has none."""
    if figure.get("low") is None:
        return ""
    ends = {end: number(figure[end], share=share) for end in ("low", "high")}
    return _("%(low)s to %(high)s") % ends


def in_words(title: str, figure: Report) -> str:
    doubt = filter(None, [interval(figure), f"n = {figure['n']:,}"])
    return f"{title} {number(figure['value'])} ({', '.join(doubt)})"


def _translated(titles: Mapping[str, str]) -> dict[str, str]:
    return {key: translated(title) for key, title in titles.items()}
