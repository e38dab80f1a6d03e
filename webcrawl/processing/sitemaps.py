"""Enqueuing a sitemap's entries, a few thousand to a commit."""

import asyncio
from dataclasses import dataclass, field

from msgspec.structs import replace

from webcrawl.crawl.transaction import Transaction
from webcrawl.extract.sitemaps import Entry, SitemapTooLarge, read_sitemap
from webcrawl.frontier.frontier import Frontier
from webcrawl.frontier.outcomes import Outcome
from webcrawl.frontier.request import CrawlRequest
from webcrawl.frontier.revisits import as_revisit
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind, UrlId, UrlRecord
from webcrawl.model.url_meta import UrlMeta
from webcrawl.policy.urls import new_record, resolve

MAX_NESTING = 4  # indexes within indexes
_STEP = 5000


@dataclass
class SitemapReader:
    """Reads one sitemap at a time, which bounds the memory that they take."""

    transaction: Transaction
    frontier: Frontier
    _one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def read(self, request: CrawlRequest, sitemap: UrlRecord) -> None:
        """The sitemap's own outcome comes last, so after a crash it is read again."""
        stats, is_known = request.host.stats, sitemap.meta.checked is not None
        entries = 0
        lastmods: dict[UrlId, float] = {}
        stats.barren_sitemaps += not is_known
        async with self._one_at_a_time:
            try:
                for entry in read_sitemap(request.body):
                    if record := _record_for(entry, sitemap):
                        self.frontier.enqueue(record)
                        entries += 1
                        if not entry.is_sitemap:
                            stats.barren_sitemaps = 0
                        if is_known and entry.lastmod is not None:
                            lastmods[record.id] = entry.lastmod
                        if entries % _STEP == 0:
                            self._revisit_changed(lastmods)
                            await self.transaction.flush()
                outcome = Outcome(State.DONE, Reason.SITEMAP, f"{entries:,} entries")
            except SitemapTooLarge as error:
                detail = f"{error}; its first {entries:,} entries were taken"
                outcome = Outcome(State.REFUSED, Reason.TOO_LARGE, detail)
            self.frontier.record_outcome(request, outcome)
            self._revisit_changed(lastmods)

    def _revisit_changed(self, lastmods: dict[UrlId, float]) -> None:
        """Bring forward the next visit of each page that the sitemap says has changed."""

        def revisit(known: UrlRecord) -> UrlRecord | None:
            meta, lastmod = known.meta, lastmods[known.id]
            # A date with no time of day can be newer than the last one, yet older than our visit.
            known_as_of = (meta.checked or 0) if meta.lastmod is None else meta.lastmod
            if known.state is not State.DONE or not known.due or lastmod <= known_as_of:
                return None
            return as_revisit(replace(known, meta=replace(meta, lastmod=lastmod)))

        self.frontier.requeuer.revise(lastmods, revisit)
        lastmods.clear()


def _record_for(entry: Entry, sitemap: UrlRecord) -> UrlRecord | None:
    url = resolve(entry.location, sitemap.url)
    if url is None:
        return None
    meta = UrlMeta(lastmod=entry.lastmod, is_listed=not entry.is_sitemap)
    record = new_record(url, Reason.IN_SITEMAP, 1, parent=sitemap.id, meta=meta)
    if entry.is_sitemap:
        record.kind, meta.nesting = Kind.SITEMAP, sitemap.meta.nesting + 1
        meta.invited_by = sitemap.url if record.host == sitemap.host else None
    return record if meta.nesting <= MAX_NESTING else None
