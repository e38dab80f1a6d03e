"""Writes a WACZ 1.1.1 file: a ZIP of WARC files, their index, a list of pages and a manifest."""

import struct
import time
from collections.abc import Iterable, Iterator
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZipFile, ZipInfo

import orjson

from webcrawl import __version__
from webcrawl.archive.cdxj import IndexLine
from webcrawl.archive.groups import CaptureGroup, capture_groups
from webcrawl.archive.keys import MAX_BODY_CHARS
from webcrawl.archive.members import Damage, Readable, Span
from webcrawl.archive.warc import iso_date, warcinfo_record
from webcrawl.crawl.warcinfo import about_crawl
from webcrawl.model.records import FileRecord
from webcrawl.policy.urls import without_route
from webcrawl.replay.catalogue import Catalogue
from webcrawl.replay.pages import list_pages

_PAGES_HEADER = {"format": "json-pages-1.0", "id": "pages", "title": "All Pages"}
_TIME_FIELD = 0x5455
_PIECE_BYTES = 1 << 20


class WaczWriter:
    """Streams the catalogue's chosen captures into one file. Nothing in it is compressed again."""

    def __init__(self, catalogue: Catalogue, sites: tuple[str, ...]) -> None:
        self.pages = 0
        self._catalogue, self._db, self._sites = catalogue, catalogue.db, sites
        self._resources: list[dict[str, Any]] = []
        self._main_page: dict[str, str] = {}

    def write(self, file: BinaryIO, title: str) -> None:
        self._db.execute("CREATE TABLE lines (line BLOB PRIMARY KEY) WITHOUT ROWID")
        with ZipFile(file, "w") as self._zip:
            for warc in self._catalogue.warcs():
                self._add_warc(warc)
            lines = self._db.execute("SELECT line FROM lines ORDER BY line")
            self._add("indexes/index.cdx", (line for (line,) in lines))
            self._add("pages/pages.jsonl", map(_json_line, chain([_PAGES_HEADER], self._pages())))
            manifest = {
                "profile": "data-package",
                "wacz_version": "1.1.1",
                "title": title,
                "created": iso_date(time.time()),
                "software": f"webcrawl {__version__}",
                **self._main_page,
                "resources": list(self._resources),
            }
            digest = self._add("datapackage.json", [_json_line(manifest)])
            seal = {"path": "datapackage.json", "hash": digest}
            self._add("datapackage-digest.json", [_json_line(seal)])

    def _add_warc(self, warc: FileRecord) -> None:
        """One pass checks the records and finds those to keep, and another copies their bytes."""
        name, catalogue = Path(warc.name).name, self._catalogue
        sql = "SELECT offset FROM captures WHERE file = ? AND chosen"
        if not (chosen := {offset for (offset,) in self._db.execute(sql, [name])}):
            return
        # The file's own `warcinfo` would name the seeds of other sites.
        start = (
            warcinfo_record(name, about_crawl(catalogue.crawl, self._sites)) if self._sites else b""
        )
        spans, length = [], len(start)
        with catalogue.locator.open(warc) as stream:
            for group in capture_groups(stream, warc):
                if not (group.span.offset in chosen if group.capture else not start):
                    continue
                if group.capture:
                    line = _index_line(group, name, length)
                    if not line.replays_blank:
                        self._db.execute("INSERT INTO lines VALUES (?)", [line.encode()])
                spans.append(Span(group.start, group.end - group.start))
                length += spans[-1].length
        with catalogue.locator.open(warc) as stream:
            self._add(f"archive/{name}", chain([start], _copied(stream, spans)))

    def _pages(self) -> Iterator[dict[str, str]]:
        for page in list_pages(self._catalogue, self._sites):
            self.pages += 1
            self._main_page = self._main_page or {
                "mainPageUrl": page["url"],
                "mainPageDate": page["ts"],
            }
            yield page

    def _add(self, path: str, pieces: Iterable[bytes]) -> str:
        """Returns the entry's digest."""
        digest, entry = sha256(), ZipInfo(path, time.gmtime()[:6])
        entry.external_attr = 0o644 << 16
        # The time in UTC, as an extra field. ReplayWeb.page misplaces a ZIP64 entry that has none.
        entry.extra = struct.pack("<HHBI", _TIME_FIELD, 5, 1, int(time.time()))
        with self._zip.open(entry, "w", force_zip64=True) as file:
            for piece in pieces:
                digest.update(piece)
                file.write(piece)
        name, spelt = Path(path).name.lower(), f"sha256:{digest.hexdigest()}"
        self._resources.append(
            {"name": name, "path": path, "hash": spelt, "bytes": entry.file_size}
        )
        return spelt


def _index_line(group: CaptureGroup, file_name: str, start: int) -> IndexLine:
    """ReplayWeb.page goes by a line's fields, and not its key. It needs no conversion."""
    line = group.index_lines(file_name, start)[0]
    line.fields["url"] = without_route(line.fields["url"])
    if group.request and "requestBody" in line.fields:
        head, _, body = group.request.block.partition(b"\r\n\r\n")
        if b"application/x-www-form-urlencoded" in head.lower():  # pywb undoes a form's escapes
            line.fields["requestBody"] = body[:MAX_BODY_CHARS].decode(errors="replace")
    return line


def _copied(stream: Readable, spans: list[Span]) -> Iterator[bytes]:
    position = 0
    for offset, length in spans:
        while position < offset + length:
            stop = offset if position < offset else offset + length
            if not (piece := stream.read(min(_PIECE_BYTES, stop - position))):
                raise Damage(f"it ends after {position:,} bytes")
            if position >= offset:
                yield piece
            position += len(piece)


def _json_line(value: object) -> bytes:
    return orjson.dumps(value) + b"\n"
