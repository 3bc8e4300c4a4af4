"""The score report: marks summed overall, and by label, category, language and split."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from math import fsum
from typing import Any

from twinread.errors import Message
from twinread.formats.benchmark import Benchmark
from twinread.kinds.scorers import Counts, Metric, Scorer
from twinread.scoring._marking import Mark, Marks
from twinread.scoring._samples import Sample

DEFINITIONS = 3
"""Increase this when a score's definition changes, so that stored scores are computed again."""

_IDS_SHOWN = 5


def report(marks: Marks) -> dict[str, Any]:
    benchmark, scorer = marks.benchmark, marks.scorer
    groups = benchmark.taxonomy.categories if benchmark.taxonomy else ()
    category_of = {label.id: group.id for group in groups for label in group.labels}
    overall = Sample()
    languages, splits, labels, categories = (defaultdict[str, Sample](Sample) for _ in range(4))
    ids = defaultdict[str, list[str]](list)

    for _, item_marks in groupby(marks, lambda mark: mark.case.item.id):
        image = list(item_marks)
        counts = _sum(mark.tally.counts for mark in image)
        overall.add(counts, len(image))
        languages[image[0].case.item.language].add(counts, len(image))
        if split := image[0].case.item.split:
            splits[split].add(counts, len(image))
        _add_labelled(labels, image, None)
        _add_labelled(categories, image, category_of)
        for mark in image:
            ids[mark.state].append(mark.case.id)

    undefined = scorer.undefined(overall.totals())

    def breakdown(samples: Mapping[str, Sample], order: Iterable[str]) -> dict[str, Any]:
        names = dict.fromkeys(name for name in (*order, *sorted(samples)) if name in samples)
        return {
            n: _figures(samples[n], scorer.label_metrics, scorer.label_totals, undefined)
            for n in names
        }

    def in_full(samples: Mapping[str, Sample]) -> dict[str, Any]:
        return {
            name: _figures(sample, scorer.metrics, scorer.totals, undefined)
            for name, sample in sorted(samples.items())
        }

    return {
        "kind": benchmark.kind.name,
        "scorer": scorer.name,
        "definitions": DEFINITIONS,
        "missing": len(ids["missing"]),
        "unparsed": len(ids["unparsed"]),
        **_figures(overall, scorer.metrics, scorer.totals, undefined),
        "by_label": breakdown(labels, category_of),
        "by_category": breakdown(categories, category_of.values()),
        "by_language": in_full(languages),
        **({"by_split": in_full(splits)} if splits else {}),
        "warnings": [*_warnings(benchmark, scorer, ids), *scorer.warnings(overall.totals())],
    }


def _add_labelled(
    samples: Mapping[str, Sample], image: Sequence[Mark], group_of: Mapping[str, str] | None
) -> None:
    """Add an image under each label that it has, or under each of those labels' groups."""
    counts, cases = defaultdict[str, list[Counts]](list), defaultdict[str, set[str]](set)
    for mark in image:
        for labels, label_counts in mark.tally.labelled:
            for name in {label if group_of is None else group_of.get(label) for label in labels}:
                if name is not None:
                    counts[name].append(label_counts)
                    cases[name].add(mark.case.id)
    for name, parts in counts.items():
        samples[name].add(_sum(parts), len(cases[name]))


def _sum(parts: Iterable[Counts]) -> Counts:
    first, *rest = parts
    if not rest:
        return first
    terms = defaultdict[str, list[float]](list)
    for counts in (first, *rest):
        for name, count in counts.items():
            terms[name].append(count)
    return {name: fsum(values) for name, values in terms.items()}


def _figures(
    sample: Sample, metrics: Sequence[Metric], totals: Sequence[str], undefined: Collection[str]
) -> dict[str, Any]:
    sums, estimates = sample.totals(), sample.estimates(metrics)
    figures: dict[str, Any] = {"n": sample.cases}
    for key, estimate in estimates.items():
        _put(figures, key, None if key in undefined else estimate.value)
    for key in totals:
        _put(figures, key, int(sums.get(key, 0)))
    for key, (_, low, high, n) in estimates.items():
        bounds = dict.fromkeys(("low", "high")) if key in undefined else {"low": low, "high": high}
        _put(figures, f"intervals.{key}", {**bounds, "n": n})
    return figures


def _put(figures: dict[str, Any], key: str, value: object) -> None:
    *steps, last = key.split(".")
    for step in steps:
        figures = figures.setdefault(step, {})
    figures[last] = value


def _warnings(
    benchmark: Benchmark, scorer: Scorer[Any], ids: Mapping[str, Sequence[str]]
) -> Iterator[Message]:
    if missing := ids["missing"]:
        yield Message(
            "Missing predictions, scored as if the reply were blank: %(count)s (%(ids)s).",
            count=len(missing),
            ids=_format_ids(missing),
        )
    if unparsed := ids["unparsed"]:
        yield Message(
            "Replies that are not in the expected form: %(count)s (%(ids)s).",
            count=len(unparsed),
            ids=_format_ids(unparsed),
        )
    if benchmark.drops_disputes and scorer.needs_every_part:
        yield Message(
            "This release dropped what its annotators disagreed on, so its images are not fully "
            "annotated. A prediction that finds a dropped region loses precision for it."
        )
    elif benchmark.partial and scorer.needs_every_part:
        yield Message(
            "Some of this gold was imported, and does not hold all the text in its images. A "
            "prediction that finds other text loses precision for it."
        )


def _format_ids(ids: Sequence[str]) -> str:
    return ", ".join(sorted(ids)[:_IDS_SHOWN] + ["…"] * (len(ids) > _IDS_SHOWN))
