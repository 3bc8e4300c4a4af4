"""The agreement report: every figure, as JSON."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from twinread.agreement._arrays import (
    NONE,
    Sample,
    Scale,
    Sparse,
    build_sample,
    category_matrix,
)
from twinread.agreement._coefficients import kappa_by_pair
from twinread.agreement._encoding import EncodedRecords, Record
from twinread.agreement._figures import Figures, Json, agreement_counts, as_figure, undefined_reason
from twinread.agreement._fingerprints import Indices
from twinread.agreement._notes import list_notes
from twinread.agreement._ratios import ratio_figures
from twinread.agreement._units import unit_kappa_by_pair
from twinread.agreement._weights import Weights, weighted_kappa_by_pair
from twinread.intervals import Interval
from twinread.kinds import Kind
from twinread.taxonomy import Taxonomy

MAX_PAIRS_WITH_INTERVALS = 200
MAX_PAIRS_ONE_BY_ONE = 1000
"""scikit-learn takes a millisecond for a weighted κ, so more pairs are computed in batches."""
MAX_LABELS_IN_CONFUSION = 200


def measure(
    kind: Kind,
    taxonomy: Taxonomy | None,
    records: Iterable[Record] | EncodedRecords,
    *,
    breakdowns: bool = True,
    weights: Weights | None = None,
) -> Json:
    """Return the agreement report. An undefined figure has a reason in place of a value.

    The result does not depend on the order of the records or of their raters, on how `times`
    groups them, or on the raters' names. Without `breakdowns` it lacks `by_pair`, `by_label`,
    `by_language` and `confusion`, and is otherwise the same.
    """
    encoded = records if isinstance(records, EncodedRecords) else EncodedRecords.of(kind, records)
    sample = build_sample(kind, taxonomy, encoded, merge=True)
    if weights and len(sample.images.times):
        sample = sample._replace(scale=weights.applied_to(kind, sample.scale))
    overall = Figures(kind, sample.scale, sample.images.distinct(), labels=breakdowns)
    report = overall.headline() | ratio_figures(kind, encoded.counts, encoded.outcomes[:, 0])
    if breakdowns:
        report |= {
            "by_pair": _by_pair(sample, overall),
            "by_label": overall.by_label(),
            "by_language": _by_language(encoded, sample, overall, report),
            "confusion": confusion(sample, overall.uses),
        }
    return with_notes(report, overall, sample.scale)


def with_notes(report: Json, overall: Figures, scale: Scale) -> Json:
    uses = {} if overall.kind.has_units else overall.uses
    weights = {"weights": scale.ordering.weights} if scale.ordering else {}
    return report | weights | {"notes": list_notes(report, uses, overall.ratings, scale)}


def _by_language(encoded: EncodedRecords, sample: Sample, overall: Figures, headline: Json) -> Json:
    if len(sample.languages) == 1:
        return {sample.languages[0]: dict(headline)}
    records = dict(
        zip(encoded.languages, group_rows(encoded.language.astype(np.intp)), strict=True)
    )
    return {
        tag: overall.for_rows(sample.images, rows).headline()
        | ratio_figures(
            overall.kind, encoded.counts[records[tag]], encoded.outcomes[records[tag], 0]
        )
        for tag, rows in zip(sample.languages, group_rows(sample.images.language), strict=True)
    }


def _by_pair(sample: Sample, overall: Figures) -> list[Json]:
    images = sample.images
    pairs, pair_of = images.pairs()
    intervals: list[Interval | None] = [None] * len(pairs)
    if len(pairs) <= MAX_PAIRS_WITH_INTERVALS:
        intervals = [overall.kappa_interval(images, rows) for rows in group_rows(pair_of)]
    return describe_pairs(overall.kind, sample, pairs, images.by_pair(pair_of), intervals)


def describe_pairs(
    kind: Kind,
    sample: Sample,
    pairs: Indices,
    by_pair: tuple[Sparse, Sparse],
    intervals: Sequence[Interval | None],
) -> list[Json]:
    """Return each pair of raters' counts and κ. `by_pair` is as `Images.by_pair` returns it."""
    images, has_units, either = sample.images, kind.has_units, by_pair[0] + by_pair[1]
    totals = (
        (either @ counts.astype(float)).astype(int).tolist()
        for counts in (
            np.ones_like(images.times),
            images.agreed,
            images.units if has_units else images.things,
        )
    )
    if sample.scale.ordering and len(pairs) <= MAX_PAIRS_ONE_BY_ONE:
        kappas = weighted_kappa_by_pair(images, *by_pair, sample.scale.ordering)
    elif not has_units:
        kappas = kappa_by_pair(images, *by_pair, sample.scale)
    elif sample.scale.unit_categories:
        kappas = unit_kappa_by_pair(images, *by_pair)
    else:
        kappas = np.full(len(pairs), np.nan)
    return [
        {
            "annotators": [sample.annotators[rater] for rater in pair],
            **agreement_counts(items, agreed),
            "kappa": as_figure(
                kappa, interval, things, undefined_reason(items, things, sample.scale, has_units)
            ),
        }
        for pair, kappa, interval, items, agreed, things in zip(
            pairs.tolist(), kappas.tolist(), intervals, *totals, strict=True
        )
    ]


def confusion(sample: Sample, uses: Mapping[str, int]) -> Json:
    """Return the confusion matrix. Shared labels are on the diagonal, and the rest are off it."""
    labels = [label for label in sample.scale.offered if label != NONE]
    has_category = category_matrix(sample.ratings, labels)
    first, second, times = (
        has_category[sample.rated[:, 0]],
        has_category[sample.rated[:, 1]],
        sample.rated[:, 2],
    )
    both = first.multiply(second)
    only_first, only_second = first - both, second - both
    lacks_first, lacks_second = (only.sum(axis=1) == 0 for only in (only_first, only_second))
    neither = times[(first + second).sum(axis=1) == 0].sum()
    if len(labels) > MAX_LABELS_IN_CONFUSION:
        ranked = sorted(range(len(labels)), key=lambda index: -uses.get(labels[index], 0))
        shown = sorted(ranked[:MAX_LABELS_IN_CONFUSION])
        labels = [labels[index] for index in shown]
        both, only_first, only_second = (part[:, shown] for part in (both, only_first, only_second))

    crossed = np.zeros((len(labels) + 1, len(labels) + 1))
    crossed[:-1, :-1] = (only_first.T @ only_second.multiply(times[:, None])).toarray()
    crossed[:-1, -1] = (times * lacks_second) @ only_first + (times * lacks_first) @ only_second
    counts = crossed + crossed.T + np.diag([*(times @ both), neither])

    size = len(labels) + bool(counts[-1].any())
    return {
        "categories": [*labels, None][:size],
        "counts": counts[:size, :size].astype(int).tolist(),
    }


def group_rows(groups: Indices) -> list[Indices]:
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups)))[:-1]
