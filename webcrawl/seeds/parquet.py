"""The seeds in one column of a Parquet file, which is chosen from its first rows."""

from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from webcrawl.seeds.fields import ITEM, Field, Value, choose_field, read_field
from webcrawl.seeds.listing import Listing, Refused

_BATCH_ROWS = 1000
_BUFFER_BYTES = 64 * 1024


def check_parquet(stream: IO[bytes]) -> Listing[IO[bytes]]:
    choice = choose_field(_values(islice(_rows(stream), _BATCH_ROWS)))
    columns = sorted({str(field[1]) for field in choice.fields})
    entries = sum(1 for _ in _rows(stream, columns))
    return Listing(entries, lambda stream: read_field(_values(_rows(stream, columns)), choice))


def _rows(stream: IO[bytes], columns: list[str] | None = None) -> Iterator[dict[str, Any]]:
    try:
        file = pq.ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        # Other types hold no seed, and some have no form in Python.
        texts = [column.name for column in file.schema_arrow if "string" in str(column.type)]
        for batch in file.iter_batches(_BATCH_ROWS, columns=columns or texts, use_threads=False):
            yield from batch.to_pylist()
    except (pa.ArrowException, OSError, ValueError, OverflowError):
        raise Refused("can't be read: its Parquet data is damaged or cut short") from None


def _values(rows: Iterator[dict[str, Any]]) -> Iterator[Value]:
    for number, row in enumerate(rows, 1):
        yield from _within(number, (ITEM,), row)


def _within(number: int, field: Field, value: object) -> Iterator[Value]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _within(number, (*field, key), inner)
        yield number, field, None
    elif isinstance(value, list):
        for inner in value:
            yield from _within(number, (*field, ITEM), inner)
    else:
        yield number, field, value
