"""The main crawl's fetcher, on an event loop of its own, for callers on other threads."""

import asyncio
import threading

from cachetools import FIFOCache

from webcrawl.crawl.network import Network
from webcrawl.model.http import Exchange
from webcrawl.net.fetcher import FetchAborted
from webcrawl.net.request import Fetch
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
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="webcrawl-net", daemon=True)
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
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def _run(self) -> None:
        """As it closes, the runner cancels whatever is left on the loop."""
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._closing.wait())
            if self._network:
                runner.run(self._network.close())

    async def _fetch(self, fetch: Fetch) -> Exchange:
        self._network = self._network or Network(self._options)
        return await self._network.fetcher.fetch(fetch)
