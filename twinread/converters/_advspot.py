"""The AdvSpot export, which `advspot_infer.py` of ant-research/ArmorOCR reads."""

from collections.abc import Iterator

from twinread.converters._cases import list_cases
from twinread.converters._facts import label_names
from twinread.converters._json import json_list
from twinread.converters._splits import split_field
from twinread.formats.release import Files, FrozenRelease


def files(release: FrozenRelease) -> Files:
    yield from release.files()
    yield "advspot.json", json_list(_samples(release))


def _samples(release: FrozenRelease) -> Iterator[dict[str, object]]:
    # The script takes everything before the first dash as the category.
    names = {
        id_: f"{category.replace('-', ' ')}-{label}"
        for id_, (category, label) in label_names(release.facts).items()
    }
    for item, cases in list_cases(release):
        for case in cases:
            # The script would expect a second image if a question contained “<image>”.
            prompt = case.prompt.replace("<image>", "<image >")
            yield {
                "id": case.id,
                "image": item["image"],
                "messages": [
                    {"role": "user", "content": f"<image>{prompt}"},
                    {"role": "assistant", "content": case.answer},
                ],
                "labels": [names[label] for label in case.labels],
                "bbox": case.bbox or [],
                "wording": case.wording,
                "language": item["language"],
                **split_field(release.facts, item),
            }
