"""Scrapy's scheduler: puts the spider's requests into the frontier, and takes the next one out."""

import logging
from copy import copy

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.utils.defer import deferred_from_coro
from scrapy.utils.misc import build_from_crawler, load_object
from twisted.internet.defer import Deferred

from webcrawl.components import messages
from webcrawl.components.dupefilter import DupeFilter
from webcrawl.components.lifecycle import Component
from webcrawl.components.request_keys import Parent, RequestKeys
from webcrawl.components.stored_requests import as_json
from webcrawl.components.stored_values import Unstorable
from webcrawl.components.tracking import Tracking, tracking_of
from webcrawl.components.unstored_requests import Unstored
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model import CrawlError
from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.model.records import UrlId, UrlRecord
from webcrawl.model.url_meta import SpiderRequest
from webcrawl.policy.url_identity import key_from
from webcrawl.store.protocol import Batch, StoreUnavailable
from webcrawl.worker.worker import Worker

logger = logging.getLogger(__name__)

_MAX_NOTICES = 20


class Scheduler(Component, BaseScheduler):
    """The engine calls `next_request` until it gives None, and again when the frontier wakes it."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        dupefilter = load_object(crawler.settings["DUPEFILTER_CLASS"])
        self._dupefilter = build_from_crawler(dupefilter, crawler)
        # A project's own DUPEFILTER_CLASS may know only Scrapy's requests, and not our pages.
        is_ours = isinstance(self._dupefilter, DupeFilter)
        self.page_dupefilter: DupeFilter = self._dupefilter if is_ours else DupeFilter(crawler)
        self._keys = RequestKeys(crawler, self.runner.crawl, self._find)
        self._unstored = self.lifecycle.unstored
        self._notices: set[tuple[str, bool]] = set()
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
        return bool(self._unstored or self._orphans) or not self.runner.is_drained

    def next_request(self) -> Request | None:
        self._check_orphans()
        if request := self._next_unstored() or self._next_stored():
            self.crawler.stats.inc_value("scheduler/dequeued")
        return request

    def _next_unstored(self) -> Request | None:
        """It then waits for its host's turn in the robots middleware."""
        entry = self._unstored.pop(self.runner.crawl.options.concurrency)
        if entry is None:
            return None
        tracking_of(entry.request).unstored = entry
        return entry.request

    def _next_stored(self) -> Request | None:
        while not self._unstored.logins and (worker := self.runner.fetching_worker()):
            now = worker.crawl.now()
            try:
                if (attempt := worker.frontier.next_request(now)) is None:
                    self.runner.wake_in(worker.frontier.next_due(now) - now)
                    break
                if request := self._request_for(worker, attempt):
                    return request
            except Exception as error:  # raising here would hang the engine
                worker.fail(error)
        return None

    def _request_for(self, worker: Worker, attempt: CrawlRequest) -> Request | None:
        try:
            return self.lifecycle.request_for(attempt)
        except ValueError as error:  # such as a callback that was renamed since
            logger.error("The stored request for %s is listed as failed: %s", attempt.url, error)
            attempt.failure = FetchFailed(Reason.CALLBACK_ERROR, str(error))
            attempt.refusal, attempt.is_sent = None, False
            worker.close_request(attempt)
            return None

    def enqueue_request(self, request: Request) -> bool:
        """For a spider's own requests. A page's links reach the frontier in batches, not here."""
        tracking = tracking_of(request)
        failure, (parent, holder) = tracking.retries, _lineage_of(tracking.parent or Tracking())
        tracking.parent = tracking.retries = None
        if tracking.attempt or tracking.unstored:  # yielded again, and not yet ended
            request = copy(request)
        if holder and self.runner.worker_of(holder) is None:
            return False  # its page will be fetched again, and this must not count as seen by then
        if failure and holder and self._retry(holder, request, failure):
            return self._enqueued()
        record = messages.record_for(request, parent.record if parent else None)
        is_start = parent is None and bool(request.meta.get("is_start_request"))
        if is_start and record and not self.lifecycle.is_addon:
            _make_seed(record, request)
        login = parent if isinstance(parent, Unstored) and parent.logs_in_with(request) else None
        request.dont_filter = request.dont_filter or bool(login)
        if record:
            self._keys.assign(request, record, parent)
        if not request.dont_filter and self._was_seen_lately(request):
            return self._filtered()
        if parent and record and request.dont_filter:
            _forget_failure_if_retried(parent, record)
        if record and not login:
            try:
                self._enqueue(record, request, parent, holder)
                return self._enqueued()
            except Unstorable as error:
                if not request.dont_filter and self._find(record.id):
                    return self._filtered()
                # A WebSpider's page is done once its document is written, and so holds nothing.
                is_held = holder is not None and self.lifecycle.is_addon
                self._say_it_is_unstored(request, str(error), is_safe=is_held or is_start)
        fingerprint = self.crawler.request_fingerprinter.fingerprint(request)
        record = record or UrlRecord(request.url, "", key_from(fingerprint), Reason.REQUESTED)
        entry = Unstored(request, record, holder)
        if login:
            entry.is_login, entry.has_posted = True, login.has_posted or request.method != "GET"
        self._unstored.push(entry, fingerprint)
        return self._enqueued()

    def _was_seen_lately(self, request: Request) -> bool:
        """The commit drops the other repeats."""
        fingerprint = self.crawler.request_fingerprinter.fingerprint(request)
        worker = self.runner.worker.name if self.runner.worker else ""
        return self._unstored.has_seen(fingerprint, worker) or bool(
            self._dupefilter.request_seen(request)
        )

    def _filtered(self) -> bool:
        self.crawler.stats.inc_value("dupefilter/filtered")
        return False

    def _enqueued(self) -> bool:
        self.crawler.stats.inc_value("scheduler/enqueued")
        self.runner.is_drained = False
        return True

    def _stored_form(self, request: Request, url_id: UrlId) -> SpiderRequest | None:
        """Raises Unstorable."""
        if not self.lifecycle.is_addon:  # a copy of a page's meta doesn't set a link apart
            for key in ("verbatim_url", "download_latency"):
                request.meta.pop(key, None)
        fields, objects = as_json(request, self.crawler.spider)
        if objects:
            self.lifecycle.live.add(url_id, fields, objects)
        if self.lifecycle.is_addon:  # which fetches a URL as its spider wrote it
            fields["url"] = request.url
        return fields or None

    def _say_it_is_unstored(self, request: Request, cause: str, *, is_safe: bool) -> None:
        if (cause, is_safe) in self._notices or len(self._notices) >= _MAX_NOTICES:
            return
        self._notices.add((cause, is_safe))
        fate = "a resume goes back to where it came from" if is_safe else "a crash may lose it"
        message = "%s waits in memory, and %s: %s. This is said once for all such requests."
        logger.log(logging.INFO if is_safe else logging.WARNING, message, request, fate, cause)

    def _retry(self, attempt: CrawlRequest, retry: Request, failure: FetchFailed) -> bool:
        """The retry replaces the stored request, since a middleware may have changed its proxy."""
        worker, record = self.runner.worker_of(attempt), attempt.record
        assert worker and record
        try:
            record.meta.request = self._stored_form(retry, record.id)
        except Unstorable:
            return False
        worker.frontier.retry_in_any_case(attempt, failure)
        return True

    def _enqueue(
        self,
        record: UrlRecord,
        request: Request,
        parent: Parent | None,
        holder: CrawlRequest | None,
    ) -> None:
        """Raises Unstorable."""
        record.meta.request = self._stored_form(request, record.id)
        if isinstance(parent, Unstored):  # `explain` can follow only stored parents
            record.parent = holder.record.id if holder and holder.record else None
        worker = self.runner.worker_of(holder) if holder else self._check_orphans()
        if holder is None:
            self._orphans.append(record)
        if worker:
            worker.frontier.enqueue(record)

    def _find(self, url_id: UrlId) -> UrlRecord | None:
        try:
            return self.runner.crawl.store.find_urls([url_id]).get(url_id)
        except (CrawlError, StoreUnavailable) as error:
            self.runner.fail(self.runner.worker, error)
            return None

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


def _lineage_of(parent: Tracking) -> tuple[Parent | None, CrawlRequest | None]:
    """A request's parent, and the stored request, if still open, whose repeat would yield it."""
    source = parent.stored_source
    return parent.unstored or source, source if source and not source.is_closed else None


def _make_seed(record: UrlRecord, request: Request) -> None:
    """A WebSpider's start request. If it is only a URL, it is a seed like any other."""
    record.reason, record.seed = Reason.SEED, True
    del request.meta["is_start_request"]
    if not (request.callback or request.meta or request.cb_kwargs):
        request.dont_filter = False


def _forget_failure_if_retried(parent: Parent, child: UrlRecord) -> None:
    """A request that a middleware or an errback makes again is no dead letter."""
    if parent.record and parent.record.url == child.url and parent.failure:
        parent.failure = None
        if isinstance(parent, CrawlRequest):
            parent.response = None


def dupefilter_of(crawler: Crawler) -> DupeFilter:
    scheduler = crawler.engine.scheduler
    return scheduler.page_dupefilter if isinstance(scheduler, Scheduler) else DupeFilter(crawler)
