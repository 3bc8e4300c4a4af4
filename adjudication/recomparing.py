"""Comparing stored answers again, with other tolerances.

Every comparison gets its new figures. Gold follows them only if no person has decided it.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet
from pydantic_core import to_jsonable_python

from adjudication.comparisons import Result, drops_differences, record_results
from adjudication.disputes import withdraw_dispute
from adjudication.models import Comparison, Dispute, Gold, Recheck
from annotation.models import Project, Subject
from annotation.queue.seats import lock_all
from twinread import kinds


class Effect(StrEnum):
    SAME = "same"
    NOW_AGREES = "now_agrees"
    NOW_DIFFERS = "now_differs"
    DETAILS = "details"
    """The verdict is the same, but the differences or the agreed parts are not."""
    KEPT = "kept"
    """Something changes, but the gold stays because a person or a later round has decided it."""


Compared = Mapping[tuple[int, int], kinds.Comparison]
"""Results by the ids of answers A and B. Answers never change, so a result stays true."""


class _Case(NamedTuple):
    stored: Comparison
    dispute: Dispute | None
    gold: Gold | None
    result: kinds.Comparison
    differences: list[dict[str, Any]]
    effect: Effect


def outdated_comparisons(project: Project) -> QuerySet[Comparison]:
    """Return the comparisons that were made with earlier tolerances. κ leaves them out."""
    return project.comparisons.filter(rules_version__lt=project.rules_version)


def count_effects(project: Project, rules: kinds.Rules, subject_ids: Sequence[int]) -> Counter[str]:
    """Count these comparisons by `Effect`, and as `agreed_before` and `agreed_after`."""
    counts = Counter[str]()
    for case in _cases(project, rules, Comparison.objects.filter(pk__in=subject_ids), {}):
        counts[case.effect.value] += 1
        counts["agreed_before"] += case.stored.agreed
        counts["agreed_after"] += case.result.agreed
    return counts


def compare_ahead(project: Project, subject_ids: Sequence[int]) -> Compared:
    """Do the slow part of `recompare`, which needs no lock and so keeps nobody waiting."""
    rows = _outdated_among(project, subject_ids).values_list(
        "answer_a", "answer_b", "answer_a__body", "answer_b__body"
    )
    return {(a, b): project.kind.compare(one, other, project.rules) for a, b, one, other in rows}


def recompare(project: Project, subject_ids: Sequence[int], compared: Compared) -> int:
    """Bring these subjects' comparisons up to date, and return how many have changed."""
    items = Subject.objects.filter(pk__in=subject_ids).values("item")
    locked = {each.subject.pk: each for each in lock_all(Subject.objects.filter(item__in=items))}
    outdated = _outdated_among(project, subject_ids)
    cases, results = list(_cases(project, project.rules, outdated, compared)), []
    for case in cases:
        _save(project, case)
        if case.effect in (Effect.SAME, Effect.KEPT):
            continue
        body, subject = _gold_from(project, case.result), locked[case.stored.pk]
        if body is None or case.gold is None or body != case.gold.body:
            subject.subject.item = case.stored.item
            withdraw_dispute(subject)
            results.append(Result(subject, body))
    outdated.update(rules_version=project.rules_version)
    if results:
        record_results(project, results)
    return sum(case.effect != Effect.SAME for case in cases)


def _outdated_among(project: Project, subject_ids: Sequence[int]) -> QuerySet[Comparison]:
    # With a condition on the project, SQLite would read all of its comparisons for each batch.
    return Comparison.objects.filter(pk__in=subject_ids, rules_version__lt=project.rules_version)


def _cases(
    project: Project, rules: kinds.Rules, rows: QuerySet[Comparison], compared: Compared
) -> Iterator[_Case]:
    later = Comparison.objects.filter(item=OuterRef("item"), round__gt=OuterRef("round"))
    overtaken = set(rows.filter(Exists(later)).values_list("pk", flat=True))
    current = Gold.objects.current().filter(item__in=rows.values("item"))
    golds = {gold.item_id: gold for gold in current}
    checks = Recheck.objects.filter(item__in=list(golds), outcome__isnull=False)
    confirmed = set(checks.values_list("outcome", flat=True))
    related = ("answer_a", "answer_b", "dispute__decision", "item__image", "item__batch")
    for stored in rows.select_related(*related).order_by("pk"):
        dispute: Dispute | None = getattr(stored, "dispute", None)
        gold = golds.get(stored.item_id)
        if (result := compared.get((stored.answer_a_id, stored.answer_b_id))) is None:
            result = project.kind.compare(stored.answer_a.body, stored.answer_b.body, rules)
        differences = to_jsonable_python([each._asdict() for each in result.differences])
        is_decided = bool(dispute and dispute.decision_id) or (
            gold is not None
            and (
                gold.decided_by != Gold.DecidedBy.AGREEMENT
                or gold.relabelled_by_id is not None
                or gold.pk in confirmed
            )
        )
        is_kept = is_decided or stored.pk in overtaken
        if result.agreed != stored.agreed:
            effect = Effect.NOW_AGREES if result.agreed else Effect.NOW_DIFFERS
        elif dispute and not result.agreed:
            same = (dispute.common, dispute.differences) == (result.common, differences)
            effect = Effect.SAME if same else Effect.DETAILS
        else:
            same = is_kept or gold is None or gold.body == result.common
            effect = Effect.SAME if same else Effect.DETAILS
        effect = Effect.KEPT if is_kept and effect != Effect.SAME else effect
        yield _Case(stored, dispute, gold, result, differences, effect)


def _gold_from(project: Project, result: kinds.Comparison) -> kinds.Answer | None:
    if drops_differences(project):
        return project.kind.salvage(result)
    return result.common if result.agreed else None


def _save(project: Project, case: _Case) -> None:
    """Store a case's figures and differences. A dispute that has a decision keeps it."""
    stored, dispute, result = case.stored, case.dispute, case.result
    names = ("agreed", "marked", "ratings", "units", "counts")
    figures = {name: to_jsonable_python(getattr(result, name)) for name in names}
    if any(getattr(stored, name) != value for name, value in figures.items()):
        Comparison.objects.filter(pk=stored.pk).update(**figures)
    if case.effect == Effect.SAME:
        return
    if result.agreed and not (dispute and dispute.decision):
        Dispute.objects.filter(pk=stored.pk).delete()
        return
    dispute = dispute or Dispute(comparison=stored, dropped=drops_differences(project))
    dispute.common, dispute.differences = result.common, case.differences
    if dispute.decision:
        decided = project.kind.as_gold(dispute.decision.body, project.rules)
        sides = project.kind.sides_taken(result.differences, decided, project.rules)
        dispute.sided_with_a, dispute.sided_with_b = sides
    dispute.save()
