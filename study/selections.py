"""Choosing images: those behind a figure of the dashboard, or those that a lead acts on."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, TextChoices, TextField
from django.db.models.functions import Cast
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from pydantic_core import from_json

from adjudication.gold_search import gold_containing
from adjudication.models import Comparison
from adjudication.releasable import Hold, held_items, releasable_items
from adjudication.stats import tallies
from adjudication.stats.agreement import reported
from adjudication.stats.effort import answered_seats
from adjudication.stats.overview import uncounted_revisions
from annotation.access import Access
from annotation.blindness import blind_task_filter, record_found, works_blind
from annotation.images.rights import unknown_licences
from annotation.models import Flag, Item, Project, Role
from annotation.queue.unassignable import unassignable_seats
from annotation.stages.annotate import Annotate

Cell = tuple[str, str]
"""A cell of the confusion matrix. An empty category is "nothing"."""


class Outcome(TextChoices):
    COMPARED = "compared", _("Two answers")
    MARKED = "marked", _("Something marked")
    AGREED = "agreed", _("Agreed")
    DIFFERED = "differed", _("Differed")
    DECIDED = "decided", _("Adjudicated")
    DROPPED = "dropped", _("Something dropped")


class Need(TextChoices):
    FLAG = "flag", _("An open flag")
    STRANDED = "stranded", _("No member can take it")
    UNCOUNTED = "uncounted", _("An uncounted revision")
    LOOKALIKE = "lookalike", _("A near-duplicate")
    LICENCE = "licence", _("An unknown licence")


class Content(TextChoices):
    MARKED = "marked", _("Something marked")
    CLEAN = "clean", _("Nothing marked")


ON_COMPARISON = (
    *("outcome", "partner", "since", "until", "guideline"),
    *("rating", "cell", "cause", "at_stake"),
)
"""The fields of `Selection` that are conditions on one comparison of the image."""
_SHORT_KEY_LENGTH = 8
"""The workspace shows this much of an image's key, so annotators quote it to a lead."""
_NEVER_ESCAPED = re.compile(r"[\w .-]+", re.ASCII)
"""Text that every JSON writer leaves as it is."""
_LISTED = ("project", "key", "image", "name", "language", "state", "excluded", "lookalike")
_OUTCOMES = {
    Outcome.MARKED: Q(marked=True),
    Outcome.AGREED: Q(agreed=True),
    Outcome.DIFFERED: Q(agreed=False),
    Outcome.DECIDED: Q(dispute__decision__isnull=False),
    Outcome.DROPPED: Q(dispute__dropped=True),
}


@dataclass(frozen=True)
class Selection:
    """Conditions that all hold. None of them reads an answer that still awaits its partner."""

    name: str = ""
    search: str = ""
    """In the name, the id or the text of the gold."""
    ids: Sequence[int] = ()
    """The images that a lead has ticked."""
    pilot: str = ""
    """A pilot's number."""
    state: str = ""
    language: str = ""
    needs: str = ""
    annotator: str = ""
    partner: str = ""
    day: date | None = None
    """A blind answer was given on it."""
    outcome: str = ""
    since: datetime | None = None
    until: datetime | None = None
    rating: str = ""
    cell: Cell | None = None
    cause: str = ""
    at_stake: str = ""
    """A label on either side of a difference."""
    label: str = ""
    """In the gold."""
    content: str = ""
    """Of the gold."""
    in_language: str = ""
    """A language with all its variants."""
    batch: str = ""
    licence: str = ""
    saved: str = ""
    """The name of a saved selection."""
    round: int | None = None
    """The round whose comparison the conditions read. By default they read the latest."""
    counted: bool = False
    """The image counts in the project's agreement. Without `round`, that comparison is read."""
    guideline: int | None = None
    piloted: bool = False
    in_round: int | None = None
    """The image was sent for this round, whether or not it has been compared in it."""

    @property
    def reads_comparison(self) -> bool:
        given = (getattr(self, name) not in ("", None) for name in ON_COMPARISON)
        return bool(self.round or self.counted or any(given))

    @property
    def reveals_answers(self) -> bool:
        """Return whether a match says which labels an image has, or whether anything is marked."""
        labels = self.label or self.rating or self.cell or self.at_stake
        return bool(labels or self.content or self.outcome == Outcome.MARKED)


@dataclass(frozen=True)
class Page:
    items: list[Item]
    total: int
    has_earlier: bool
    has_later: bool


def page_of(
    access: Access, selection: Selection, size: int, *, after: int = 0, before: int = 0
) -> Page:
    """Return the selected images after the id `after`, or else before the id `before`."""
    access.require(Role.LEAD)
    items = _by_columns(access.project, selection)
    found, revealing = _search(access, selection)
    if found:
        chosen = _intersect(items, found)
        beyond = [pk for pk in chosen if (pk < before if before else pk > after)]
        nearest = sorted(beyond, reverse=bool(before))[: size + 1]
        # With few matches, their number alone says which images they are.
        identified = chosen if len(chosen) <= size else nearest[:size]
        record_found(access, sorted(revealing.intersection(identified)))
        total, items = len(chosen), access.project.items.filter(pk__in=nearest)
    else:
        total, items = items.count(), items.filter(Q(pk__lt=before) if before else Q(pk__gt=after))
    shown = list(items.only(*_LISTED).order_by("-pk" if before else "pk")[: size + 1])
    more = len(shown) > size
    return Page(
        sorted(shown[:size], key=lambda item: item.pk),
        total,
        has_earlier=more if before else after > 0,
        has_later=before > 0 or more,
    )


def ids_of(access: Access, selection: Selection) -> list[int]:
    """Return the ids of the selected images, in the order of import."""
    access.require(Role.LEAD)
    found, revealing = _search(access, selection)
    chosen = _intersect(_by_columns(access.project, selection), found)
    record_found(access, sorted(revealing & chosen))
    return sorted(chosen)


def open_flags(project: Project) -> QuerySet[Flag]:
    return Flag.objects.filter(item__project=project, outcome=Flag.Outcome.OPEN)


def cells_of(ratings: Sequence[Sequence[Sequence[str]]]) -> Iterator[Cell]:
    """Return the cells of the confusion matrix in which one image's ratings count."""
    for first, second in ratings:
        a, b = set(first), set(second)
        yield from ((both, both) for both in (a & b if a or b else {""}))
        if a != b:
            for x in a - b or {""}:
                for y in b - a or {""}:
                    yield from ((x, y), (y, x))


def _intersect(items: QuerySet[Item], found: Sequence[set[int]]) -> set[int]:
    return set(items.values_list("pk", flat=True)).intersection(*found)


def _search(access: Access, chosen: Selection) -> tuple[list[set[int]], set[int]]:
    """Return the sets of ids that the contents allow, and the ids whose showing must be recorded.

    Those are the images that are selected by what their gold or answers say. No image that a lead
    could still be given to annotate is selected in that way.
    """
    project, revealing = access.project, set[int]()
    found = list(_by_contents(project, chosen))
    if chosen.reveals_answers and works_blind(access):
        revealing = set(
            project.items.filter(~blind_task_filter(access)).values_list("pk", flat=True)
        )
        found.append(revealing)
    if chosen.search:
        golds = gold_containing(project, chosen.search).filter(~blind_task_filter(access, "item"))
        by_gold = set(golds.values_list("item", flat=True))
        by_name = set(project.items.filter(_named(chosen.search)).values_list("pk", flat=True))
        found.append(by_name | by_gold)
        revealing = revealing | (by_gold - by_name)
    return found, revealing


def _named(text: str) -> Q:
    by_key = Q(key__startswith=text.lower()) if len(text) >= _SHORT_KEY_LENGTH else Q()
    return Q(name__icontains=text) | by_key


def _by_columns(project: Project, chosen: Selection) -> QuerySet[Item]:
    items = project.items.all()
    if chosen.name:
        items = items.filter(_named(chosen.name))
    if chosen.ids:
        items = items.filter(pk__in=chosen.ids)
    if chosen.pilot:
        pilot = project.pilots.filter(number=int(chosen.pilot))
        items = items.filter(pk__in=pilot.values("subjects__item"))
    if chosen.state == Hold.EXCLUDED:
        items = items.filter(excluded=True)
    elif chosen.state == Item.State.GOLD:
        items &= releasable_items(project)
    elif chosen.state in Hold.values:
        held = held_items(project).filter(state=Item.State.GOLD, status=chosen.state)
        items = items.filter(pk__in=held.values("pk"))
    elif chosen.state:
        items = items.filter(state=chosen.state, excluded=False)
    if chosen.language:
        items = items.filter(language=chosen.language)
    if tag := chosen.in_language:
        items = items.filter(Q(language=tag) | Q(language__startswith=f"{tag}-"))
    if chosen.batch:
        items = items.filter(batch__name=chosen.batch)
    if chosen.licence:
        items = items.filter(licence=chosen.licence)
    if chosen.saved:
        items = items.filter(selections__name=chosen.saved)
    if chosen.piloted:
        items = items.filter(piloted=True)
    if chosen.in_round:
        items = items.filter(subjects__round=chosen.in_round)
    if chosen.needs == Need.LOOKALIKE:
        items = items.filter(lookalike__isnull=False)
    elif chosen.needs == Need.LICENCE:
        items = items.filter(licence__in=unknown_licences(project))
    for ids in _related(project, chosen):
        items = items.filter(pk__in=ids)
    return items


def _related(project: Project, chosen: Selection) -> Iterator[QuerySet[Any, Any]]:
    """Return subqueries of item ids, for the conditions on related rows."""
    if chosen.needs == Need.FLAG:
        yield open_flags(project).values("item")
    elif chosen.needs == Need.STRANDED:
        yield unassignable_seats(project).values("subject__item")
    elif chosen.needs == Need.UNCOUNTED:
        yield uncounted_revisions(project).values("assignment__subject__item")

    def answered(**conditions: object) -> QuerySet[Any, Any]:
        seats = answered_seats(project).filter(stage=Annotate.name, **conditions)
        return seats.values("subject__item")

    if chosen.annotator and not chosen.reads_comparison:
        yield answered(holder__username=chosen.annotator)
    if chosen.day:
        midnight = timezone.make_aware(datetime.combine(chosen.day, time.min))
        yield answered(
            answer__imported=False,
            answer__created_at__gte=midnight,
            answer__created_at__lt=midnight + timedelta(days=1),
        )

    # With a rating or a cell, `_by_contents` reads these same comparisons.
    if chosen.reads_comparison and not (chosen.rating or chosen.cell):
        yield _comparisons(project, chosen).values("item")


def _comparisons(project: Project, chosen: Selection) -> QuerySet[Comparison]:
    """Return the comparisons, at most one for each image, whose columns meet the conditions."""
    if chosen.round:
        found = project.comparisons.filter(round=chosen.round)
        found = found.filter(item__in=reported(project).values("item")) if chosen.counted else found
    elif chosen.counted:
        found = reported(project)
    else:
        later = Comparison.objects.filter(item=OuterRef("item"), round__gt=OuterRef("round"))
        found = project.comparisons.filter(~Exists(later) if project.latest_round > 1 else Q())
    for name in filter(None, [chosen.annotator, chosen.partner]):
        found = found.filter(Q(annotator_a__username=name) | Q(annotator_b__username=name))
    return found.filter(
        Q() if chosen.guideline is None else Q(guideline_version=chosen.guideline),
        _OUTCOMES.get(Outcome(chosen.outcome or Outcome.COMPARED), Q()),
        Q(compared_at__gte=chosen.since) if chosen.since else Q(),
        Q(compared_at__lt=chosen.until) if chosen.until else Q(),
    )


def _by_contents(project: Project, chosen: Selection) -> Iterator[set[int]]:
    """Return sets of item ids for conditions inside JSON."""
    kind, rating, cell, label = project.kind, chosen.rating, chosen.cell, chosen.label
    if rating or cell:

        def is_rated(ratings: Any) -> bool:
            has_rating = not rating or any(rating in a + b for a, b in ratings)
            return has_rating and (not cell or cell in cells_of(ratings))

        yield _where(_comparisons(project, chosen), "ratings", is_rated, rating, *(cell or ()))
    if chosen.cause or chosen.at_stake:

        def differs(found: Any) -> bool:
            has_cause = not chosen.cause or chosen.cause in tallies.causes_in(found)
            return has_cause and (
                not chosen.at_stake or chosen.at_stake in tallies.labels_at_stake(kind, found)
            )

        differed = _comparisons(project, chosen).filter(agreed=False)
        yield _where(differed, "dispute__differences", differs)
    if chosen.content or label:

        def holds(body: Any) -> bool:
            content = Content.MARKED if body[kind.field] else Content.CLEAN
            has_label = not label or label in tallies.labels_in(kind, body)
            return has_label and chosen.content in ("", content)

        yield _where(tallies.gold_of(project), "body", holds, label)


def _where(
    rows: QuerySet[Any], column: str, holds: Callable[[Any], bool], *strings: str
) -> set[int]:
    """Return the items of the rows for whose JSON column `holds` is true.

    Every match must contain the `strings`, so the database can skip the other rows.
    """
    rows = rows.annotate(text=Cast(column, TextField()))
    for string in set(strings):
        if _NEVER_ESCAPED.fullmatch(string):
            rows = rows.filter(text__contains=f'"{string}"')
    texts = rows.values_list("item", "text").iterator()
    return {item for item, text in texts if holds(from_json(text))}
