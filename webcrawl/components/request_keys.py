"""The key in the seen set for a spider's own request. Keys are stored, so these rules stay."""

import secrets
from collections import Counter
from collections.abc import Callable

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.utils.request import RequestFingerprinter

from webcrawl.components.messages import key_with_body
from webcrawl.components.unstored_requests import Unstored
from webcrawl.crawl.crawl import Crawl
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.records import UrlId, UrlRecord
from webcrawl.policy.url_identity import key_from, scrapy_key, start_key

Parent = CrawlRequest | Unstored


class RequestKeys:
    """The add-on follows Scrapy's idea of a repeat. In a `WebSpider` a request is like any link.

    Format 1 gave the add-on's requests the keys of links. So in a crawl that has run before, a
    request keeps that key if `find` shows that it was stored under it.
    """

    def __init__(
        self, crawler: Crawler, crawl: Crawl, find: Callable[[UrlId], UrlRecord | None]
    ) -> None:
        self._fingerprinter = crawler.request_fingerprinter
        self._is_addon = crawl.is_addon
        self._find = find if crawl.is_addon and crawl.store.counts().urls else lambda url_id: None
        self._starts: Counter[UrlId] = Counter()
        self._format_1_starts: set[UrlId] = set()

    def assign(self, request: Request, record: UrlRecord, parent: Parent | None) -> None:
        """The record comes with the key of a link."""
        if type(self._fingerprinter) is not RequestFingerprinter:
            record.key = key_from(self._fingerprinter.fingerprint(request))
        elif self._is_addon:
            record.key = self._scrapys_key(request, record)
        # A `dont_filter` request gets a key of its own, the same one when a crash repeats it.
        if not request.dont_filter:
            record.key = key_from(record.key) if record.id in self._format_1_starts else record.key
        elif parent and record.parent:
            parent.children += 1
            record.key = key_from(record.key, record.parent, parent.children)
        elif request.meta.get("is_start_request"):
            record.key = self._start_key(record)
        else:
            record.key = key_from(secrets.token_hex())

    def _scrapys_key(self, request: Request, record: UrlRecord) -> int:
        is_verbatim = request.meta.get("verbatim_url")
        of_url = key_from(request.url) if is_verbatim else scrapy_key(request.url)
        key = key_with_body(of_url, request)
        old = self._find(record.id) if key != record.key else None
        old_url = (old.meta.request or {}).get("url") if old else None
        is_same = old_url and (old_url == request.url or scrapy_key(old_url) == of_url)
        return record.key if is_same else key

    def _start_key(self, record: UrlRecord) -> int:
        repeats = self._starts[record.id]
        self._starts[record.id] += 1
        old = self._find(record.id)
        fields = (old and old.meta.request) or {}
        if not (fields.get("dont_filter") and fields.get("meta", {}).get("is_start_request")):
            return start_key(record.key, repeats)
        self._format_1_starts.add(record.id)
        return key_from(record.key, repeats) if repeats else record.key
