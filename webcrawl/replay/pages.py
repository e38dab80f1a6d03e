"""The list of pages that a replay tool opens with: the newest chosen capture of each."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain

from webcrawl.archive.keys import sort_key
from webcrawl.archive.reader import documents
from webcrawl.extract.media import HTML_TYPES
from webcrawl.model.reasons import Reason
from webcrawl.model.records import Flag, UrlRecord
from webcrawl.operate.reading import text_shards
from webcrawl.policy.urls import document_id, is_under, site_of
from webcrawl.replay.catalogue import CONVERSION, Catalogue

_PAGE_TYPES = (*HTML_TYPES, "application/pdf")
_NEWEST = f"""
    SELECT timestamp, digest FROM captures
    WHERE key = ? AND url = ? AND chosen AND status < 300 AND mime != '{CONVERSION}'
    ORDER BY timestamp DESC"""


def list_pages(catalogue: Catalogue, sites: tuple[str, ...]) -> Iterator[dict[str, str]]:
    """The seeds come first."""
    db, store, of_sites = catalogue.db, catalogue.crawl.store, set(map(site_of, sites))
    db.execute("CREATE TABLE titles (url PRIMARY KEY, title) WITHOUT ROWID")
    db.executemany("REPLACE INTO titles VALUES (?, ?)", _titles(catalogue))
    others = (record for record in store.urls(sites=of_sites) if not record.seed)
    for record in chain(store.urls(sites=of_sites, seeds_only=True), others):
        url = record.url
        if not _is_page(record) or (sites and not is_under(record.host, sites)):
            continue
        newest = db.execute(_NEWEST, (sort_key(url), url)).fetchone()
        if newest and catalogue.type_of(newest[1]) in _PAGE_TYPES:
            date = datetime.strptime(newest[0], "%Y%m%d%H%M%S").isoformat() + "Z"
            [title] = db.execute("SELECT max(title) FROM titles WHERE url = ?", [url]).fetchone()
            yield {"id": document_id(url), "url": url, "ts": date, "title": title or url}


def _is_page(record: UrlRecord) -> bool:
    """An application that was not rendered may still run in a replay."""
    return bool(record.flags & Flag.PAGE) or record.reason is Reason.NEEDS_RENDERING


def _titles(catalogue: Catalogue) -> Iterator[tuple[str, str]]:
    for shard in text_shards(catalogue.files.values()):
        with catalogue.locator.open(shard) as stream:
            # A pipeline may have changed any field.
            for document in documents(stream, shard.length):
                yield str(document.get("url")), str(document.get("title") or "")
