"""Choosing the captures of some sites or dates, and all that their replay needs from elsewhere."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from webcrawl.archive.cdxj import REVISIT
from webcrawl.archive.keys import sort_key
from webcrawl.archive.reader import Record
from webcrawl.extract.compression import BadEncoding, decompress
from webcrawl.extract.media import HTML_TYPES
from webcrawl.extract.page import Needs, extract
from webcrawl.model.records import Kind
from webcrawl.operate.reading import LARGEST_BODY, read_capture
from webcrawl.policy.redirects import location_of
from webcrawl.policy.urls import is_under
from webcrawl.replay.catalogue import Catalogue
from webcrawl.report.effective_status import find_url

_EMBEDDING_TYPES = (*HTML_TYPES, "text/css")
_ASSETS = Needs(text=False, assets=True)
_CHOOSE = "UPDATE captures SET chosen = 1 WHERE NOT chosen AND"
# A URL's versions within the dates, and the one in force as they begin; or else its first.
_CHOOSE_VERSIONS = f"""
    {_CHOOSE} key = :key AND timestamp BETWEEN
        coalesce((SELECT max(timestamp) FROM captures WHERE key = :key AND timestamp <= :first), '')
        AND max(:last, (SELECT min(timestamp) FROM captures WHERE key = :key))"""


class Limits(NamedTuple):
    """What an export is limited to. The dates are ISO 8601, and both count as within."""

    sites: tuple[str, ...] = ()
    since: str | None = None
    until: str | None = None


def choose(catalogue: Catalogue, limits: Limits) -> None:
    """Sets `chosen` in the catalogue."""
    if any(limits):
        _Selection(catalogue, limits).run()
    else:
        catalogue.db.execute("UPDATE captures SET chosen = 2")


class _Selection:
    def __init__(self, catalogue: Catalogue, limits: Limits) -> None:
        self._catalogue, self._db, self._sites = catalogue, catalogue.db, limits.sites
        first, last = (
            re.sub(r"\D", "", d) for d in (limits.since or "0", limits.until or "9" * 14)
        )
        self._dates = {"first": first, "last": last}

    def run(self) -> None:
        db, sites = self._db, self._sites
        db.create_function("is_of_sites", 1, lambda host: not sites or is_under(host, sites))
        db.execute(
            f"{_CHOOSE} timestamp BETWEEN :first AND :last AND is_of_sites(host)", self._dates
        )
        waiting = "SELECT file, offset, mime, status FROM captures WHERE chosen = 1 LIMIT 1"
        while row := db.execute(waiting).fetchone():
            file, offset, mime, status = row
            db.execute("UPDATE captures SET chosen = 2 WHERE file = ? AND offset = ?", row[:2])
            if mime in (*_EMBEDDING_TYPES, REVISIT) or 300 <= status < 400:
                keys = set(self._keys_needed_by(*self._read(file, offset)))
                db.executemany(_CHOOSE_VERSIONS, [{"key": key, **self._dates} for key in keys])

    def _keys_needed_by(self, capture: Record, rendered: Record | None) -> Iterator[str]:
        url, store = capture.url, self._catalogue.crawl.store
        record = find_url(store, url)
        holder = self._original_of(capture) if capture.type == "revisit" else capture
        if holder is None:
            return
        response = holder.exchange()
        is_page = record is not None and record.kind is Kind.PAGE
        if (target := location_of(response)) and not is_page:  # a page's may be another site
            yield sort_key(target)
        media_type = holder.fields.get("WARC-Identified-Payload-Type", "")
        if media_type in _EMBEDDING_TYPES:
            with suppress(BadEncoding):
                body = decompress(response.body, response.content_encoding, LARGEST_BODY)
                page = extract(url, body, response.content_type, media_type, _ASSETS)
                yield from map(sort_key, page.assets)
        if rendered:
            content_type = rendered.fields["Content-Type"]
            page = extract(url, rendered.block, content_type, "text/html", _ASSETS)
            yield from map(sort_key, page.assets)
        if record and record.meta.uses:
            sql = "SELECT key FROM captures WHERE file = ? AND offset = ?"
            for used in store.find_urls(record.meta.uses).values():
                for at in used.meta.captures[-1:]:
                    yield from (key for (key,) in self._db.execute(sql, (at.file, at.offset)))

    def _original_of(self, revisit: Record) -> Record | None:
        """The record with the body, which is chosen too."""
        url, digest = (
            revisit.fields[f"WARC-{n}"] for n in ("Refers-To-Target-URI", "Payload-Digest")
        )
        which = "key = ? AND url = ? AND digest = ? AND mime != ?"
        values = sort_key(url), url, digest, REVISIT
        self._db.execute(f"{_CHOOSE} {which}", values)
        place = self._db.execute(f"SELECT file, offset FROM captures WHERE {which}", values)
        return next((self._read(file, offset)[0] for file, offset in place), None)

    def _read(self, file: str, offset: int) -> tuple[Record, Record | None]:
        return read_capture(self._catalogue.locator, self._catalogue.files[f"warc/{file}"], offset)
