"""Archiving the replies to requests that were never queued: robots.txt, and a rendered page's.

Each distinct request gets a URL record, under a key that no link has. So it can't stand in the way
of a page at the same URL, and only the worker that holds its host ever writes it.
"""

from dataclasses import dataclass, field

from webcrawl.archive.warc import digest_of, iso_date
from webcrawl.crawl.transaction import Transaction
from webcrawl.extract.compression import peek
from webcrawl.extract.media import media_type
from webcrawl.model.http import Exchange
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind, UrlId, UrlRecord
from webcrawl.policy.urls import prerequisite_id, url_id
from webcrawl.store.protocol import Batch, Revision

MAX_DAILY_VERSIONS = 20  # of a reply that differs at every request
_DAY = 86_400


@dataclass
class UnqueuedReplies:
    """Archives each reply, unless it equals the last that was archived for that request."""

    transaction: Transaction
    _batch: Batch | None = None
    _in_batch: dict[UrlId, UrlRecord] = field(default_factory=dict)

    def archive(self, response: Exchange, page: UrlRecord | None = None) -> UrlRecord:
        """Call it with no `await` after the fetch, so that the host is still leased."""
        url, method, batch = response.url, response.method, self.transaction.batch
        host, key = request_id = prerequisite_id(url, method, response.request_body)
        known = self._find(request_id)
        record = known or UrlRecord(url, host, key, Reason.PREREQUISITE, kind=Kind.ASSET)
        captures, digest = record.meta.captures, digest_of(response.body)
        today = sum(capture.date > iso_date(response.started - _DAY) for capture in captures)
        if record.meta.has_just_archived(response.status, digest) or today >= MAX_DAILY_VERSIONS:
            return record
        if not known and method == "GET" and (queued := self._as_queued(response, digest)):
            return queued
        start = peek(response.body, response.content_encoding)
        self.transaction.add_capture(
            record, response, digest, media_type(response.content_type, start)
        )
        record.state, record.meta.detail = State.DONE, f"{method}, HTTP {response.status}"
        if not known:
            record.parent, record.depth = (page.id, page.depth + 1) if page else (None, 0)
            batch.links.append(record)
        elif request_id not in self._in_batch:
            batch.revisions.append(Revision(record.state, record.reason, record))
        self._in_batch[request_id] = record
        return record

    def holds(self, response: Exchange, digest: str) -> bool:
        """Whether the reply to a queued URL is archived in this way already."""
        known = self._find(prerequisite_id(response.url))
        return known is not None and known.meta.has_just_archived(response.status, digest)

    def _as_queued(self, response: Exchange, digest: str) -> UrlRecord | None:
        """The URL's own record, if the frontier has archived this same reply."""
        transaction, own = self.transaction, url_id(response.url)
        uncommitted = (record for record in transaction.batch.outcomes if record.key == own[1])
        record = next(uncommitted, None) or transaction.crawl.store.find_urls([own]).get(own)
        return record if record and record.meta.has_just_archived(response.status, digest) else None

    def _find(self, request_id: UrlId) -> UrlRecord | None:
        if self._batch is not self.transaction.batch:
            self._batch, self._in_batch = self.transaction.batch, {}
        store = self.transaction.crawl.store
        return self._in_batch.get(request_id) or store.find_urls([request_id]).get(request_id)
