"""Finding a sitemap that nothing names, and enqueuing any sitemap's entries in steps."""

import asyncio
import re
from dataclasses import dataclass, field

from msgspec.structs import replace

from webcrawl.crawl.transaction import Transaction
from webcrawl.extract.compression import peek
from webcrawl.extract.sitemaps import Entry, SitemapTooLarge, looks_like_sitemap, read_sitemap
from webcrawl.frontier.frontier import Frontier
from webcrawl.frontier.outcomes import Outcome
from webcrawl.frontier.request import CrawlRequest
from webcrawl.frontier.revisits import as_revisit
from webcrawl.frontier.url_filter import filter_urls
from webcrawl.model.http import Exchange
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind, UrlId, UrlRecord
from webcrawl.model.url_meta import UrlMeta
from webcrawl.policy.redirects import location_of
from webcrawl.policy.scope import is_front_page
from webcrawl.policy.urls import new_record, origin_of, path_of, resolve, resolve_with_route

MAX_NESTING = 4  # indexes within indexes
_STEP = 5000
_SNIFFED = 65_536
_SITEMAP_NAME = re.compile(r"sitemap.*\.(?:xml|gz|txt)\Z|\.xml\Z", re.IGNORECASE)


@dataclass
class SitemapReader:
    """Reads one sitemap at a time, which bounds the memory that they take."""

    transaction: Transaction
    frontier: Frontier
    _one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)

    def guess(self, request: CrawlRequest, page: UrlRecord) -> None:
        """Try `/sitemap.xml` after a host's first page, or a seed's front page."""
        host, origin, options = request.host, origin_of(page.url), self.transaction.crawl.options
        is_first = not host.state.patterns or (page.seed_url and is_front_page(page.url))
        has_few_requests = host.allowance or page.meta.invited_by or options.max_depth == 0
        if not is_first or has_few_requests or origin.startswith("ftp:"):
            return
        url, meta = f"{origin}/sitemap.xml", UrlMeta(invited_by=origin, is_guess=True)
        sitemap = new_record(url, Reason.GUESSED, 1, kind=Kind.SITEMAP, meta=meta)
        is_allowed = origin in host.rules and host.robots(origin).allows(url)
        if is_allowed and not filter_urls(self.transaction.crawl, [sitemap])[0]:
            self.frontier.enqueue(sitemap)

    def is_wrong_guess(self, request: CrawlRequest, response: Exchange) -> bool:
        """If so, it gets its outcome here: the reply is no failure, page or sign of a ban."""
        if not (request.record and request.record.meta.is_guess) or response.status == 429:
            return False
        if response.status < 300:
            is_right = looks_like_sitemap(peek(response.body, response.content_encoding, _SNIFFED))
        else:
            is_right = bool((to := location_of(response)) and _SITEMAP_NAME.search(path_of(to)))
        if not is_right:
            outcome = Outcome(State.DONE, Reason.NO_SITEMAP, f"HTTP {response.status}")
            self.frontier.record_outcome(request, outcome)
        return not is_right

    async def read(self, request: CrawlRequest, sitemap: UrlRecord) -> None:
        """The sitemap's own outcome comes last, so after a crash it is read again."""
        stats, is_known = request.host.stats, sitemap.meta.checked is not None
        entries, sitemap.meta.is_guess = 0, False
        has_routes = self.transaction.crawl.options.render != "never"
        lastmods: dict[UrlId, float] = {}
        stats.barren_sitemaps += not is_known
        async with self._one_at_a_time:
            try:
                for entry in read_sitemap(request.body):
                    if record := _record_for(entry, sitemap, has_routes=has_routes):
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


def _record_for(entry: Entry, sitemap: UrlRecord, *, has_routes: bool) -> UrlRecord | None:
    url = (resolve_with_route if has_routes else resolve)(entry.location, sitemap.url)
    if url is None:
        return None
    meta = UrlMeta(lastmod=entry.lastmod, is_listed=not entry.is_sitemap)
    record = new_record(url, Reason.IN_SITEMAP, 1, parent=sitemap.id, meta=meta)
    record.in_sitemap = not entry.is_sitemap
    if entry.is_sitemap:
        record.kind, meta.nesting = Kind.SITEMAP, sitemap.meta.nesting + 1
        meta.invited_by = sitemap.url if record.host == sitemap.host else None
    return record if meta.nesting <= MAX_NESTING else None
