"""scrapy-redis's connection, for the lists that feed a crawl and that it feeds."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self, TypeVar

from scrapy.crawler import Crawler

from webcrawl.archive.background import in_background
from webcrawl.components.lifecycle import Lifecycle
from webcrawl.components.redis_lists.settings import store_url
from webcrawl.store import redis_address
from webcrawl.store.address import RedisAddress
from webcrawl.store.protocol import StoreUnavailable

T = TypeVar("T")
_TIMEOUT_SECONDS = 5


class RedisConnection:
    """A scrapy-redis client, whose blocking calls run on another thread."""

    def __init__(self, crawler: Crawler, address: RedisAddress, store: RedisAddress | None) -> None:
        self._address = address
        self._parameters = crawler.settings.getdict("REDIS_PARAMS")
        # Keys begin with this, so that crawls that share a server don't share their seeds.
        self.name = (store or address).parameters.get("crawl", crawler.spidercls.name)

    @classmethod
    def of(cls, crawler: Crawler) -> Self | None:
        """To the server of the `REDIS_*` settings, or else to the store's, if it has one."""
        store = redis_address(Lifecycle.of(crawler).crawl.options)
        url = store_url(crawler.settings)
        address = RedisAddress.parse(url) if url else store
        return cls(crawler, address, store) if address else None

    async def call(self, use: Callable[[Any], T]) -> T:
        """`use` gets the client, on another thread. Raises StoreUnavailable or CrawlError."""
        from redis.exceptions import RedisClusterException, RedisError

        from webcrawl.store.redis.errors import explain

        try:
            return await in_background(lambda: use(self._client))
        except RedisError as error:
            raise explain(error, self._address) from None
        except RedisClusterException:
            raise StoreUnavailable(f"Redis at {self._address.server} is unavailable") from None

    @cached_property
    def _client(self) -> Any:
        from scrapy.settings import Settings
        from scrapy_redis.connection import from_settings  # type: ignore[import-untyped]

        address = self._address
        parameters: dict[str, Any] = {"protocol": 2, "socket_connect_timeout": _TIMEOUT_SECONDS}
        parameters |= self._parameters | {"url": None, "host": address.host, "port": address.port}
        parameters |= {"username": address.username or None, "password": address.password or None}
        parameters["decode_responses"] = False  # one entry of bad bytes would block the rest
        if address.has_tls:
            parameters |= address.tls_files | {"ssl": True, "ssl_check_hostname": True}
        if address.is_cluster:
            parameters["redis_cls"] = "redis.RedisCluster"
        else:
            parameters["db"] = int(address.parameters.get("db", 0))
        return from_settings(Settings({"REDIS_PARAMS": parameters}))
