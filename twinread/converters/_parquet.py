"""Writing a Parquet table with declared column types."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from arro3.core import DataType, Field, Schema
from arro3.io import read_json, write_parquet

from twinread.converters._json import json_lines
from twinread.converters._shapes import Shape
from twinread.formats._zip_writing import read_chunks

_TYPES: Mapping[object, DataType] = {
    str: DataType.string(),
    int: DataType.int64(),
    float: DataType.float64(),
}
_ROWS_IN_MEMORY = 1000


def parquet(rows: Iterable[object], shape: Mapping[str, Shape]) -> Iterator[bytes]:
    """Yield the bytes of a Parquet file of rows that have this shape."""
    with TemporaryDirectory() as folder:
        lines, table = Path(folder, "rows.jsonl"), Path(folder, "rows.parquet")
        with lines.open("wb") as file:
            file.writelines(json_lines(rows))
        batches = read_json(lines, Schema(_fields(shape)), batch_size=_ROWS_IN_MEMORY)
        write_parquet(batches, table, created_by="twinread", max_row_group_size=_ROWS_IN_MEMORY)
        with table.open("rb") as file:
            yield from read_chunks(file)


def _fields(shape: Mapping[str, Shape]) -> list[Field]:
    return [Field(name, _arrow_type(field)) for name, field in shape.items()]


def _arrow_type(shape: Shape) -> DataType:
    if isinstance(shape, Mapping):
        return DataType.struct(_fields(shape))
    if isinstance(shape, list):
        return DataType.list(Field("item", _arrow_type(shape[0])))
    return _TYPES[shape]
