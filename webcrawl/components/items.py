"""scrapy-redis's pipeline to `web:items`, made to lose nothing."""

import asyncio
import logging
from typing import Any

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem, NotConfigured
from scrapy.utils.misc import load_object
from scrapy_redis import defaults, pipelines  # type: ignore[import-untyped]

from webcrawl.components.lifecycle import Component
from webcrawl.components.redis_lists.connection import RedisConnection
from webcrawl.model import CrawlError
from webcrawl.store.protocol import StoreUnavailable

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 1.0


class ItemsPipeline(Component):
    """A document is pushed before its page is committed, so each is in the list at least once."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings, redis = crawler.settings, RedisConnection.of(crawler)
        if redis is None:
            raise NotConfigured("it needs REDIS_URL, or a Redis store")
        self._redis = redis
        key = settings.get("REDIS_ITEMS_KEY") or defaults.PIPELINE_KEY
        self._key = key % {"spider": redis.name}
        serializer = settings.get("REDIS_ITEMS_SERIALIZER") or pipelines.default_serialize
        self._serialize = load_object(serializer)
        self._one_at_a_time = asyncio.Lock()
        self._is_waiting = False

    async def process_item(self, item: Any) -> Any:
        worker, data = self.runner.worker, self._serialize(item)
        async with self._one_at_a_time:
            while worker and worker.is_alive:
                try:
                    await self._redis.call(lambda server: server.rpush(self._key, data))
                except (CrawlError, StoreUnavailable) as error:
                    if self.runner.stop_reason or isinstance(error, CrawlError):
                        # The worker drops its batch, so the page is not committed without it.
                        failure = CrawlError(f"cannot push to {self._key}: {error}")
                        worker.fail(failure)
                        break
                    if not self._is_waiting:
                        logger.warning("Waiting to push to %s: %s", self._key, error)
                    self._is_waiting = True
                    await asyncio.sleep(_RETRY_SECONDS)
                else:
                    self._is_waiting = False
                    return item
        raise DropItem("its page will be fetched again", log_level="DEBUG")
