"""What a fetch function can learn of the crawl that calls it, even from inside a wrapper."""

import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar


class Closable(Protocol):
    def close(self) -> None: ...


C = TypeVar("C", bound=Closable)


class CrawlEnded(Exception):
    """The crawl is stopping, so nothing more is opened for it."""


class CrawlContext:
    def __init__(self, user_agent: str, trusted_origins: frozenset[str]) -> None:
        self.user_agent = user_agent
        self.trusted_origins = trusted_origins  # of seeds written as an address or as localhost
        self._lock = threading.Lock()
        self._shared: dict[object, Any] = {}
        self._is_closed = False

    def shared(self, owner: object, make: Callable[[], C]) -> C:
        """Made once for each owner, and closed when the crawl stops."""
        with self._lock:
            if self._is_closed:
                raise CrawlEnded
            if owner not in self._shared:
                self._shared[owner] = make()
            thing: C = self._shared[owner]
            return thing

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        while self._shared:
            self._shared.popitem()[1].close()


current_crawl: ContextVar[CrawlContext | None] = ContextVar("current_crawl", default=None)
