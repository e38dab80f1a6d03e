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
from webcrawl.archive.locator import Elsewhere, Missing
from webcrawl.archive.reader import CAPTURE_TYPES, Damage, Member, Record, documents, records
from webcrawl.crawl.crawl import Crawl
from webcrawl.model.hooks import Hook
from webcrawl.model.records import FileRecord
from webcrawl.model.url_meta import Location
from webcrawl.operate.file_checks import line_for
from webcrawl.operate.reading import batches, locator_for
from webcrawl.store.protocol import Batch

_UNREADABLE = (Damage, Missing, Elsewhere, NoSuchObject)
_DOCUMENTS_PER_MEMBER = 200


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
        file.append(warc.warcinfo_record(name, self._crawl.options.user_agent_header))
        moved, request, is_kept = {}, b"", False
        for member, record in self._records(old):
            if record.type == "request":
                request = member.data
            elif record.type in CAPTURE_TYPES:
                if is_kept := member.offset in offsets:
                    if request:
                        file.append(warc.gzip_member(request))
                    packed = warc.gzip_member(member.data)
                    place = name, file.length, len(packed)
                    moved[member.offset] = Location(*place)
                    index.append(line_for(record, *place))
                    file.append(packed)
                request = b""
            elif is_kept:
                file.append(warc.gzip_member(member.data))
        return moved

    def index_again(self, file: FileRecord) -> None:
        """Write a WARC file's index anew, under the same name."""
        name = index_path_name(file.name)
        index = self._new(name, file.writer)
        for (offset, length, _), record in self._records(file):
            if record.type in CAPTURE_TYPES:
                index.append(line_for(record, Path(file.name).name, offset, length))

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

    def _records(self, file: FileRecord) -> Iterator[tuple[Member, Record]]:
        with suppress(*_UNREADABLE), self._locator.open(file) as stream:
            yield from records(stream, file.length)

    def _new_name(self) -> str:
        return f"{self._writer}-{next(self._serials):05}"

    def _new(self, name: str, writer: str | None = None) -> GrowingFile:
        self._written.append(GrowingFile(self._crawl.out, name, writer or self._writer))
        return self._written[-1]
