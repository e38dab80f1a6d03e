"""Parquet with one schema for all of an export's files, the fields of pipelines included."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import product
from types import SimpleNamespace
from typing import Any, BinaryIO

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from webcrawl.operate.reading import batches

_PLACE: list[tuple[str, pa.DataType]]
_PLACE = [("file", pa.string()), ("offset", pa.int64()), ("length", pa.int64())]
_TYPES: dict[type, pa.DataType] = {
    str: pa.string(),
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    list: pa.list_(pa.string()),
    dict: pa.struct(_PLACE),
}
_AS_JSON = {b"content": b"json"}
_LONGEST_TYPE = 2000  # as written; a longer one is a mapping with keys of its own in each row
_ROWS_AT_ONCE = 1000


def schema_for(documents: Iterable[Mapping[str, Any]], columns: Mapping[str, type]) -> pa.Schema:
    """An added field has the type that all its values share. Without one, it is JSON text."""
    types: dict[str, pa.DataType | None] = {}
    added = ({n: each[n] for n in each.keys() - columns.keys()} for each in documents)
    for batch in batches(filter(None, added), _ROWS_AT_ONCE):
        for name in {name for fields in batch for name in fields}:
            if (so_far := types.get(name, pa.null())) is not None:
                types[name] = _widened(so_far, [fields.get(name) for fields in batch])
    ours = [pa.field(name, _TYPES[kind]) for name, kind in columns.items()]
    return pa.schema(ours + [_added_field(name, types[name]) for name in sorted(types)])


def _widened(so_far: pa.DataType, values: list[Any]) -> pa.DataType | None:
    with suppress(pa.ArrowException, OverflowError):
        both = [pa.schema({"field": kind}) for kind in (so_far, pa.array(values).type)]
        widened: pa.DataType = pa.unify_schemas(both, promote_options="permissive").types[0]
        return widened if len(str(widened)) <= _LONGEST_TYPE else None
    return None


def _added_field(name: str, kind: pa.DataType | None) -> "pa.Field[Any]":
    if kind is None or "struct<>" in str(kind):  # Parquet has no empty structure
        return pa.field(name, pa.string(), metadata=_AS_JSON)
    return pa.field(name, kind)


@contextmanager
def parquet_writer(schema: pa.Schema, file: BinaryIO) -> Iterator[Callable[[list[Any]], None]]:
    """Each call writes a row group. After an error no footer is written, so no reader takes it."""
    json_fields = [field.name for field in schema if field.metadata == _AS_JSON]
    sink: Any = SimpleNamespace(write=file.write, closed=False)

    def write(rows: list[dict[str, Any]]) -> None:
        for name, row in product(json_fields, rows):
            if row.get(name) is not None:
                row[name] = orjson.dumps(row[name]).decode()
        if rows:
            writer.write_table(pa.Table.from_pylist(rows, schema=schema))

    ranged: Any = [name for name in schema.names if name != "text"]  # whose extremes are short
    with pq.ParquetWriter(sink, schema, compression="zstd", write_statistics=ranged) as writer:
        try:
            yield write
        except BaseException:
            sink.write = len  # discards the footer
            raise
