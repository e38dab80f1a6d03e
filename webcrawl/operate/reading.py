"""How commands read a crawl: its files wherever they are, and long streams in batches."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from webcrawl.archive.locator import FileLocator
from webcrawl.archive.reader import Damage, Record, records
from webcrawl.crawl.crawl import Crawl
from webcrawl.model.records import FileRecord
from webcrawl.store import redis_address

T = TypeVar("T")

LARGEST_BODY = 1 << 32  # an archived body passed the max_size of its day, not today's


def locator_for(crawl: Crawl) -> FileLocator:
    return FileLocator(crawl.out, is_only_folder=redis_address(crawl.options) is None)


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    items = iter(items)
    while batch := list(islice(items, size)):
        yield batch


def read_capture(
    locator: FileLocator, file: FileRecord, offset: int
) -> tuple[Record, Record | None]:
    """The record at `offset` and, if its page was rendered, the conversion that follows it."""
    found = (record for _, record in records(_Ranges(locator, file, offset), file.length - offset))
    if (capture := next(found, None)) is None:
        raise Damage(f"it has no record at byte {offset:,}")
    after = next(found, None)
    refers_to = after and after.type == "conversion" and after.fields.get("WARC-Refers-To")
    return capture, after if refers_to == capture.fields["WARC-Record-ID"] else None


class _Ranges:
    """Reads a file from an offset, so that an uploaded one is not fetched whole."""

    def __init__(self, locator: FileLocator, file: FileRecord, offset: int) -> None:
        self._locator = locator
        self._file = file
        self._position = offset

    def read(self, size: int, /) -> bytes:
        data = self._locator.read(self._file, self._position, size)
        self._position += len(data)
        return data
