"""An export's one schema, and writing it as Parquet or JSON Lines, a bounded group at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, BinaryIO

from webcrawl.archive.documents import document_line
from webcrawl.archive.warc import gzip_member

Rows = Iterable[dict[str, Any]]

_GROUP_CHARS = 16_000_000
_GROUP_ROWS = 10_000
COLUMNS: dict[str, type] = {
    "id": str,
    "url": str,
    "text": str,
    "title": str,
    "language": str,
    "language_confidence": float,
    "script": str,
    "canonical_url": str,
    "published": str,
    "license": str,
    "words": int,
    "link_density": float,
    "repeated_lines": float,
    "quality": float,
    "media_type": str,
    "site": str,
    "depth": int,
    "fetched_at": str,
    "opt_outs": list,  # of strings
    "truncated": bool,
    "warc": dict,  # file, offset and length
}


def as_row(document: Mapping[str, Any]) -> dict[str, Any]:
    """Whatever a pipeline did: other fields are left out, and a value of another type is null."""
    row = {name: _as(kind, document.get(name)) for name, kind in COLUMNS.items()}
    row["opt_outs"] = [str(signal) for signal in row["opt_outs"] or []]
    return row


def _as(kind: type, value: Any) -> Any:
    if kind is float and type(value) is int:
        return float(value)
    return value if type(value) is kind else None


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

    place: list[tuple[str, pa.DataType]]
    place = [("file", pa.string()), ("offset", pa.int64()), ("length", pa.int64())]
    types: dict[type, pa.DataType] = {
        str: pa.string(),
        int: pa.int64(),
        float: pa.float64(),
        bool: pa.bool_(),
        list: pa.list_(pa.string()),
        dict: pa.struct(place),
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
