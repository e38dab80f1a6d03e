"""Scrapy's dupefilter. It drops recent repeats early; the store's seen set has the last word."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter

from webcrawl.components.bridge import Bridge
from webcrawl.policy.urls import canonical, resolve


class DupeFilter(BaseDupeFilter):
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def request_seen(self, request: Request) -> bool:
        worker, url = Bridge.of(self._crawler).runner.worker, resolve(request.url)
        if worker is None or url is None or request.method != "GET" or request.body:
            return False
        if is_seen := worker.admission.was_requested(canonical(url)):
            self._crawler.stats.inc_value("dupefilter/filtered")
        return is_seen
