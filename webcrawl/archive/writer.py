"""One worker's WARC files, indexes and text shards. Nothing counts until the store commits it."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from webcrawl.archive import warc
from webcrawl.archive.cdxj import REVISIT, IndexLine, index_path_name
from webcrawl.archive.files import GrowingFile, seal
from webcrawl.model.hooks import Hook
from webcrawl.model.http import Exchange
from webcrawl.model.records import FileRecord
from webcrawl.model.rendered import Conversion
from webcrawl.model.url_meta import Location

_MAX_INDEXED = 100_000  # records; an index is sorted in memory when it is sealed
_TEXT_MEMBER_BYTES = 128 * 1024  # larger ones compress no better, and fall out of the CPU's cache


class LargeCapture(NamedTuple):
    """A response that is on the disk in a WARC file of its own, and does not count yet."""

    file: GrowingFile
    line: IndexLine
    at: Location
    record_id: str


class ArchiveWriter:
    """Appends captures and documents, and starts new files when the open ones are full.

    `about_crawl` gives the fields for each new file's `warcinfo`.
    """

    def __init__(
        self, out: Path, writer: str, about_crawl: Callable[[], Iterable[warc.Field]] = tuple
    ) -> None:
        self._out = out
        self._writer = writer
        self._about_crawl = about_crawl
        self._serial = 0
        self._warc: tuple[GrowingFile, GrowingFile] | None = None  # with its index
        self._text: GrowingFile | None = None
        self._lines: list[bytes] = []
        self._line_bytes = 0
        self._full: list[GrowingFile] = []

    def add_capture(
        self,
        exchange: Exchange,
        digest: str,
        media_type: str,
        earlier: warc.Earlier | None = None,
        rendered: Conversion | None = None,
    ) -> tuple[Location, str]:
        """Returns where the response's record is, and its id."""
        if not self._warc:
            file = self._new_warc_file()
            self._warc = file, self._new_file(index_path_name(file.name))
        file, index = self._warc
        ids = _add_request(file, exchange)
        if earlier:
            record = warc.revisit_record(exchange, ids, digest, media_type, earlier)
        else:
            record = warc.response_record(exchange, ids, digest, media_type)
        at = Location(file.name.removeprefix("warc/"), file.length, len(record))
        file.append(record)
        indexed_type = REVISIT if earlier else media_type
        if earlier and earlier.is_trusted:  # it replays as the page, whatever the check was
            exchange = Exchange(exchange.url, 200, started=exchange.started)
        line = IndexLine.of(exchange, indexed_type, digest, at)
        index.append(line.encode())
        if rendered:
            record = warc.conversion_record(exchange, ids.response, rendered)
            if rendered.replay == "html":
                place = Location(at.file, file.length, len(record))
                index.append(line.for_conversion(warc.digest_of(rendered.html), place).encode())
            file.append(record)
        Hook.CAPTURE_ADDED.reach()
        return at, ids.response

    async def write_large(self, exchange: Exchange, digest: str, media_type: str) -> LargeCapture:
        """Takes seconds, so a thread does it. After a crash the file goes, as never committed."""
        file = self._new_warc_file()
        ids, start = _add_request(file, exchange), file.length

        def write() -> None:
            with closing(file):
                for piece in warc.large_response_record(exchange, ids, digest, media_type):
                    file.append(piece, records=0)
                file.records += 1
                file.sync()

        await asyncio.to_thread(write)
        at = Location(file.name.removeprefix("warc/"), start, file.length - start)
        return LargeCapture(file, IndexLine.of(exchange, media_type, digest, at), at, ids.response)

    def add_large(self, capture: LargeCapture) -> tuple[Location, str]:
        """The file counts, and is sealed, at the next commit."""
        index = self._new_file(index_path_name(capture.file.name))
        index.append(capture.line.encode())
        self._full += index, capture.file
        Hook.CAPTURE_ADDED.reach()
        return capture.at, capture.record_id

    def add_line(self, line: bytes) -> None:
        self._lines.append(line)
        self._line_bytes += len(line)
        if self._line_bytes > _TEXT_MEMBER_BYTES:
            self._append_lines()
        Hook.DOCUMENT_ADDED.reach()

    def sync(self, seal_at: int) -> list[FileRecord]:
        """Put everything on the disk. Returns what the store must record, with files as sealed
        once they have `seal_at` bytes."""
        self._append_lines()
        if (pair := self._warc) and (pair[0].length >= seal_at or pair[1].records >= _MAX_INDEXED):
            self._full += reversed(self._warc)  # a sealed WARC file always has its index
            self._warc = None
        if self._text and self._text.length >= seal_at:
            self._full.append(self._text)
            self._text = None
        for file in self._full:
            file.sync()
        grown = [file.record(sealed=False) for file in self._growing() if file.sync()]
        return grown + [file.record(sealed=True) for file in self._full]

    def seal_full_files(self) -> None:
        """After the commit."""
        while self._full:
            file = self._full.pop(0)
            file.close()
            seal(self._out, file.name)

    def close(self) -> None:
        for file in (*self._growing(), *self._full):
            file.close()
        self._warc, self._text, self._full = None, None, []

    def _growing(self) -> list[GrowingFile]:
        return [file for file in (*(self._warc or ()), self._text) if file]

    def _append_lines(self) -> None:
        if self._lines:
            self._text = self._text or self._new_file(f"text/{self._new_name()}.jsonl.gz")
            self._text.append(warc.gzip_member(b"".join(self._lines)), len(self._lines))
            self._lines, self._line_bytes = [], 0

    def _new_warc_file(self) -> GrowingFile:
        name = f"{self._new_name()}.warc.gz"
        file = self._new_file(f"warc/{name}")
        file.append(warc.warcinfo_record(name, self._about_crawl()))
        return file

    def _new_name(self) -> str:
        self._serial += 1
        return f"{self._writer}-{self._serial:05}"

    def _new_file(self, name: str) -> GrowingFile:
        return GrowingFile(self._out, name, self._writer)


def _add_request(file: GrowingFile, exchange: Exchange) -> warc.RecordIds:
    ids = warc.RecordIds(warc.new_record_id(), warc.new_record_id())
    if exchange.request_head:
        file.append(warc.request_record(exchange, ids))
    return ids
