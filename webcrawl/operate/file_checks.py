"""Checking one file against itself and its record in the store. Each check raises Damage."""

from collections.abc import Callable, Iterator
from pathlib import Path

from webcrawl.archive.cdxj import index_line
from webcrawl.archive.reader import CAPTURE_TYPES, Damage, Readable, Record, documents, records
from webcrawl.model.records import FileRecord
from webcrawl.policy.urls import url_key


class Metered:
    """A stream that reports how many bytes are read from it."""

    def __init__(self, stream: Readable, advance: Callable[[int], None]) -> None:
        self._stream = stream
        self._advance = advance

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self._advance(len(data))
        return data


def line_for(record: Record, file_name: str, offset: int, length: int) -> bytes:
    """A capture's line in the index, as its writer made it."""
    fields, exchange = record.fields, record.exchange()
    found_type = fields.get("WARC-Identified-Payload-Type", "")
    indexed_type = "warc/revisit" if record.type == "revisit" else found_type
    digest = fields["WARC-Payload-Digest"]
    return index_line(exchange, indexed_type, digest, file_name, offset, length)


def sound_captures(
    stream: Readable, file: FileRecord, index: list[bytes]
) -> Iterator[tuple[str, int, int, int, str, int | None]]:
    """Rows for `found`, up to any damage. Fills `index` with the lines that they call for."""
    name, count = Path(file.name).name, 0
    for (offset, length, _), record in records(stream, file.length):
        record.check_digests()
        count += 1
        if record.type in CAPTURE_TYPES:
            index.append(line_for(record, name, offset, length))
            original = record.fields.get("WARC-Refers-To-Target-URI")
            copy_of = url_key(original) if original else None
            digest = record.fields["WARC-Payload-Digest"]
            yield name, offset, length, url_key(record.url), digest, copy_of
    _check_end(stream, file, count)


def sound_documents(stream: Readable, file: FileRecord) -> Iterator[tuple[str, str, int]]:
    """Rows for `texts`, up to any damage."""
    count = 0
    for document in documents(stream, file.length):
        count += 1
        try:
            place = document["warc"]["file"], document["warc"]["offset"]
        except (KeyError, TypeError):
            raise Damage(f"document {count:,} does not name its WARC record") from None
        yield file.name, *place
    _check_end(stream, file, count)


def check_index(stream: Readable, file: FileRecord, expected: list[bytes]) -> None:
    written = b"".join(iter(lambda: stream.read(1 << 20), b""))
    lines = written.splitlines(keepends=True)
    if absent := set(expected).difference(lines):
        raise Damage(f"it lacks the right line for {len(absent):,} of {len(expected):,} records")
    # An open index is in no order, and has a tail that is not committed.
    if file.sealed and len(lines) > len(expected):
        raise Damage(f"it has {len(lines):,} lines for {len(expected):,} records")
    # One that is sealed in the store stays in its first order until it has its final name.
    if file.sealed and lines not in (expected, sorted(expected)):
        raise Damage("its lines are out of order")


def _check_end(stream: Readable, file: FileRecord, count: int) -> None:
    if count != file.records:
        raise Damage(f"it has {count:,} records, but {file.records:,} were committed")
    if file.sealed and stream.read(1):
        raise Damage(f"it goes on after the {file.length:,} bytes that were committed")
