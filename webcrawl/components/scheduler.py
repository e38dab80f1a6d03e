"""Scrapy's scheduler: puts the spider's requests into the frontier, and takes the next one out."""

import logging
from collections import deque

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.utils.defer import deferred_from_coro
from scrapy.utils.misc import build_from_crawler, load_object
from twisted.internet.defer import Deferred

from webcrawl.components.dupefilter import DupeFilter, RequestKeys
from webcrawl.components.lifecycle import Component
from webcrawl.components.messages import CRAWL_REQUEST, crawl_request_of, record_for
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.records import UrlRecord
from webcrawl.store.protocol import Batch
from webcrawl.worker.worker import Worker

logger = logging.getLogger(__name__)


class Scheduler(Component, BaseScheduler):
    """The engine calls `next_request` until it gives None, and again when the frontier wakes it."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        dupefilter = load_object(crawler.settings["DUPEFILTER_CLASS"])
        self._dupefilter = build_from_crawler(dupefilter, crawler)
        # A project's own DUPEFILTER_CLASS may know only Scrapy's requests, and not our pages.
        is_ours = isinstance(self._dupefilter, DupeFilter)
        self.page_dupefilter: DupeFilter = self._dupefilter if is_ours else DupeFilter(crawler)
        self._keys = RequestKeys(crawler)
        self._in_memory: deque[Request] = deque()  # those that the store can't keep
        # Requests with no parent page, such as start requests. Refetching would not bring them
        # back, so they are kept until the batch that holds them is committed.
        self._orphans: list[UrlRecord] = []
        self._orphans_in: tuple[Worker, Batch] | None = None

    def open(self, spider: Spider) -> None:
        self.lifecycle.open()

    def close(self, reason: str) -> Deferred[None]:
        return deferred_from_coro(self.lifecycle.close(reason))

    def has_pending_requests(self) -> bool:
        if not self.lifecycle.is_addon:
            return True  # the runner closes the engine
        return bool(self._in_memory or self._orphans) or not self.runner.is_drained

    def next_request(self) -> Request | None:
        self._check_orphans()
        if self._in_memory:
            return self._in_memory.popleft()
        while (worker := self.runner.fetching_worker()) and (attempt := self._take(worker)):
            try:
                request = self.lifecycle.request_for(attempt)
            except ValueError as error:  # such as a callback that was renamed since
                logger.error("Dropped %s: %s", attempt.url, error)
                worker.close_request(attempt)
                continue
            self.crawler.stats.inc_value("scheduler/dequeued")
            return request
        return None

    def _take(self, worker: Worker) -> CrawlRequest | None:
        now = worker.crawl.now()
        try:
            request = worker.frontier.next_request(now)
        except Exception as error:  # raising here would hang the engine
            worker.fail(error)
            return None
        if request is None:
            self.runner.wake_in(worker.frontier.next_due(now) - now)
        return request

    def enqueue_request(self, request: Request) -> bool:
        """For a spider's own requests. A page's links reach the frontier in batches, not here."""
        parent = crawl_request_of(request)
        is_open = parent and parent.record and not parent.is_closed
        worker = self.runner.worker_of(parent) if parent and is_open else None
        if is_open and worker is None:
            return False  # its page will be fetched again, and this must not count as seen by then
        if not request.dont_filter and self._dupefilter.request_seen(request):
            return False
        self.crawler.stats.inc_value("scheduler/enqueued")
        self.runner.is_drained = False
        if (record := self._record_for(request, parent)) is None:
            request.meta.pop(CRAWL_REQUEST, None)
            self._in_memory.append(request)
            return True
        if worker is None:
            worker = self._check_orphans()
            self._orphans.append(record)
        if worker:
            worker.frontier.enqueue(record)
        return True

    def _record_for(self, request: Request, parent: CrawlRequest | None) -> UrlRecord | None:
        try:
            record = record_for(request, self.crawler.spider, parent.record if parent else None)
        except ValueError as error:  # raising here would hang the engine
            logger.error("%s is kept in memory only, and a crash would lose it: %s", request, error)
            return None
        if record:
            if self.lifecycle.is_addon:  # which fetches a URL as its spider wrote it
                record.meta.request = (record.meta.request or {}) | {"url": request.url}
            self._keys.assign(request, record, parent)
        return record

    def _check_orphans(self) -> Worker | None:
        """Forget those that were committed, or enqueue them again if their worker has died."""
        worker = self.runner.worker
        if worker and self._orphans_in and self._orphans_in[0] is worker:
            if self._orphans_in[1] is not worker.transaction.batch:
                self._orphans.clear()
        elif worker:
            for record in self._orphans:
                worker.frontier.enqueue(record)
        self._orphans_in = (worker, worker.transaction.batch) if worker else None
        return worker


def dupefilter_of(crawler: Crawler) -> DupeFilter:
    scheduler = crawler.engine.scheduler
    return scheduler.page_dupefilter if isinstance(scheduler, Scheduler) else DupeFilter(crawler)
