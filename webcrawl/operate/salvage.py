"""New files made from what is sound in old ones, since a sealed file never changes."""

import itertools
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from webcrawl.archive import warc
from webcrawl.archive.bucket import NoSuchObject
from webcrawl.archive.cdxj import index_path_name
from webcrawl.archive.documents import document_line
from webcrawl.archive.files import GrowingFile, seal
from webcrawl.archive.groups import CaptureGroup, capture_groups
from webcrawl.archive.locator import Elsewhere, Missing
from webcrawl.archive.members import Damage
from webcrawl.archive.reader import documents
from webcrawl.crawl.crawl import Crawl
from webcrawl.crawl.warcinfo import about_crawl
from webcrawl.model.hooks import Hook
from webcrawl.model.records import FileRecord
from webcrawl.model.url_meta import Location
from webcrawl.operate.reading import Ranges, batches, locator_for
from webcrawl.store.protocol import Batch

_UNREADABLE = (Damage, Missing, Elsewhere, NoSuchObject)
_DOCUMENTS_PER_MEMBER = 200
_COPIED_BYTES = 1 << 20


class Salvage:
    """Writes the new files, which count once `commit` has recorded them."""

    def __init__(self, crawl: Crawl, writer: str) -> None:
        self._crawl = crawl
        self._writer = writer
        self._locator = locator_for(crawl)
        self._serials = itertools.count(1)
        self._written: list[GrowingFile] = []

    def copy_captures(self, old: FileRecord, offsets: Container[int]) -> dict[int, Location]:
        """Each with its request and conversion. Returns their new locations, by old offset."""
        name = f"{self._new_name()}.warc.gz"
        index, file = self._new(f"warc/{index_path_name(name)}"), self._new(f"warc/{name}")
        file.append(warc.warcinfo_record(name, about_crawl(self._crawl)))
        moved = {}
        for group in self._captures(old):
            if (span := group.span).offset in offsets:
                offset = file.length + span.offset - group.start
                moved[span.offset] = Location(name, offset, span.length)
                for line in group.index_lines(name, file.length):
                    index.append(line.encode())
                part = Ranges(self._locator, old, group.start, group.end - group.start)
                while piece := part.read(_COPIED_BYTES):
                    file.append(piece, records=0)
                file.records += group.records
        return moved

    def index_again(self, file: FileRecord) -> None:
        """Write a WARC file's index anew, under the same name."""
        index = self._new(index_path_name(file.name), file.writer)
        for group in self._captures(file):
            for line in group.index_lines(Path(file.name).name, group.start):
                index.append(line.encode())

    def documents_of(self, shard: FileRecord) -> Iterator[dict[str, Any]]:
        with suppress(*_UNREADABLE), self._locator.open(shard) as stream:
            yield from documents(stream, shard.length)

    def write_documents(self, kept: Iterable[dict[str, Any]]) -> int:
        shard = None
        for step in batches(map(document_line, kept), _DOCUMENTS_PER_MEMBER):
            shard = shard or self._new(f"text/{self._new_name()}.jsonl.gz")
            shard.append(warc.gzip_member(b"".join(step)), len(step))
        return shard.records if shard else 0

    def commit(self, batch: Batch) -> None:
        Hook.SALVAGE_COMMIT.reach()
        written, self._written = self._written, []
        for file in written:
            file.sync()
            file.close()
        batch.files += [file.record(sealed=True) for file in written]
        self._crawl.store.commit(None, batch)
        for file in written:
            seal(self._crawl.out, file.name)

    def _captures(self, file: FileRecord) -> Iterator[CaptureGroup]:
        with suppress(*_UNREADABLE), self._locator.open(file) as stream:
            yield from (group for group in capture_groups(stream, file) if group.capture)

    def _new_name(self) -> str:
        return f"{self._writer}-{next(self._serials):05}"

    def _new(self, name: str, writer: str | None = None) -> GrowingFile:
        self._written.append(GrowingFile(self._crawl.out, name, writer or self._writer))
        return self._written[-1]
