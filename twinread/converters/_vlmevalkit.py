"""The VLMEvalKit export: a TSV file with the images inside it or, if they are large, beside it."""

import csv
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from itertools import accumulate, chain, repeat

from twinread.converters._cases import list_cases
from twinread.converters._facts import label_names
from twinread.converters._splits import split_field
from twinread.formats.release import BENCHMARK, DATASHEET, Files, FrozenRelease

MAX_TSV_BYTES = 10**9
"""Above 1 GiB, VLMEvalKit saves each image of a TSV as a JPEG of quality 75, and sends that."""

# Embedded images have no `image_path`: given one, VLMEvalKit would compress a JPEG again. Without,
# it saves a PNG.
_COLUMNS = "index id image question wording answer bbox category l2-category language"
# Without an `image` column, VLMEvalKit looks for `image_path` in the working directory instead of
# LMUData. It reads a cell of up to 64 characters as an index, and ignores one whose file exists.
_PLACEHOLDER = "The image is the file that image_path names in the folder images/DATASET."


def files(release: FrozenRelease) -> Files:
    dataset = f"{release.facts['name']}-{release.facts['version']}"
    yield from ((name, release.read(name)) for name in (DATASHEET, BENCHMARK))
    if _fits_in_one_file(release):
        images = (b64encode(b"".join(content)).decode() for _, content in release.images())
        yield f"{dataset}.tsv", map(_line, _rows(release, images))
    else:
        yield f"{dataset}.tsv", map(_line, _rows(release, repeat(_PLACEHOLDER), with_paths=True))
        for name, content in release.images():
            yield f"images/{dataset}/{name.removeprefix('images/')}", content


def _fits_in_one_file(release: FrozenRelease) -> bool:
    images = (sum(map(len, content)) * 4 / 3 for _, content in release.images())
    texts = (len(_line(row)) for row in _rows(release, repeat("")))
    return all(size <= MAX_TSV_BYTES for size in accumulate(chain(images, texts)))


def _rows(
    release: FrozenRelease, images: Iterable[str], *, with_paths: bool = False
) -> Iterator[Sequence[object]]:
    """Yield the table. An image's first row has its cell, and the others have that row's index."""
    yield [*_COLUMNS.split(), *split_field(release.facts, {})] + ["image_path"] * with_paths
    names, index = label_names(release.facts), 0
    for (item, cases), image in zip(list_cases(release), images, strict=False):
        first = index
        for case in cases:
            labels = [names[label] for label in case.labels]
            yield (
                index,
                case.id,
                image if index == first else first,
                *(case.prompt, case.wording, case.answer, case.bbox),
                "; ".join(dict.fromkeys(category for category, _ in labels)),
                "; ".join(label for _, label in labels),
                item["language"],
                *split_field(release.facts, item).values(),
                *[item["image"].removeprefix("images/")] * with_paths,
            )
            index += 1


def _line(row: Sequence[object]) -> bytes:
    """Return one TSV line. Text like a formula is not escaped, since a program reads the file."""
    csv.writer(line := StringIO(), "excel-tab").writerow(row)
    return line.getvalue().encode()
