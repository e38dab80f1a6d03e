"""Scrapy's scheduler, as a window on the frontier."""

import logging
import secrets
from collections import Counter, deque
from typing import Self

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.utils.defer import deferred_from_coro
from scrapy.utils.misc import build_from_crawler, load_object
from scrapy.utils.request import RequestFingerprinter
from twisted.internet.defer import Deferred

from webcrawl.components.bridge import Bridge
from webcrawl.components.messages import TRIP, record_for, trip_of
from webcrawl.components.stored_requests import key_from
from webcrawl.model.records import UrlId, UrlRecord
from webcrawl.store.protocol import Batch
from webcrawl.worker.trip import Trip
from webcrawl.worker.worker import Worker

logger = logging.getLogger(__name__)


class Scheduler(BaseScheduler):
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._bridge = Bridge.of(crawler)
        dupefilter = load_object(crawler.settings["DUPEFILTER_CLASS"])
        self._dupefilter = build_from_crawler(dupefilter, crawler)
        self._in_memory: deque[Request] = deque()  # those that the store can't keep
        self._starts: Counter[UrlId] = Counter()
        # Nothing would make a request without a parent again, should its batch be dropped.
        self._orphans: list[UrlRecord] = []
        self._orphans_in: tuple[Worker, Batch] | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        self._bridge.open()

    def close(self, reason: str) -> Deferred[None]:
        return deferred_from_coro(self._bridge.close(reason))

    def has_pending_requests(self) -> bool:
        bridge = self._bridge
        if not bridge.is_addon:
            return True  # the runner closes the engine
        return bool(self._in_memory or self._orphans) or not bridge.runner.is_drained

    def enqueue_request(self, request: Request) -> bool:
        """A spider's own request takes the same way in as a link."""
        parent = trip_of(request)
        if not request.dont_filter and self._dupefilter.request_seen(request):
            return False
        self._crawler.stats.inc_value("scheduler/enqueued")
        self._bridge.runner.is_drained = False
        try:
            record = self._record_for(request, parent)
        except ValueError as error:  # raising here would hang the engine
            logger.error("%s is kept in memory only, and a crash would lose it: %s", request, error)
            record = None
        if record is None:
            request.meta.pop(TRIP, None)
            self._in_memory.append(request)
        elif parent and parent.job.record:
            _offer(parent.worker, record)
        else:
            worker = self._mind_orphans()
            self._orphans.append(record)
            if worker:
                _offer(worker, record)
        return True

    def next_request(self) -> Request | None:
        self._mind_orphans()
        if self._in_memory:
            return self._in_memory.popleft()
        while trip := self._bridge.runner.next_trip():
            try:
                request = self._bridge.request_for(trip)
            except ValueError as error:  # such as a callback that was renamed since
                logger.error("Dropped %s: %s", trip.job.url, error)
                trip.finish()
                continue
            self._crawler.stats.inc_value("scheduler/dequeued")
            return request
        return None

    def _mind_orphans(self) -> Worker | None:
        worker = self._bridge.runner.worker
        if worker and self._orphans_in and self._orphans_in[0] is worker:
            if self._orphans_in[1] is not worker.ledger.batch:
                self._orphans.clear()
        elif worker:
            for record in self._orphans:
                _offer(worker, record)
        self._orphans_in = (worker, worker.ledger.batch) if worker else None
        return worker

    def _record_for(self, request: Request, parent: Trip | None) -> UrlRecord | None:
        record = record_for(request, self._crawler.spider, parent.job.record if parent else None)
        if record is None:
            return None
        if self._bridge.is_addon:  # which fetches a URL as its spider wrote it
            record.facts.setdefault("request", {})["url"] = request.url
        fingerprinter = self._crawler.request_fingerprinter
        if type(fingerprinter) is not RequestFingerprinter:
            record.key = key_from(fingerprinter.fingerprint(request))
        record.key = self._key_among_repeats(request, record, parent)
        return record

    def _key_among_repeats(self, request: Request, record: UrlRecord, parent: Trip | None) -> int:
        """An unfiltered request gets a key of its own, the same when a crash repeats it."""
        if not request.dont_filter:
            return key_from(record.key) if record.id in self._starts else record.key
        if parent and record.parent:
            parent.children += 1
            return key_from(record.key, record.parent, parent.children)
        if not request.meta.get("is_start_request"):
            return key_from(secrets.token_hex())
        self._starts[record.id] += 1
        repeats = self._starts[record.id] - 1
        return key_from(record.key, repeats) if repeats else record.key


def _offer(worker: Worker, record: UrlRecord) -> None:
    worker.admission.offer(record)
    worker.ledger.commit_soon()
