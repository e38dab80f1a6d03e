"""An export's rows, and writing them as Parquet or JSON Lines, a bounded group at a time."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, BinaryIO

from webcrawl.archive.documents import document_line
from webcrawl.archive.warc import gzip_member

Row = dict[str, Any]
Documents = Callable[[], Iterable[Row]]  # reads all of them again
Write = Callable[[list[Row]], object]
NewWriter = Callable[[BinaryIO], AbstractContextManager[Write]]  # which leaves the file open

GROUP_SIZE = 16_000_000
_FIELDS_SIZE = 1000  # about what a row takes beside its text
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


def as_row(document: Mapping[str, Any]) -> Row:
    """Our columns, then those that pipelines added. One of ours with another type is null."""
    row = {name: _as(kind, document.get(name)) for name, kind in COLUMNS.items()}
    row["opt_outs"] = [str(signal) for signal in row["opt_outs"] or []]
    return row | {name: value for name, value in document.items() if name not in COLUMNS}


def size_of(row: Row) -> int:
    return len(row["text"] or "") + _FIELDS_SIZE


def write_file(rows: Iterable[Row], file: BinaryIO, new_writer: NewWriter) -> None:
    with new_writer(file) as write:
        group, size = [], 0
        for row in rows:
            group.append(row)
            if (size := size + size_of(row)) >= GROUP_SIZE:
                write(group)
                group, size = [], 0
        write(group)


def _as(kind: type, value: Any) -> Any:
    if kind is float and type(value) is int:
        return float(value)
    return value if type(value) is kind else None


def _lines(pack: Callable[[bytes], bytes]) -> NewWriter:
    return lambda file: nullcontext(
        lambda rows: file.write(pack(b"".join(map(document_line, rows))))
    )


def _parquet(documents: Documents) -> NewWriter:
    from webcrawl.corpus.parquet import parquet_writer, schema_for  # slow to import

    return partial(parquet_writer, schema_for(documents(), COLUMNS))


WRITERS: dict[str, Callable[[Documents], NewWriter]] = {
    "parquet": _parquet,
    "jsonl": lambda _: _lines(bytes),
    "jsonl.gz": lambda _: _lines(gzip_member),
}
