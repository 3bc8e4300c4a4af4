"""The VLMEvalKit export: a TSV file with the images inside it."""

import csv
from base64 import b64encode
from collections.abc import Iterator, Sequence
from io import StringIO

from twinread.converters._cases import list_cases
from twinread.converters._facts import label_names
from twinread.formats.release import BENCHMARK, DATASHEET, Files, FrozenRelease

# No `image_path`: given one, VLMEvalKit would compress a JPEG again. Without, it saves a PNG.
_COLUMNS = "index id image question wording answer bbox category l2-category language"


def files(release: FrozenRelease) -> Files:
    yield from ((name, release.read(name)) for name in (DATASHEET, BENCHMARK))
    yield f"{release.facts['name']}-{release.facts['version']}.tsv", map(_line, _rows(release))


def _rows(release: FrozenRelease) -> Iterator[Sequence[object]]:
    yield _COLUMNS.split()
    names, index = label_names(release.facts), 0
    for (item, cases), (_, image) in zip(list_cases(release), release.images(), strict=True):
        first = index
        for case in cases:
            labels = [names[label] for label in case.labels]
            yield (
                index,
                case.id,
                b64encode(b"".join(image)).decode() if index == first else first,
                *(case.prompt, case.wording, case.answer, case.bbox),
                "; ".join(dict.fromkeys(category for category, _ in labels)),
                "; ".join(label for _, label in labels),
                item["language"],
            )
            index += 1


def _line(row: Sequence[object]) -> bytes:
    """Return one TSV line. Text like a formula is not escaped, since a program reads the file."""
    csv.writer(line := StringIO(), "excel-tab").writerow(row)
    return line.getvalue().encode()
