"""The copies of each document, one of which stands in if an export drops the document's own URL."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from msgspec.structs import asdict

from webcrawl.archive.locator import Elsewhere, FileLocator, Missing
from webcrawl.corpus.formats import Row
from webcrawl.corpus.rereading import Reading, Rereader, Source
from webcrawl.extract.maintext import TextStyle
from webcrawl.extract.page import Page
from webcrawl.extract.pool import ExtractorPool
from webcrawl.model.reasons import Reason
from webcrawl.model.records import FileRecord, UrlRecord
from webcrawl.model.url_meta import Capture, Location
from webcrawl.operate.reading import batches
from webcrawl.policy.urls import document_id, site_of, url_id
from webcrawl.store.protocol import Store

_COPIES = (Reason.SAME_BODY, Reason.SAME_TEXT, Reason.NEAR_DUPLICATE)
_DECLARED = ("canonical_url", "published", "license")
_LONGEST_CHAIN = 3  # an original may have become a copy of a plainer URL, or share only its body
_LOOKUP_SIZE = 100


class Copies:
    """Nothing is read until a copy is asked for. The list is on disk, so memory stays flat."""

    def __init__(self, store: Store, files: list[FileRecord], locator: FileLocator) -> None:
        self._store, self._pool = store, ExtractorPool(1)
        self._rereader = Rereader(self._pool, locator, TextStyle(markdown=True))
        self._files = {file.name: file for file in files}
        self._db = sqlite3.connect("")  # a temporary file, gone when we are

    def close(self) -> None:
        self._pool.close()
        self._db.close()

    def of(self, original: UrlRecord, chain: int = _LONGEST_CHAIN) -> Iterator[UrlRecord]:
        """Those of its present text, the plainest URL first."""
        sql = "SELECT host, key FROM copies WHERE (of_host, of_key) = (?, ?) ORDER BY length"
        text = original.meta.visits and original.meta.visits.text_hash
        for ids in batches(self._listed.execute(sql, original.id), _LOOKUP_SIZE):
            for copy in filter(None, map(self._store.find_urls(ids).get, ids)):
                if (visits := copy.meta.visits) and visits.original_text_hash in ("", text):
                    yield copy
                    yield from self.of(copy, chain - 1) if chain > 1 else ()

    def own_fields(self, copy: UrlRecord, row: Row) -> Row:
        """What the copy's own page gives, but for fields that a pipeline or a flag changed."""
        capture, original = _newest(copy), Location(**row["warc"])
        if capture.copy_of == row["url"]:
            return {}
        pages = self._pages(original, self._body_of(copy))
        if len(pages) < 2:
            return dict.fromkeys(_DECLARED)
        was, own = pages
        fields = {name: own.about[name] for name in was.about if row[name] == was.about[name]}
        texts = {was.markdown: own.markdown or own.text, was.text: own.text}
        return fields | {"text": texts.get(row["text"], row["text"])}

    def _body_of(self, copy: UrlRecord) -> Location:
        """A revisit record has no body, but names the URL whose record has."""
        capture = _newest(copy)
        holder = url_id(capture.copy_of or copy.url)
        records = self._store.find_urls([holder]).values() if capture.copy_of else [copy]
        captures = (each for record in records for each in record.meta.captures)
        return next((c for c in captures if c.digest == capture.digest and not c.copy_of), capture)

    def _pages(self, *places: Location) -> list[Page]:
        """Of those records that are at hand, and give text."""
        with suppress(KeyError, Missing, Elsewhere):
            sources = [(at, Source(self._files[f"warc/{at.file}"], at.offset)) for at in places]
            readings = [reading for _, reading in self._rereader.reread(sources)]
            return [each.page for each in readings if isinstance(each, Reading) and each.page.text]
        return []

    @cached_property
    def _listed(self) -> sqlite3.Connection:
        self._db.execute("CREATE TABLE copies (of_host, of_key, length, host, key)")
        rows = (
            (*url_id(record.meta.duplicate_of), len(record.url), *record.id)
            for record in self._store.urls(reasons=[*_COPIES, Reason.REVISIT])
            if record.meta.duplicate_of and (visits := record.meta.visits)
            if visits.reason in _COPIES and not visits.gone and record.meta.captures
        )
        self._db.executemany("INSERT INTO copies VALUES (?, ?, ?, ?, ?)", rows)
        self._db.execute("CREATE INDEX by_original ON copies (of_host, of_key, length)")
        return self._db


def under_url_of(copy: UrlRecord, row: Row) -> Row:
    """The row with the fields that say where and when it was fetched."""
    capture = _newest(copy)
    return row | {
        "id": document_id(copy.url) if row["id"] == document_id(row["url"]) else row["id"],
        "url": copy.url,
        "site": site_of(copy.host),
        "depth": copy.depth,
        "fetched_at": capture.date,
        "opt_outs": list(copy.meta.opt_outs),
        "warc": asdict(capture.location),
    }


def _newest(record: UrlRecord) -> Capture:
    captures = record.meta.captures
    return next((capture for capture in reversed(captures) if capture.status < 300), captures[-1])
