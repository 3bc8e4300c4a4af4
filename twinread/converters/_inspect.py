"""The Inspect export, which `inspect_ai.dataset.json_dataset` reads."""

from collections.abc import Iterator

from twinread.converters._cases import list_cases
from twinread.converters._json import json_lines
from twinread.converters._splits import split_field
from twinread.formats.release import Files, FrozenRelease


def files(release: FrozenRelease) -> Files:
    yield from release.files()
    yield "samples.jsonl", json_lines(_samples(release))


def _samples(release: FrozenRelease) -> Iterator[dict[str, object]]:
    for item, cases in list_cases(release):
        image = {"type": "image", "image": item["image"]}
        for case in cases:
            text = {"type": "text", "text": case.prompt}
            yield {
                "id": case.id,
                "input": [{"role": "user", "content": [image, text]}],
                "target": case.answers if case.answers[1:] else case.answer,
                "metadata": {
                    "item": item["id"],
                    "language": item["language"],
                    "labels": case.labels,
                    **split_field(release.facts, item),
                    **({"bbox": case.bbox} if case.bbox else {}),
                },
            }
