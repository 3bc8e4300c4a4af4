import json

import pytest

from twinread.scoring import Benchmark, Prediction, score
from twinread.taxonomy import preset


@pytest.fixture(scope="session")
def scored():
    def scored(kind, items, predictions, taxonomy=None, **facts):
        """Score items, whose ids are their indexes. In `predictions`, a string is a raw reply."""
        benchmark = Benchmark.read(
            {
                "format": "twinread/1",
                "kind": kind,
                "taxonomy": taxonomy and preset(taxonomy).model_dump(),
                "items": [{"id": index} | item for index, item in enumerate(items)],
                **facts,
            }
        )
        parsed = [
            Prediction(str(id_), **{"reply" if isinstance(value, str) else "answer": value})
            for id_, value in predictions.items()
        ]
        return json.loads(json.dumps(score(benchmark, parsed), allow_nan=False))

    return scored
