"""Small frozen releases on disk, with text that other tools' loaders tend to spoil."""

import hashlib
from collections import Counter
from io import BytesIO

from PIL import Image

from twinread.agreement import measure
from twinread.converters import FORMATS
from twinread.formats.public_items import hidden_item
from twinread.formats.release import FrozenRelease, ReleaseWriter, pieces_of
from twinread.kinds import KINDS
from twinread.taxonomy import preset

AWKWARD = '=SUM(1)\t"营业中"\r\n\u2028end'
REGIONS = [
    {"box": [40, 12, 220, 64], "text": "007", "labels": ["low-contrast", "mirrored"]},
    {"box": [799.8, 300, 800, 300.1], "text": AWKWARD, "labels": []},
]
SLANTED = {"box": [10, 10, 110, 40], "polygon": [[10, 14], [110, 10], [110, 36.5], [10, 40]]}
WITH_POLYGONS = {
    "regions": [REGIONS[0], SLANTED | {"text": "OPEN", "labels": []}],
    "ignored": [{"box": [200, 10, 400, 90]}, SLANTED],
}
ANSWERS = {
    "regions": [{"regions": []}, {"regions": REGIONS[:1]}, {"regions": REGIONS}],
    "corrections": [
        {"pairs": []},
        {"pairs": [{"wrong": "007", "correct": "null"}]},
        {"pairs": [{"wrong": "teh", "correct": "the", "box": [1, 2, 3.5, 4]}], "text": AWKWARD},
    ],
    "labels": [{"labels": []}, {"labels": ["tiny"]}, {"labels": ["mirrored", "tiny"]}],
}
IDS = ["empty", "withheld", "full"]


def frozen(
    folder,
    kind="regions",
    *,
    asks=False,
    withheld=("withheld",),
    answers=None,
    splits=(),
    **protocol,
):
    """Return a release of the items in `IDS`, with only the facts that the first releases had.

    `splits` gives each item's split. The one named "test" is hidden, as in a public copy.
    """
    (folder / "images").mkdir(parents=True)
    items = [
        _item(id_, answer, asks, id_ in withheld)
        for id_, answer in zip(IDS, answers or ANSWERS[kind], strict=True)
    ]
    for index, split in enumerate(splits):
        items[index] |= {"split": split} if split else {}
        if split == "test":
            items[index] = hidden_item(items[index], KINDS[kind])
    questions = sum(len(item["questions"]) for item in items)
    with ReleaseWriter(folder) as writer:
        for shade, item in enumerate(items):
            Image.new("L", (800, 600), shade).save(file := BytesIO(), "PNG", compress_level=0)
            if item["image"]:
                (folder / item["image"]).write_bytes(file.getvalue())
            writer.add(item, hashlib.sha256(file.getvalue()).hexdigest())
        facts = _facts(kind, questions, len(withheld))
        if splits:
            facts["counts"]["by_split"] = Counter(filter(None, splits))
            facts |= {
                "hidden_splits": ["test"],
                "url": "https://example.org/benchmarks/signs/1.0.0",
            }
        writer.finish(facts | {"protocol": facts["protocol"] | protocol}, "# Signs\n")
    checksum = hashlib.sha256((folder / "SHA256SUMS").read_bytes()).hexdigest()
    return FrozenRelease(checksum, lambda name, _: (folder / name).open("rb"))


def converted(folder, format_name, *arguments, **options):
    """Convert such a release to another format, and return its folder."""
    release, out = frozen(folder / "frozen", *arguments, **options), folder / format_name
    for name, content in FORMATS[format_name].files(release):
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(b"".join(pieces_of(content)))
    return out


def _item(id_, answer, asks, withheld):
    questions = [
        {"id": f"{id_}-{n}", "question": f"What is in <image> {n}?", "answer": region["text"]}
        | {"box": region["box"], "labels": region["labels"]}
        for n, region in enumerate(answer["regions"] if asks else [], 1)
    ]
    file = {"image": None, "sha256": "0" * 64} if withheld else {"image": f"images/{id_}.png"}
    return {"id": id_, "name": f"{id_}.png", **file, "width": 800, "height": 600} | {
        "language": "en",
        "licence": "CC0",
        "answer": answer,
        "decided_by": "agreement",
        "questions": questions,
    }


def _facts(kind, questions, withheld):
    return {
        "format": "twinread/1",
        "name": "signs",
        "version": "1.0.0",
        "date": "2026-01-31",
        "kind": kind,
        "taxonomy": preset("advspot").model_dump(mode="json"),
        "protocol": {"on_disagreement": "adjudicate", "guideline_version": 0},
        "agreement": measure(KINDS[kind], None, []),
        "spot_check": None,
        "counts": {
            "released": 3,
            "decided_by": {"agreement": 3, "adjudication": 0},
            "left_out": {"unfinished": 1},
            "by_language": {"en": 3},
            "questions": {"released": questions, "by_origin": {"written": questions}},
        },
        "funnel": {"collected": 4, "released": 3},
        "rights": {"licences": {"CC0": 3}, "unknown_licence": 0, "withheld": withheld},
    }
