"""Ties a worker's `Runner` to Scrapy's engine: their start, each request's end, and the stop."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webcrawl.components import engine, messages, restart
from webcrawl.components.feeds import Feeds
from webcrawl.crawl.crawl import Crawl
from webcrawl.crawl.transaction import Abandoned
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model import CrawlError
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.processing.page import ParsedPage
from webcrawl.report.progress import Progress
from webcrawl.report.summary import summary
from webcrawl.store.protocol import StoreUnavailable
from webcrawl.worker.runner import Runner

logger = logging.getLogger(__name__)

_ATTRIBUTE = "webcrawl_lifecycle"  # of the crawler, so that the two are freed together


class Lifecycle:
    """One for each Scrapy crawler. It owns the `Runner`, and prints progress and the summary."""

    any_failed = False  # in this process; it decides the exit status

    def __init__(self, crawler: Crawler, crawl: Crawl, *, is_addon: bool = False) -> None:
        self.crawler = crawler
        self.crawl = crawl
        self.runner = Runner(crawl, self._download, self._wake, self._stop_engine)
        if restart.first_start is not None:
            self.runner.started, self.runner.has_crashed = restart.first_start, True
        self.on_page_end: Callable[[ParsedPage], None] = lambda page: None  # the pipeline's
        self.is_addon = is_addon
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
        spider, user_agent = self.crawler.spider, self.crawl.options.user_agent_header
        if self.is_addon:
            return messages.request_for_addon(attempt, spider)
        return messages.request_for(attempt, spider, user_agent)

    def open(self) -> None:
        self.feeds = Feeds(self.crawler, self._fail)
        engine.watch(self.crawler.engine, self._request_ended, self._closing)
        if not self.is_addon:
            engine.trace_items(self.crawler.engine)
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
        if self._is_closing:
            raise Abandoned
        try:
            await self.crawler.engine.download_async(self.request_for(attempt))
        except (FetchFailed, Abandoned):
            raise
        except Exception as error:
            raise attempt.failure or FetchFailed(Reason.DROPPED, repr(error)) from error
        if self.runner.worker_of(attempt) is None:
            raise Abandoned
        if attempt.response is None:
            raise FetchFailed(Reason.DROPPED, "a middleware answered in its place")
        return attempt.response

    def _request_ended(self, request: Request) -> None:
        """Its callback has run, and its items have left the pipelines."""
        attempt = messages.crawl_request_of(request)
        is_unscheduled = request.meta.get(messages.UNSCHEDULED)
        if not attempt or attempt.is_closed or not (attempt.record or is_unscheduled):
            return
        self.feeds.flush()
        if page := messages.page_of(request):
            self.on_page_end(page)
        if not (self.is_addon or attempt.is_decoded):  # a project's own middleware dropped it
            attempt.response = attempt.failure = None
        if worker := self.runner.worker_of(attempt):
            worker.close_request(attempt, is_for_archive=self._archives_handled)
        attempt.is_closed = True
        for key in (messages.CRAWL_REQUEST, messages.PAGE):
            request.meta.pop(key, None)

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
