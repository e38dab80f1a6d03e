"""Scrapy's dupefilter, with both of Mercator's tests: has this URL been seen, and this content?

The seen set of URLs is the store's unique key, so it holds across workers and crashes. A page's
links meet it in batches (`frontier/url_filter.py`). A spider's own requests get their keys here.
"""

import secrets
from collections import Counter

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
    """The scheduler calls `request_seen`, and the spider `content_seen`."""

    _recent = "", RecentUrls()  # with its worker's name, as a new worker must see each again

    def request_seen(self, request: Request) -> bool:
        """Only recent repeats are dropped this early. The store drops the rest."""
        if (worker := self.runner.worker) is None:
            return False
        if self._recent[0] != worker.name:
            self._recent = worker.name, RecentUrls()
        fingerprint = self.crawler.request_fingerprinter.fingerprint(request).hex()
        if is_seen := not self._recent[1].unseen([fingerprint]):
            self.crawler.stats.inc_value("dupefilter/filtered")
        return is_seen

    @staticmethod
    async def content_seen(worker: Worker, page: ParsedPage) -> bool:
        """Whether a kept page has the same body, the same text or nearly the same text."""
        # Script shells with one body render differently, so those are compared by text alone.
        entry = page.entry._replace(body="") if page.rendered else page.entry
        has_content = page.use is not Use.LINKS and page.response.body and entry.fingerprints()
        if has_content and not page.keeps_its_text:
            page.match = await worker.processor.content_seen.match(page.request, entry)
            page.was_compared = True
        return page.match is not None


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
