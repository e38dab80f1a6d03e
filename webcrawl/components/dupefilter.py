"""Scrapy's dupefilter. It drops recent repeats early; the store's seen set has the last word."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter

from webcrawl.components.bridge import Bridge


class DupeFilter(BaseDupeFilter):
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def request_seen(self, request: Request) -> bool:
        worker = Bridge.of(self._crawler).runner.worker
        fingerprint = self._crawler.request_fingerprinter.fingerprint(request).hex()
        if is_seen := worker is not None and worker.admission.was_requested(fingerprint):
            self._crawler.stats.inc_value("dupefilter/filtered")
        return is_seen
