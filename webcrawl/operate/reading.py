"""Reading the crawl's files from a command, wherever they are."""

from collections.abc import Iterator
from contextlib import contextmanager

from webcrawl.archive.locator import FileLocator
from webcrawl.archive.reader import Readable
from webcrawl.crawl.crawl import Crawl
from webcrawl.model.records import FileRecord
from webcrawl.store import redis_address

_READ_AHEAD_BYTES = 1 << 18


def locator_for(crawl: Crawl) -> FileLocator:
    return FileLocator(crawl.out, is_only_folder=redis_address(crawl.options) is None)


@contextmanager
def stream_at(locator: FileLocator, file: FileRecord, offset: int) -> Iterator[Readable]:
    if local := locator.open_local(file):
        with local:
            local.seek(offset)
            yield local
    else:
        yield _Ranges(locator, file, offset)


class _Ranges:
    """Reads a part of an uploaded file, without fetching the rest."""

    def __init__(self, locator: FileLocator, file: FileRecord, offset: int) -> None:
        self._locator = locator
        self._file = file
        self._position = offset
        self._buffer = b""

    def read(self, size: int, /) -> bytes:
        if not self._buffer and (left := self._file.length - self._position) > 0:
            length = min(_READ_AHEAD_BYTES, left)
            self._buffer = self._locator.read(self._file, self._position, length)
            self._position += len(self._buffer)
        data, self._buffer = self._buffer[:size], self._buffer[size:]
        return data
