"""Every committed capture, read from the indexes into a scratch database on the disk."""

import sqlite3
from collections.abc import Iterator
from typing import Any

from webcrawl.archive.cdxj import REVISIT, IndexLine, index_path_name, read_index
from webcrawl.crawl.crawl import Crawl
from webcrawl.model.records import FileRecord
from webcrawl.operate.reading import committed_files, locator_for
from webcrawl.policy.urls import host_of

CONVERSION = "warc/conversion"  # in place of a media type
_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE captures (
    file, offset, key, timestamp, url, host, mime, status, digest,
    line,  -- with today's key; null if replay must not find it
    chosen DEFAULT 0,  -- 1 once it is to be exported, and 2 once what it needs is too
    PRIMARY KEY (file, offset)
) WITHOUT ROWID;
CREATE INDEX by_key ON captures (key, timestamp);
CREATE INDEX by_digest ON captures (digest);
CREATE INDEX by_choice ON captures (chosen);
"""


class Catalogue:
    """The table `captures`, less those that the operator has blocked, and the files behind it."""

    def __init__(self, crawl: Crawl) -> None:
        self.crawl, self.locator = crawl, locator_for(crawl)
        self.files = committed_files(crawl.store)
        self.db = sqlite3.connect("")  # a temporary file, removed on closing
        self.db.executescript(_SCHEMA)
        for warc in self.warcs():
            self.db.executemany(f"INSERT INTO captures VALUES ({'?, ' * 10}0)", self._rows(warc))

    def close(self) -> None:
        self.db.close()

    def warcs(self) -> list[FileRecord]:
        return sorted(file for file in self.files.values() if file.name.endswith(".warc.gz"))

    def type_of(self, digest: str) -> str:
        """The media type of a body, which the line of a revisit doesn't give."""
        sql = "SELECT mime FROM captures WHERE digest = ? AND mime != ?"
        return next((mime for (mime,) in self.db.execute(sql, (digest, REVISIT))), "")

    def _rows(self, warc: FileRecord) -> Iterator[tuple[Any, ...]]:
        index = self.files[index_path_name(warc.name)]
        with self.locator.open(index) as stream:
            lines = read_index(stream, index.length)
        for line in map(IndexLine.rekeyed, lines):
            fields = line.fields
            url, host = fields["url"], host_of(fields["url"])
            if not self.crawl.steering.blocks(url, host):
                place = fields["filename"], int(fields["offset"]), line.key, line.timestamp
                mime = CONVERSION if "rendered" in fields else fields["mime"]
                about = url, host, mime, int(fields["status"]), fields["digest"]
                yield *place, *about, None if line.replays_blank else line.encode()
