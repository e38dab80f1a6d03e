"""The main crawl's fetcher, on an event loop of its own, for callers on other threads."""

import asyncio
import threading

from cachetools import FIFOCache

from webcrawl.crawl.network import Network
from webcrawl.model.http import Exchange
from webcrawl.net.fetcher import Fetch, FetchAborted
from webcrawl.options import Options
from webcrawl.policy.cookies import Jar

_MAX_JARS = 10_000  # nobody takes the jar of a hop that is refused


class Connections:
    """The sockets of one `HttpFetch` in one crawl, and the cookies that its redirects carry."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._network: Network | None = None
        self._jars: FIFOCache[str, Jar] = FIFOCache(_MAX_JARS)  # by a redirect's target
        self._lock = threading.Lock()
        self._is_closed = False
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(
            target=self._loop.run_forever, name="webcrawl-net", daemon=True
        )
        self._thread.start()

    def fetch(self, fetch: Fetch) -> Exchange:
        with self._lock:
            if self._is_closed:
                raise FetchAborted
            response = asyncio.run_coroutine_threadsafe(self._fetch(fetch), self._loop)
        return response.result()

    def take_cookies(self, url: str) -> Jar:
        with self._lock:
            return self._jars.pop(url, ())

    def leave_cookies(self, url: str, jar: Jar) -> None:
        with self._lock:
            if jar:
                self._jars[url] = jar

    def close(self) -> None:
        """Fetches under way raise FetchAborted."""
        with self._lock:
            self._is_closed = True
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _fetch(self, fetch: Fetch) -> Exchange:
        self._network = self._network or Network(self._options)
        return await self._network.fetcher.fetch(fetch)

    async def _close(self) -> None:
        if self._network:
            await self._network.close()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        await self._loop.shutdown_default_executor()
