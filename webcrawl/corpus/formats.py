"""Writing rows as Parquet or JSON Lines, a bounded group at a time."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO

from webcrawl.archive.documents import document_line
from webcrawl.archive.warc import gzip_member
from webcrawl.corpus.columns import COLUMNS

Rows = Iterable[dict[str, Any]]

_GROUP_CHARS = 16_000_000
_GROUP_ROWS = 10_000


def write_lines(rows: Rows, file: BinaryIO) -> None:
    file.writelines(map(document_line, rows))


def write_gzipped_lines(rows: Rows, file: BinaryIO) -> None:
    for group in _groups(rows):
        file.write(gzip_member(b"".join(map(document_line, group))))
    if not file.tell():
        file.write(gzip_member(b""))


def write_parquet(rows: Rows, file: BinaryIO) -> None:
    import pyarrow as pa  # slow to import
    import pyarrow.parquet as pq

    place: dict[str, pa.DataType] = {
        "file": pa.string(),
        "offset": pa.int64(),
        "length": pa.int64(),
    }
    types: dict[type, pa.DataType] = {
        str: pa.string(),
        int: pa.int64(),
        float: pa.float64(),
        bool: pa.bool_(),
        list: pa.list_(pa.string()),
        dict: pa.struct(list(place.items())),
    }
    schema = pa.schema({name: types[kind] for name, kind in COLUMNS.items()})
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for group in _groups(rows):
            writer.write_table(pa.Table.from_pylist(group, schema=schema))


WRITERS: dict[str, Callable[[Rows, BinaryIO], None]] = {
    "parquet": write_parquet,
    "jsonl": write_lines,
    "jsonl.gz": write_gzipped_lines,
}


def _groups(rows: Rows) -> Iterator[list[dict[str, Any]]]:
    group, chars = [], 0
    for row in rows:
        group.append(row)
        chars += len(row["text"] or "")
        if chars >= _GROUP_CHARS or len(group) >= _GROUP_ROWS:
            yield group
            group, chars = [], 0
    if group:
        yield group
