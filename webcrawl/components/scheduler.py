"""Scrapy's scheduler, as a window on the frontier."""

import logging
from typing import Self

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.utils.defer import deferred_from_coro
from scrapy.utils.misc import build_from_crawler, load_object
from twisted.internet.defer import Deferred

from webcrawl.components.bridge import Bridge
from webcrawl.components.messages import record_for, request_for, trip_of

logger = logging.getLogger(__name__)


class Scheduler(BaseScheduler):
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._bridge = Bridge.of(crawler)
        dupefilter = load_object(crawler.settings["DUPEFILTER_CLASS"])
        self._dupefilter = build_from_crawler(dupefilter, crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        self._bridge.open()

    def close(self, reason: str) -> Deferred[None]:
        return deferred_from_coro(self._bridge.close())

    def has_pending_requests(self) -> bool:
        return True  # only the store can tell when the crawl is over; the runner then closes it

    def enqueue_request(self, request: Request) -> bool:
        """A spider's own request takes the same way in as a link."""
        trip = trip_of(request)
        worker = trip.worker if trip else self._bridge.runner.worker
        try:
            record = record_for(request, self._crawler.spider, trip.job.record if trip else None)
        except ValueError as error:  # raising here would hang the engine
            logger.error("Dropped %s: %s", request, error)
            return False
        if worker is None or (not request.dont_filter and self._dupefilter.request_seen(request)):
            return False
        worker.admission.offer(record)
        worker.ledger.commit_soon()
        return True

    def next_request(self) -> Request | None:
        while trip := self._bridge.runner.next_trip():
            try:
                request = request_for(trip, self._crawler.spider)
            except ValueError as error:  # such as a callback that was renamed since
                logger.error("Dropped %s: %s", trip.job.url, error)
                trip.finish()
                continue
            self._crawler.stats.inc_value("scheduler/dequeued")
            return request
        return None
