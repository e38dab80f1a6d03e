"""What there is to reextract, as of one moment. Its lists are on disk, so memory stays flat."""

import logging
import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from webcrawl.archive.locator import Missing
from webcrawl.archive.members import Damage
from webcrawl.archive.reader import documents
from webcrawl.corpus.rereading import Source, Unread
from webcrawl.crawl.crawl import Crawl
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import FileRecord, UrlRecord
from webcrawl.model.url_meta import Location
from webcrawl.operate.reading import batches, locator_for, text_shards
from webcrawl.report.wording import printable

logger = logging.getLogger(__name__)

_LOOKUP_SIZE = 500
_MAX_WARNINGS = 10
_VIEWS = (Reason.VIEW, Reason.NEAR_DUPLICATE)  # a short one may differ in a line that matters


def newest_body(record: UrlRecord) -> Location | None:
    if record.meta.visits and record.meta.visits.gone:
        return None
    bodies = (c for c in reversed(record.meta.captures) if not c.copy_of and c.status < 300)
    return next((capture.location for capture in bodies), None)


class Survey:
    """The crawl's files and documents when `reextract` began, and the counts that it reports."""

    def __init__(self, crawl: Crawl) -> None:
        self._store = crawl.store
        self.locator = locator_for(crawl)
        self._files = {file.name: file for file in crawl.store.files()}
        shards = text_shards(self._files.values())
        self.sealed_shards = [shard for shard in shards if shard.sealed]
        self.counts: Counter[str] = Counter()
        self._has_lost_shard = False
        self._db = sqlite3.connect("")  # a temporary file, gone when we are
        self._db.executescript("""
            CREATE TABLE written (file, offset, PRIMARY KEY (file, offset)) WITHOUT ROWID;
            CREATE TABLE pages (date, file, offset, host, key);
        """)
        for shard in shards:
            if not shard.sealed:
                self.counts["left"] += sum(1 for _ in self.documents_in(shard))

    def close(self) -> None:
        self._db.close()

    def documents_in(self, shard: FileRecord) -> Iterator[dict[str, Any]]:
        """Each is noted as written. Those of a lost shard are found again through the store."""
        try:
            with self.locator.open(shard) as stream:
                for document in documents(stream, shard.length):
                    place = document["warc"]["file"], document["warc"]["offset"]
                    self._db.execute("INSERT OR IGNORE INTO written VALUES (?, ?)", place)
                    yield document
        except (Missing, Damage) as trouble:
            if not shard.sealed:
                raise
            self._has_lost_shard = True
            logger.warning("%s; its pages are taken from the archive.", trouble)

    def is_written(self, place: Location) -> bool:
        found = "SELECT 1 FROM written WHERE file = ? AND offset = ?"
        return bool(self._db.execute(found, (place.file, place.offset)).fetchone())

    def source_of(self, place: Location, *, wants_entry: bool = False) -> Source:
        name = f"warc/{place.file}"
        if name not in self._files:
            raise Missing(f"{name} is not among the crawl's files; see `webcrawl verify`")
        return Source(self._files[name], place.offset, wants_entry)

    def lost_documents(self) -> Iterator[tuple[UrlRecord, Location]]:
        """Those that the store names and no shard held. Ask after reading every shard."""

        def place_of(record: UrlRecord) -> Location | None:
            place = record.meta.document
            return None if place is None or self.is_written(place) else place

        # The frontier may be vast, so the pages that wait there for a revisit are seldom sought.
        states = [] if self._has_lost_shard else [State.DONE]
        return self._in_order(self._store.urls(states=states), place_of)

    def pages(
        self, reasons: Collection[Reason], views: Callable[[str], bool]
    ) -> Iterator[tuple[UrlRecord, Location]]:
        """Those with these reasons, and the views and near-duplicates whose URLs `views` wants."""

        def place_of(record: UrlRecord) -> Location | None:
            is_wanted_view = record.reason in _VIEWS and views(record.url)
            return newest_body(record) if record.reason in reasons or is_wanted_view else None

        found = self._store.urls(states=[State.DONE], reasons=[*reasons, *_VIEWS])
        return self._in_order(found, place_of)

    def _in_order(
        self, records: Iterable[UrlRecord], place_of: Callable[[UrlRecord], Location | None]
    ) -> Iterator[tuple[UrlRecord, Location]]:
        """Those in sealed files, in the order they were fetched."""
        self._db.execute("DELETE FROM pages")
        for record in records:
            if (place := place_of(record)) is None:
                continue
            if self._is_sealed(place):
                date = next((c.date for c in record.meta.captures if c.location == place), "")
                row = date, place.file, place.offset, *record.id
                self._db.execute("INSERT INTO pages VALUES (?, ?, ?, ?, ?)", row)
            else:
                self.counts["left"] += 1
        in_order = self._db.execute("SELECT host, key FROM pages ORDER BY date, file, offset")
        for ids in batches(in_order, _LOOKUP_SIZE):
            found = self._store.find_urls(ids)
            for record in (found[id_] for id_ in ids if id_ in found):
                if (place := place_of(record)) and self._is_sealed(place):
                    yield record, place

    def note_unread(self, unread: Unread) -> None:
        self.counts["unreadable"] += 1
        if self.counts["unreadable"] <= _MAX_WARNINGS:
            logger.warning("%s", printable(unread.why))

    def _is_sealed(self, place: Location) -> bool:
        file = self._files.get(f"warc/{place.file}")
        return file is not None and file.sealed
