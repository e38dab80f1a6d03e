"""Ties a worker's `Runner` to Scrapy's engine: their start, each request's end, and the stop."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, IgnoreRequest, NotConfigured

from webcrawl.components import engine, messages, restart
from webcrawl.components.feeds import Feeds, OnFailure
from webcrawl.components.live_objects import LiveObjects
from webcrawl.components.tracking import crawl_request_of, forget, mark_as_child, tracking_of
from webcrawl.components.unstored_requests import UnstoredRequests
from webcrawl.crawl.crawl import Crawl
from webcrawl.crawl.transaction import Abandoned
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model import CrawlError
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.processing.page import ParsedPage
from webcrawl.report.effective_status import PENDING
from webcrawl.report.progress import Progress
from webcrawl.report.summary import summary
from webcrawl.store.protocol import StoreUnavailable
from webcrawl.worker.runner import Runner

logger = logging.getLogger(__name__)

_ATTRIBUTE = "webcrawl_lifecycle"  # of the crawler, so that the two are freed together


class Lifecycle:
    """One for each Scrapy crawler. It owns the `Runner`, and prints progress and the summary."""

    any_failed = False  # in this process; it decides the exit status

    def __init__(self, crawler: Crawler, crawl: Crawl) -> None:
        self.crawler = crawler
        self.crawl = crawl
        self.runner = Runner(crawl, self._download, self._wake, self._stop_engine)
        if restart.first_start is not None:
            self.runner.started, self.runner.has_crashed = restart.first_start, True
        self.on_page_end: Callable[[ParsedPage], None] = lambda page: None  # the pipeline's
        self.live = LiveObjects(crawl.store)
        self.unstored = UnstoredRequests(self._is_alive, self._close)
        self.make_feeds: Callable[[Crawler, OnFailure], Feeds] = Feeds
        self.is_addon = is_addon = crawl.is_addon
        self.shares_bodies = True  # with other people's code, so none may be left on the disk
        self.runner.expects_seeds = is_addon  # Scrapy then decides when the spider is done
        self._archives_handled = is_addon and crawler.settings.getbool("WARC_ENABLED")
        self._is_reporting = crawler.settings.getbool("PROGRESS_ENABLED", True)
        self._engine_closing: asyncio.Task[None] | None = None  # the loop holds it only weakly
        self._is_closing = False
        self._pages_before = crawl.store.counts().stats.get("pages", 0)
        setattr(crawler, _ATTRIBUTE, self)
        crawler.signals.connect(self._summarise, signals.engine_stopped)

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        lifecycle = getattr(crawler, _ATTRIBUTE, None)
        if not isinstance(lifecycle, cls):
            raise NotConfigured("no webcrawl crawl is open")
        return lifecycle

    @staticmethod
    def exists(crawler: Crawler) -> bool:
        return hasattr(crawler, _ATTRIBUTE)

    def request_for(self, attempt: CrawlRequest) -> Request:
        """Raises ValueError if the spider's code no longer fits the stored request."""
        spider, user_agent = self.crawler.spider, self.crawl.options.user_agent_header
        objects = self.live.of(attempt.record) if attempt.record else {}
        if self.is_addon:
            request = messages.request_for_addon(attempt, spider, objects)
        else:
            request = messages.request_for(attempt, spider, objects, user_agent)
        tracking_of(request).attempt = attempt
        return request

    def list_as_failed(self, request: Request, failure: FetchFailed) -> None:
        """For a request that is in no store, its holder is listed."""
        if entry := tracking_of(request).unstored:
            entry.failure = FetchFailed(failure.reason, f"{request.url}: {failure.detail}")
        elif (attempt := crawl_request_of(request)) and attempt.record:
            attempt.failure, attempt.refusal = failure, None

    def note_error(self, request: Request, error: BaseException) -> None:
        if not isinstance(error, CloseSpider):
            detail = f"{type(error).__name__}: {error}".encode(errors="replace").decode()
            self.list_as_failed(request, FetchFailed(Reason.CALLBACK_ERROR, detail))

    def open(self) -> None:
        scrapy = self.crawler.engine
        self.feeds = self.make_feeds(self.crawler, self._fail)
        engine.watch(scrapy, self._request_ended, self._closing)
        engine.trace_requests(scrapy, mark_as_child)
        engine.trace_errors(scrapy, self.note_error)
        if not self.is_addon:
            engine.trace_items(scrapy)
        self.runner.spider_has_more = lambda: bool(self.unstored) or engine.is_starting(scrapy)
        self.runner.before_commit.append(self.live.before_commit)
        self.runner.after_lost_batch.append(self.live.roll_back)
        self.runner.start()
        if self._is_reporting:
            self._progress = asyncio.ensure_future(self._show_progress())

    async def close(self, reason: str) -> None:
        if self.runner.stop_reason == "shutdown":  # Scrapy began it, and now says why
            self.runner.stop_reason = reason
        if self._is_reporting:
            self._progress.cancel()
        await self.runner.close()
        self._with_store(self._record_stats)

    async def _download(self, attempt: CrawlRequest) -> Exchange:
        """Fetch a request that was never queued, such as robots.txt, through Scrapy's downloader,
        so that the project's proxy and headers apply."""
        # Under the add-on, a pipeline that Scrapy lets finish may still need a robots.txt.
        if engine.is_done_downloading(self.crawler.engine) if self.is_addon else self._is_closing:
            raise Abandoned
        request = self.request_for(attempt)
        request.meta[messages.PREREQUISITE] = not attempt.fields
        try:
            response = await self.crawler.engine.download_async(request)
            if self.is_addon or response.request is not request:  # a middleware may have retried it
                attempt.response = messages.exchange_for(attempt.url, request, response)
        except (FetchFailed, Abandoned):
            raise
        except Exception as error:
            if not (self.is_addon and isinstance(error, IgnoreRequest)):
                raise attempt.failure or FetchFailed(Reason.DROPPED, repr(error)) from error
            # As in Scrapy, a project whose middleware drops robots.txt still gets its pages.
            attempt.response = attempt.response or Exchange(attempt.url, 404, [], b"")
        if self.runner.worker_of(attempt) is None:
            raise Abandoned
        if attempt.response is None:
            raise FetchFailed(Reason.DROPPED, "a middleware answered in its place")
        return attempt.response

    def _request_ended(self, request: Request) -> None:
        """Its callback has run, and its items have left the pipelines."""
        tracking = forget(request)
        attempt = tracking.attempt
        self.feeds.flush()
        if attempt and not attempt.is_closed and (attempt.record or tracking.is_unscheduled):
            self._attempt_ended(attempt, tracking.page)
        if entry := tracking.unstored:
            failure = entry.failure or (attempt and attempt.failure)
            if entry.is_login and failure and not entry.children:
                self._fail(CrawlError(f"the spider's on_resume failed ({failure})"))
            self.unstored.end(entry)

    def _attempt_ended(self, attempt: CrawlRequest, page: ParsedPage | None) -> None:
        if not (attempt.failure and attempt.failure.reason is Reason.CALLBACK_ERROR):
            if page:
                self.on_page_end(page)
            if not (self.is_addon or attempt.is_decoded):  # a project's own middleware dropped it
                attempt.response = attempt.failure = None
        if attempt.fields and (record := attempt.record):
            comes_back = attempt.has_outcome and record.state in PENDING
            if not (comes_back and record.meta.request is attempt.fields):
                self.live.release(attempt.fields)
        if not self.unstored.keeps_open(attempt):
            self._close(attempt)
        elif worker := self.runner.worker_of(attempt):
            worker.frontier.politeness.finish(attempt, None)  # its children need the connection
            if attempt.response and not self._archives_handled:
                attempt.response.body = attempt.body = b""

    def _close(self, attempt: CrawlRequest) -> None:
        if worker := self.runner.worker_of(attempt):
            worker.close_request(attempt, is_for_archive=self._archives_handled)
        attempt.is_closed = True

    def _is_alive(self, attempt: CrawlRequest) -> bool:
        return self.runner.worker_of(attempt) is not None

    def _fail(self, error: CrawlError) -> None:
        """The worker drops its batch, so the next run makes those requests again."""
        self.runner.fail(self.runner.worker, error)

    def _wake(self) -> None:
        engine.wake(self.crawler.engine)

    def _closing(self) -> None:
        self._is_closing = True
        if self.runner.stop_reason in (None, "shutdown"):
            restart.disarm()  # a crash must not undo the user's stop
        self.runner.stop("shutdown")

    def _stop_engine(self, reason: str) -> None:
        if not self._is_closing:
            closing = self.crawler.engine.close_spider_async(reason=reason)
            self._engine_closing = asyncio.ensure_future(closing)

    async def _show_progress(self) -> None:
        progress = Progress(self.crawl.store)
        try:
            while True:
                await asyncio.sleep(1)
                self._with_store(progress.update)
        finally:
            progress.close()

    def _record_stats(self) -> None:
        counts, stats = self.crawl.store.counts(), self.crawler.stats
        for (state, reason), urls in counts.urls.items():
            stats.set_value(f"webcrawl/{state}/{reason}", urls)
        for name, value in counts.stats.items():
            stats.set_value(f"webcrawl/{name.replace(' ', '/')}", value)

    def _log_summary(self) -> None:
        ending, seconds = self.runner.stop_reason or "", time.monotonic() - self.runner.started
        logger.info("%s", summary(self.crawl, ending, seconds, self._pages_before))

    def _summarise(self) -> None:
        if failure := self.runner.failure:
            Lifecycle.any_failed = True
            logger.error("%s. Nothing is lost: mend that, and run the same command again.", failure)
        elif self._is_reporting:
            self._with_store(self._log_summary)
        self.crawl.store.close()

    @staticmethod
    def _with_store(report: Callable[[], None]) -> None:
        with suppress(CrawlError, StoreUnavailable):  # the runner deals with those
            report()


class Component:
    """A Scrapy component that works on its crawler's open crawl."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.lifecycle = Lifecycle.of(crawler)
        self.runner = self.lifecycle.runner

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)
