"""Ties one Scrapy crawler to the runner of its crawl. The other components find each other here."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webcrawl.components import engine
from webcrawl.components.feeds import Feeds
from webcrawl.components.messages import (
    DOCUMENT,
    TRIP,
    UNSCHEDULED,
    request_for,
    request_for_addon,
    trip_of,
)
from webcrawl.model import CrawlError
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.report.progress import Progress
from webcrawl.report.summary import summary
from webcrawl.store.protocol import StoreUnavailable
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.ledger import Abandoned
from webcrawl.worker.runner import Runner
from webcrawl.worker.trip import Trip

logger = logging.getLogger(__name__)

_ATTRIBUTE = "webcrawl_bridge"  # of the crawler, so that the two are freed together


class Bridge:
    any_failed = False  # in this process; it decides the exit status

    def __init__(self, crawler: Crawler, crawl: Crawl, *, is_addon: bool = False) -> None:
        self.crawler = crawler
        self.crawl = crawl
        self.runner = Runner(crawl, self._download, self._wake, self._stop_engine)
        self.is_addon = is_addon
        self.runner.expects_seeds = is_addon  # Scrapy then decides when the spider is done
        self.documents: dict[str, Trip] = {}  # by id, while they are in the pipelines
        self._is_reporting = crawler.settings.getbool("PROGRESS_ENABLED", True)
        self._engine_closing: asyncio.Task[None] | None = None  # the loop holds it only weakly
        self._is_closing = False
        self._started = time.monotonic()
        self._pages_before = crawl.store.counts().stats.get("pages", 0)
        setattr(crawler, _ATTRIBUTE, self)
        crawler.signals.connect(self._summarise, signals.engine_stopped)

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        bridge = getattr(crawler, _ATTRIBUTE, None)
        if not isinstance(bridge, cls):
            raise NotConfigured("no webcrawl crawl is open")
        return bridge

    @staticmethod
    def exists(crawler: Crawler) -> bool:
        return hasattr(crawler, _ATTRIBUTE)

    def request_for(self, trip: Trip) -> Request:
        return (request_for_addon if self.is_addon else request_for)(trip, self.crawler.spider)

    def open(self) -> None:
        self._feeds = Feeds(self.crawler, self._fail)
        engine.watch(self.crawler.engine, self._request_ended, self._closing)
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

    async def _download(self, trip: Trip) -> Exchange:
        """An errand goes through the downloader's middleware like any other request."""
        if self._is_closing:
            raise Abandoned
        try:
            await self.crawler.engine.download_async(self.request_for(trip))
        except (FetchFailed, Abandoned):
            raise
        except Exception as error:
            raise trip.failure or FetchFailed(Reason.DROPPED, repr(error)) from error
        if trip.exchange is None:
            raise FetchFailed(Reason.DROPPED, "a middleware answered in its place")
        return trip.exchange

    def _request_ended(self, request: Request) -> None:
        trip = trip_of(request)
        if trip and (trip.job.record or request.meta.get(UNSCHEDULED)):
            del request.meta[TRIP]
            self.documents.pop(request.meta.get(DOCUMENT, ""), None)
            self._feeds.flush()
            trip.finish()

    def _fail(self, error: CrawlError) -> None:
        """The worker drops its batch, so the next run makes those requests again."""
        self.runner.trouble(self.runner.worker, error)

    def _wake(self) -> None:
        engine.wake(self.crawler.engine)

    def _closing(self) -> None:
        self._is_closing = True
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

    def _summarise(self) -> None:
        def log_summary() -> None:
            ending, seconds = self.runner.stop_reason or "", time.monotonic() - self._started
            logger.info(
                "%s", summary(crawl.store, crawl.options, ending, seconds, self._pages_before)
            )

        crawl = self.crawl
        if self.runner.failure:
            Bridge.any_failed = True
            logger.error(
                "%s. Nothing is lost: mend that, and run the same command again.",
                self.runner.failure,
            )
        elif self._is_reporting:
            self._with_store(log_summary)
        crawl.store.close()

    @staticmethod
    def _with_store(report: Callable[[], None]) -> None:
        with suppress(CrawlError, StoreUnavailable):  # the runner deals with those
            report()
