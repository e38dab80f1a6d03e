"""How commands read a crawl: its files wherever they are, and long streams in batches."""

from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import islice
from typing import TypeVar

from webcrawl.archive.locator import FileLocator
from webcrawl.archive.members import Damage
from webcrawl.archive.reader import Record, records
from webcrawl.crawl.crawl import Crawl
from webcrawl.model.reasons import Reason
from webcrawl.model.records import FileRecord, UrlRecord
from webcrawl.store import redis_address
from webcrawl.store.protocol import Revision, Store

T = TypeVar("T")

LARGEST_BODY = 1 << 32  # an archived body passed the max_size of its day, not today's
_FIRST_STEP, _LARGEST_STEP = 1 << 16, 1 << 24


def locator_for(crawl: Crawl) -> FileLocator:
    return FileLocator(crawl.out, is_only_folder=redis_address(crawl.options) is None)


def committed_files(store: Store) -> dict[str, FileRecord]:
    """A long list is not of one instant, but one writer's is, and its open files must agree."""
    files = {file.name: file for file in store.files()}
    for writer in {file.writer for file in files.values() if not file.sealed}:
        files |= {file.name: file for file in store.files(writer)}
    return files


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    items = iter(items)
    while batch := list(islice(items, size)):
        yield batch


def read_capture(
    locator: FileLocator, file: FileRecord, offset: int
) -> tuple[Record, Record | None]:
    """The record at `offset` and, if its page was rendered, the conversion that follows it."""
    rest = Ranges(locator, file, offset, file.length - offset)
    found = (record for _, record in records(rest, file.length - offset, may_give_text))
    if (capture := next(found, None)) is None:
        raise Damage(f"it has no record at byte {offset:,}")
    after = next(found, None)
    refers_to = after and after.type == "conversion" and after.fields.get("WARC-Refers-To")
    return capture, after if refers_to == capture.fields["WARC-Record-ID"] else None


def may_give_text(fields: dict[str, str]) -> bool:
    from webcrawl.extract.page import EXTRACTORS  # slow to import, and few records are large

    return fields.get("WARC-Identified-Payload-Type", "text/html") in EXTRACTORS


class Ranges:
    """Reads a part of a file in ever larger steps, so that an uploaded one is not fetched whole."""

    def __init__(self, locator: FileLocator, file: FileRecord, offset: int, length: int) -> None:
        self._locator, self._file = locator, file
        self._position, self._end = offset, offset + length
        self._step, self._buffer = _FIRST_STEP, BytesIO()

    def read(self, size: int, /) -> bytes:
        if (data := self._buffer.read(size)) or self._position == self._end:
            return data
        step = min(self._step, self._end - self._position)
        self._buffer = BytesIO(self._locator.read(self._file, self._position, step))
        self._position, self._step = self._position + step, min(4 * step, _LARGEST_STEP)
        return self._buffer.read(size)


def text_shards(files: Iterable[FileRecord]) -> list[FileRecord]:
    return sorted(file for file in files if file.name.startswith("text/"))


def without_text(record: UrlRecord) -> Revision:
    """For a page whose archived body gives no text when it is read again."""
    revision, visits = Revision(record.state, record.reason, record), record.meta.visits
    record.meta.document = None
    if record.reason is Reason.SAVED:
        record.reason = Reason.NO_TEXT
    if visits and visits.reason is Reason.SAVED:
        visits.reason, visits.text_hash = Reason.NO_TEXT, ""
    return revision
