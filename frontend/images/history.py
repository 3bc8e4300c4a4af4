"""Collects everything that happened to one image, for its page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.utils.translation import gettext as _

from adjudication.models import Comparison, Dispute, Gold
from adjudication.rechecks import SecondLook
from annotation.models import Answer, Assignment, Flag, Ineligibility, Item, ItemEvent
from annotation.stages.annotate import Annotate
from annotation.stages.base import STAGES
from annotation.stages.screening import Screen
from frontend.common.display import ProjectDisplay
from frontend.common.layers import Layer, ShownPart, build_layer, build_shown_part, list_shown_parts
from twinread.kinds.base import Difference


class ShownDifference(NamedTuple):
    causes: list[str]
    sides: list[list[ShownPart]]


@dataclass
class Event:
    at: datetime
    what: str
    who: object = None
    tone: str = ""
    note: str = ""
    answer: Answer | None = None
    parts: list[ShownPart] | None = None


class History:
    """One image's answers, gold and events. If `answers` is None, it reads no answer or gold."""

    def __init__(
        self, display: ProjectDisplay, item: Item, answers: Sequence[Answer] | None
    ) -> None:
        self._display, self._item, self._shows_answers = display, item, answers is not None
        self.flags = list(item.flags.select_related("author", "resolved_by").order_by("pk"))
        self.open_flags = [flag for flag in self.flags if flag.outcome == Flag.Outcome.OPEN]
        # Pilots, reviews and baselines have subjects without a round, and do not affect the gold.
        self._answers = [
            a for a in answers or [] if a.assignment.subject.round is not None or _is_second_look(a)
        ]
        self._verdicts = [a for a in answers or [] if a.assignment.stage == Screen.name]
        golds = item.golds.select_related("relabelled_by", "corrected_by").order_by("pk")
        self._golds = [] if answers is None else list(golds)
        self.gold = next((gold for gold in self._golds if gold.superseded_at is None), None)
        comparisons = item.comparisons.select_related("dispute").order_by("pk")
        self._comparisons = [] if answers is None else list(comparisons)
        self._comparison = self._comparisons[-1] if self._comparisons else None
        self._dispute: Dispute | None = getattr(self._comparison, "dispute", None)

    def blind_layers(self) -> list[Layer]:
        """Return the blind answers, in the order of the sides in `differences`."""
        counted = [
            answer
            for answer in self._answers
            if answer.assignment.stage == Annotate.name and hasattr(answer, "seat")
        ]
        if self._comparison:
            order = [self._comparison.answer_a_id, self._comparison.answer_b_id]
            counted = [answer for pk in order for answer in counted if answer.pk == pk]
        return [
            build_layer(self._display, side, str(answer.assignment.holder), answer.body)
            for side, answer in zip("ab", counted, strict=False)
        ]

    def gold_layer(self) -> Layer | None:
        return build_layer(self._display, "gold", _("Gold"), self.gold.body) if self.gold else None

    def differences(self) -> list[ShownDifference]:
        display, rows = self._display, self._dispute.differences if self._dispute else []
        return [
            ShownDifference(
                [display.causes[cause] for cause in difference.causes],
                [
                    [build_shown_part(display, p) for p in side]
                    for side in (difference.a_parts(), difference.b_parts())
                ],
            )
            for difference in (Difference(**row) for row in rows)
        ]

    def events(self) -> list[Event]:
        """Return every event, oldest first. At equal times, a cause comes before its effect."""
        events = [
            Event(self._item.created_at, _("Imported"), self._item.found_by),
            *map(self._verdict_event, self._verdicts),
            *self._answer_events(),
            *map(self._comparison_event, self._comparisons),
            *map(self._gold_event, self._golds),
            *self._flag_events(),
            *self._recorded_events(),
            *self._ineligibility_events(),
            *self._erasure_events(),
        ]
        return sorted(events, key=lambda event: event.at)

    def _answer_events(self) -> Iterator[Event]:
        seen = set()
        for answer in self._answers:
            assignment, tone = answer.assignment, ""
            if answer.outcome != Answer.Outcome.COUNTED:
                what, tone = answer.get_outcome_display(), "warn"
            elif assignment.pk in seen:
                what = _("Revised")
            elif assignment.stage == Annotate.name:
                what = _("Answer imported") if answer.imported else _("Answered")
            elif _is_second_look(answer):
                what = _("Took a second look")
            else:
                what = _("Decided")
            seen.add(assignment.pk)
            what = _add_round(what, assignment.subject.round)
            parts = list_shown_parts(self._display, answer.body)
            note = answer.note
            if assignment.state == Assignment.State.OUTDATED:
                outdated = _("No longer counts: what it was based on has changed.")
                note = f"{note}\n{outdated}".strip()
            yield Event(answer.created_at, what, assignment.holder, tone, note, answer, parts)

    def _comparison_event(self, comparison: Comparison) -> Event:
        what, tone = _("The answers agreed"), ""
        dispute = getattr(comparison, "dispute", None)
        if dispute and comparison.agreed and dispute.decision_id:
            what = _("The answers differed, but agree with today’s tolerances")
        elif dispute:
            what = _("Differences were dropped") if dispute.dropped else _("The answers differed")
            tone = "warn"
        return Event(comparison.compared_at, _add_round(what, comparison.round), tone=tone)

    def _verdict_event(self, answer: Answer) -> Event:
        verdict, reasons = answer.body, dict(Item.Rejection.choices)
        if verdict["keep"]:
            what, note = _("Kept in screening"), self._display.label_title(verdict.get("label", ""))
        else:
            reason = verdict.get("reason", "")
            what, note = _("Rejected in screening"), str(reasons.get(reason, reason))
        if answer.outcome != Answer.Outcome.COUNTED:
            what = f"{what} · {answer.get_outcome_display()}"
        return Event(answer.created_at, what, answer.assignment.holder, note=note)

    def _erasure_events(self) -> Iterator[Event]:
        for erasure in self._display.project.erasures.filter(key=self._item.key):
            yield Event(erasure.created_at, _("Blacked out a part"), erasure.author, "bad")

    def _gold_event(self, gold: Gold) -> Event:
        if gold.corrected_by:
            what = _("Corrected the gold")
        elif gold.relabelled_by:
            what = _("Corrected a type in the gold")
        elif gold.decided_by == Gold.DecidedBy.AGREEMENT:
            what = _("Gold, by agreement")
        elif gold.decided_by == Gold.DecidedBy.IMPORTED:
            what = _("Gold, imported")
        else:
            what = _("Gold, by adjudication")
        tone, note = ("", _("No longer the gold.")) if gold.superseded_at else ("good", "")
        parts = list_shown_parts(self._display, gold.body)
        who, note = gold.corrected_by or gold.relabelled_by, f"{gold.reason}\n{note}".strip()
        return Event(gold.created_at, what, who, tone, note, parts=parts)

    def _flag_events(self) -> Iterator[Event]:
        for flag in self.flags:
            what = _("Flagged: %(reason)s") % {"reason": flag.get_reason_display()}
            yield Event(flag.created_at, what, flag.author, "bad", flag.note)

    def _recorded_events(self) -> Iterator[Event]:
        """Yield what leads did. A withdrawn question's text may reveal the gold, as answers do."""
        for event in self._item.events.select_related("author").order_by("pk"):
            note = (
                event.note if self._shows_answers or event.kind == ItemEvent.Kind.LANGUAGE else ""
            )
            yield Event(event.created_at, event.get_kind_display(), event.author, note=note)

    def _ineligibility_events(self) -> Iterator[Event]:
        """Yield skips and views by leads. Flags and late answers already have their own events."""
        ineligibilities = Ineligibility.objects.filter(
            subject__item=self._item,
            subject__round__isnull=False,
            reason__in=[Ineligibility.Reason.SKIPPED, Ineligibility.Reason.VIEWED],
        )
        for row in ineligibilities.select_related("user"):
            yield Event(row.created_at, row.get_reason_display(), row.user, note=row.note)


def _is_second_look(answer: Answer) -> bool:
    return isinstance(STAGES[answer.assignment.stage], SecondLook)


def _add_round(what: str, round: int | None) -> str:
    return what if round in (None, 1) else f"{what} · {_('Round %(round)s') % {'round': round}}"
