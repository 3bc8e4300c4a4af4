from types import SimpleNamespace

import pytest

from twinread.errors import InputError
from twinread.formats.answers import AnswerReader
from twinread.kinds import KINDS


@pytest.fixture(scope="session")
def read():
    """Return a function that reads answers. A `size` validates them as a project would."""

    def read(*paths, kind=None, taxonomy=None, size=None, **options):
        reader = AnswerReader(paths, KINDS.get(kind), taxonomy, any_label=not size, **options)
        rows = []
        with reader:
            for raw in reader:
                with reader.log.collecting(raw.where):
                    answer = reader.clean(raw, size) if size else reader.read(raw)
                    rows.append((raw.image, raw.annotator, answer))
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
