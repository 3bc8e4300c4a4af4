"""Reading the gold and the predictions, in whichever format they are."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from twinread.errors import InputError
from twinread.formats import benchmark, predictions
from twinread.formats.benchmark import Benchmark
from twinread.formats.finished import Finished, Picture, Record, is_other_tools_gold, open_finished
from twinread.formats.icdar_scoring import (
    is_icdar_gold,
    is_icdar_results,
    read_icdar_gold,
    read_icdar_results,
)
from twinread.formats.predictions import Prediction
from twinread.formats.tables import is_table
from twinread.kinds.scorers import Item, Question


class UnsizedBenchmark(Benchmark):
    """Another tool's gold, whose boxes are from 0 to 1000 and whose images' sizes are unknown."""


def read_benchmark(path: Path) -> Benchmark:
    """Read a release, ICDAR's ground truth, AdvSpot's JSON or a VLMEvalKit TSV."""
    if is_icdar_gold(path):
        return read_icdar_gold(path)
    if not (is_other_tools_gold(path) or is_table(path)):
        return benchmark.read_benchmark(path)
    with open_finished(path) as finished:
        if finished.problems:
            raise InputError(*finished.problems)
        return UnsizedBenchmark(finished.kind, _items(finished), finished.taxonomy, partial=True)


def read_predictions(path: Path, items: Sequence[Item] = ()) -> list[Prediction]:
    """Read a file of predictions, or a zip or folder of ICDAR result files."""
    if is_icdar_results(path):
        return read_icdar_results(path)
    return predictions.read_predictions(path, items)


def _items(finished: Finished) -> list[Item]:
    """Build the items without opening images. An item's default size is the boxes' scale, 1000."""
    by_picture = defaultdict[Picture, list[Record]](list)
    for record in finished.records:
        by_picture[record.picture].append(record)
    items = []
    for number, records in enumerate(by_picture.values(), 1):
        regions = [region for record in records for region in record.answer["regions"]]
        questions = [
            Question(q.id, r["text"], r["box"], r["labels"], q.wording, q.also_accepted, q.boxless)
            for r, record in zip(regions, records, strict=True)
            for q in record.questions
        ]
        language = records[0].language
        items.append(Item(f"image {number}", {"regions": regions}, language, questions=questions))
    return items
