"""Which documents an export takes, and under which of their URLs."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import asdict

from webcrawl.archive.reader import documents
from webcrawl.corpus.copies import Copies, under_url_of
from webcrawl.corpus.filters import Filters
from webcrawl.corpus.formats import Row, as_row
from webcrawl.crawl.crawl import Crawl
from webcrawl.extract.language import identify_language
from webcrawl.model.records import UrlRecord
from webcrawl.operate.reading import batches, locator_for, text_shards
from webcrawl.policy.urls import url_id

_LOOKUP_SIZE = 200
# The objections that another copy of the same text may escape.
_OF_ONE_COPY = frozenset(("blocked", "noindex", "opt_out", "site", "since", "license"))


class Selection:
    """The text that was committed when the export began, and counts of what became of it."""

    def __init__(self, crawl: Crawl, filters: Filters) -> None:
        self._crawl, self._filters = crawl, filters
        files, self._locator = crawl.store.files(), locator_for(crawl)
        self._shards, self._copies = text_shards(files), Copies(crawl.store, files, self._locator)
        self.dropped: Counter[str] = Counter()
        self.from_copies = 0

    def close(self) -> None:
        self._copies.close()

    def documents(self) -> Iterator[Row]:
        for shard in self._shards:
            with self._locator.open(shard) as stream:
                yield from documents(stream, shard.length)

    def rows(self) -> Iterator[Row]:
        for rows in batches(map(as_row, self.documents()), _LOOKUP_SIZE):
            ids = [url_id(row["url"]) for row in rows]
            records = self._crawl.store.find_urls(set(ids))
            for row, record in zip(rows, map(records.get, ids), strict=True):
                if not (record and is_newest(row, record)):
                    self.dropped["superseded"] += 1
                    continue
                # Format 1 had no such field.
                row["script"] = row["script"] or identify_language(row["text"] or "").script
                if not (objections := self._objections(row, record)):
                    yield row
                elif _OF_ONE_COPY.issuperset(objections) and (copy := self._copy(row, record)):
                    self.from_copies += 1
                    yield copy
                else:
                    self.dropped[objections[0]] += 1

    def _objections(self, row: Row, record: UrlRecord) -> list[str]:
        if self._crawl.steering.blocks(row["url"], record.host):
            found = ["blocked"]
        else:
            is_left_out = record.meta.is_noindex and self._crawl.options.noindex == "honour"
            found = ["noindex"] if is_left_out else []
        return found + self._filters.objections(row, record.host)

    def _copy(self, row: Row, original: UrlRecord) -> Row | None:
        """The document as the first of its copies that passes has it."""
        for record in self._copies.of(original):
            moved = under_url_of(record, row)
            if set(self._objections(moved, record)) <= {"license"}:  # only the page can tell that
                moved |= self._copies.own_fields(record, row)
                if not self._objections(moved, record):
                    return moved
        return None


def is_newest(row: Row, record: UrlRecord) -> bool:
    """Whatever its state: a page keeps its text while it waits for a revisit."""
    return bool(record.meta.document and asdict(record.meta.document) == row["warc"])
