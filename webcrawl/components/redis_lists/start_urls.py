"""The extension that reads seeds from `web:start_urls` while the crawl runs.

An entry is removed only after its seed is committed, so a crash loses none.
"""

import asyncio
import logging

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from webcrawl.components.lifecycle import Component
from webcrawl.components.redis_lists.connection import RedisConnection
from webcrawl.components.redis_lists.entries import StartEntries, seed_from
from webcrawl.crawl.transaction import Abandoned
from webcrawl.model import CrawlError
from webcrawl.seeds.quoting import shown
from webcrawl.store.protocol import StoreUnavailable
from webcrawl.worker.worker import Worker

logger = logging.getLogger(__name__)

_LOOK_SECONDS = 0.5


class StartUrls(Component):
    """Polls the list, and keeps the crawl from ending while the list has entries."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings, redis = crawler.settings, RedisConnection.of(crawler)
        if redis is None:
            raise NotConfigured
        self._redis = redis
        key = settings.get("REDIS_START_URLS_KEY", "%(name)s:start_urls")
        self._entries = StartEntries(key % {"name": redis.name}, settings)
        self._encoding = settings.get("REDIS_ENCODING") or "utf-8"
        self.runner.expects_seeds = True
        self._task: asyncio.Task[None] | None = None
        crawler.signals.connect(self._start, signals.spider_opened)
        crawler.signals.connect(self._stop, signals.spider_closed)

    def _start(self) -> None:
        self._task = asyncio.ensure_future(self._keep_reading())

    def _stop(self) -> None:
        if self._task:
            self._task.cancel()

    async def _keep_reading(self) -> None:
        has_warned = False
        while not self.runner.stop_reason:
            try:
                entries = await self._redis.call(self._entries.peek)
                has_warned = False
                self.runner.expects_seeds = entries != []
                if entries and (worker := self.runner.worker) and not self.runner.stop_reason:
                    await self._take(worker, entries)
                    continue
            except Abandoned:
                pass  # the entries are still there for the next worker
            except (CrawlError, StoreUnavailable) as error:
                # An outage passes, but a key of the wrong type is not worth waiting for.
                self.runner.expects_seeds = isinstance(error, StoreUnavailable)
                if not has_warned:
                    logger.warning("Cannot read seeds from %s: %s", self._entries.key, error)
                has_warned = True
            except Exception as error:
                self.runner.fail(self.runner.worker, error)
            await asyncio.sleep(_LOOK_SECONDS)

    async def _take(self, worker: Worker, entries: list[bytes]) -> None:
        for entry in entries:
            text = entry.decode(self._encoding, "replace")
            try:
                record = seed_from(text)
            except ValueError as error:
                key, problem = self._entries.key, shown(str(error))
                logger.warning("Skipped an entry of %s: %s: %s", key, problem, shown(text))
            else:
                worker.frontier.url_filter.enqueue_seed(record)
        await worker.transaction.flush()
        await self._redis.call(lambda server: self._entries.remove(server, entries))
