"""Scrapy's dupefilter, with both of Mercator's tests: has this URL been seen, and this content?

The seen set of URLs is the store's unique key, so it holds across workers and crashes. Recent
repeats, which are most of a page's links, are dropped here and cost the store nothing.
"""

import secrets
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy.utils.request import RequestFingerprinter

from webcrawl.components.lifecycle import Component
from webcrawl.components.stored_requests import key_from
from webcrawl.extract.wanted import Use
from webcrawl.frontier.recent import RecentUrls
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.records import UrlId, UrlRecord
from webcrawl.processing.page import ParsedPage
from webcrawl.worker.worker import Worker


class DupeFilter(Component, BaseDupeFilter):
    """Called by the scheduler, the pipeline and the spider, in the order of these methods."""

    _worker = ""  # whose caches these are; the next worker must meet each URL again
    _recent: defaultdict[Hashable, RecentUrls]

    def request_seen(self, request: Request) -> bool:
        """For a spider's own request."""
        fingerprint = self.crawler.request_fingerprinter.fingerprint(request).hex()
        worker = self.runner.worker
        if is_seen := bool(worker and not self._unseen(worker.name, "requests", [fingerprint])):
            self.crawler.stats.inc_value("dupefilter/filtered")
        return is_seen

    def drop_seen_links(self, page: ParsedPage) -> None:
        # A URL that was refused may be welcome higher up, by an unmarked link, or as an asset.
        max_depth, content = self.runner.crawl.options.max_depth, page.content
        is_too_deep = max_depth is not None and page.record.depth >= max_depth
        worker, links = page.request.worker, content.links
        if content.marks:
            links = [
                f"{url} {content.marks[url]}" if url in content.marks else url for url in links
            ]
        unseen = self._unseen(worker, ("links", is_too_deep), links)
        content.links = [link.partition(" ")[0] for link in unseen]
        content.assets = self._unseen(worker, "assets", content.assets)

    async def content_seen(self, worker: Worker, page: ParsedPage) -> bool:
        """Whether the page copies a kept one, or is a view of one."""
        if page.use is not Use.LINKS and page.response.body and not page.keeps_its_text:
            await worker.processor.content_seen.compare(page)
        return page.match is not None

    def _unseen(self, worker: str, sort: Hashable, urls: Iterable[str]) -> list[str]:
        if worker != self._worker:
            self._worker, self._recent = worker, defaultdict(RecentUrls)
        return self._recent[sort].unseen(urls)


class RequestKeys:
    """Gives a spider's own request its key in the seen set, following Scrapy's idea of a repeat."""

    def __init__(self, crawler: Crawler) -> None:
        self._fingerprinter = crawler.request_fingerprinter
        self._starts: Counter[UrlId] = Counter()

    def assign(self, request: Request, record: UrlRecord, parent: CrawlRequest | None) -> None:
        if type(self._fingerprinter) is not RequestFingerprinter:
            record.key = key_from(self._fingerprinter.fingerprint(request))
        # A `dont_filter` request gets a key of its own, the same one when a crash repeats it.
        if not request.dont_filter:
            record.key = key_from(record.key) if record.id in self._starts else record.key
        elif parent and record.parent:
            parent.children += 1
            record.key = key_from(record.key, record.parent, parent.children)
        elif request.meta.get("is_start_request"):
            self._starts[record.id] += 1
            repeats = self._starts[record.id] - 1
            record.key = key_from(record.key, repeats) if repeats else record.key
        else:
            record.key = key_from(secrets.token_hex())
