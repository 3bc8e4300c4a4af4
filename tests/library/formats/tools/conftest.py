from types import SimpleNamespace

import pytest

from twinread.errors import InputError
from twinread.formats.answers import AnswerReader
from twinread.kinds import KINDS


@pytest.fixture(scope="session")
def read():
    """With a `size`, answers are checked as for a project whose images have it."""

    def read(*paths, kind=None, taxonomy=None, size=None, **options):
        reader = AnswerReader(paths, KINDS.get(kind), taxonomy, any_label=not size, **options)
        rows = []
        with reader:
            for given in reader:
                with reader.log.collecting(given.where):
                    answer = reader.clean(given, size) if size else reader.read(given)
                    rows.append((given.image, given.annotator, answer))
        return SimpleNamespace(
            who=[row[:2] for row in rows],
            answers=[answer for *_, answer in rows],
            parts=[part for *_, answer in rows for part in answer[reader.kind.field]],
            notes="\n".join(reader.log.notes()),
        )

    return read


@pytest.fixture
def refusal(read):
    def refusal(*paths, **options):
        with pytest.raises(InputError) as raised:
            read(*paths, **options)
        return str(raised.value)

    return refusal
