"""Checking one file against itself and its record in the store. Each check raises Damage."""

from collections.abc import Callable, Iterator
from pathlib import Path

from webcrawl.archive.cdxj import IndexLine
from webcrawl.archive.groups import capture_groups
from webcrawl.archive.keys import format_1_sort_key
from webcrawl.archive.members import Damage, Readable
from webcrawl.archive.reader import documents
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


def sound_captures(
    stream: Readable, file: FileRecord, index: list[IndexLine]
) -> Iterator[tuple[str, int, int, int, str, int | None]]:
    """Rows for `found`, up to any damage. Fills `index` with the lines that they call for."""
    name, count = Path(file.name).name, 0
    for found in capture_groups(stream, file):
        count += found.records
        if record := found.capture:
            index += found.index_lines(name, found.start)
            original = record.fields.get("WARC-Refers-To-Target-URI")
            copy_of = url_key(original) if original else None
            digest = record.fields["WARC-Payload-Digest"]
            yield name, *found.span, url_key(record.url), digest, copy_of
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


def check_index(stream: Readable, file: FileRecord, index: list[IndexLine]) -> bool:
    """Whether it has keys of format 1 that replay tools would not find."""
    written = b"".join(iter(lambda: stream.read(1 << 20), b""))
    lines, expected = written.splitlines(keepends=True), [line.encode() for line in index]
    is_dated = False
    if not set(expected) <= set(lines):
        old = [line._replace(key=format_1_sort_key(line.fields["url"])).encode() for line in index]
        if is_dated := set(old) <= set(lines):
            expected = old
    if absent := set(expected).difference(lines):
        raise Damage(f"it lacks the right line for {len(absent):,} of {len(expected):,} records")
    # An open index is in no order, and has a tail that is not committed.
    if file.sealed and len(lines) > len(expected):
        raise Damage(f"it has {len(lines):,} lines for {len(expected):,} records")
    # One that is sealed in the store stays in its first order until it has its final name.
    if file.sealed and lines not in (expected, sorted(expected)):
        raise Damage("its lines are out of order")
    return is_dated


def _check_end(stream: Readable, file: FileRecord, count: int) -> None:
    if count != file.records:
        raise Damage(f"it has {count:,} records, but {file.records:,} were committed")
    if file.sealed and stream.read(1):
        raise Damage(f"it goes on after the {file.length:,} bytes that were committed")
