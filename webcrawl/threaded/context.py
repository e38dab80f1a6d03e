"""What a fetch function can learn of the crawl that calls it, even from inside a wrapper."""

import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # a crawl with another fetch function need not load libcurl
    from webcrawl.threaded.connections import Connections


class CrawlContext:
    """One call of `Crawler.crawl`, as `HttpFetch` sees it through `current_crawl`."""

    def __init__(self, user_agent: str, trusted_origins: frozenset[str]) -> None:
        self.user_agent = user_agent
        self.trusted_origins = trusted_origins  # of seeds written as an address or as localhost
        self._lock = threading.Lock()
        self._connections: dict[object, Connections] = {}
        self._is_closed = False

    def connections_of(self, owner: object, make: Callable[[], "Connections"]) -> "Connections":
        """Made once for each owner, and closed when the crawl stops."""
        with self._lock:
            if self._is_closed:
                raise RuntimeError("the crawl is stopping, so nothing more is opened for it")
            if owner not in self._connections:
                self._connections[owner] = make()
            return self._connections[owner]

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        while self._connections:
            self._connections.popitem()[1].close()


current_crawl: ContextVar[CrawlContext | None] = ContextVar("current_crawl", default=None)
