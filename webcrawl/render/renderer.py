"""A bounded number of pages in one browser, which starts on first use and again after a crash."""

import asyncio
from contextlib import suppress
from typing import Any

from playwright.async_api import BrowserContext

from webcrawl.options import Options
from webcrawl.render import check_available
from webcrawl.render.browser import Browser
from webcrawl.render.messages import Answer, Fetch, Rendered, RenderFailed, RenderStopped
from webcrawl.render.visit import Visit

MAX_PAGES = 6  # most of a page's time is polite waiting

_TRIES = 2  # the death of the browser may be another page's doing
_BROWSER_SECONDS = 60  # to open or close a page; past that the browser has hung
# The flags keep WebRTC from sending, but it would still open multicast DNS sockets.
_NO_WEBRTC = "delete globalThis.RTCPeerConnection; delete globalThis.webkitRTCPeerConnection"


class Renderer:
    """Renders a worker's pages, at most MAX_PAGES at a time, and owns the browser."""

    def __init__(self) -> None:
        self._browser: Browser | None = None
        self._starting: asyncio.Task[None] | None = None
        self._slots = asyncio.Semaphore(MAX_PAGES)
        self._renders: set[asyncio.Task[Rendered]] = set()
        self._stopped: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def render(self, url: str, page: Answer, fetch: Fetch, options: Options) -> Rendered:
        """Raises RenderFailed, RenderStopped, CrawlError if no browser starts, or as `fetch`."""
        if self._stopped.done():
            raise RenderStopped
        task = asyncio.create_task(self._render(url, page, fetch, options))
        self._renders.add(task)
        task.add_done_callback(self._renders.discard)
        task.add_done_callback(lambda task: task.cancelled() or task.exception())  # marks it seen
        endings: list[asyncio.Future[Any]] = [task, self._stopped]
        try:
            await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
        finally:
            task.cancel()
        if self._stopped.done():
            raise RenderStopped
        return task.result()

    def stop(self) -> None:
        if not self._stopped.done():
            self._stopped.set_result(None)

    async def close(self) -> None:
        self.stop()
        if self._starting:
            with suppress(Exception):
                await self._starting
        if self._browser:
            await self._browser.close()
        for task in self._renders:
            task.cancel()
        await asyncio.gather(*self._renders, return_exceptions=True)

    async def _render(self, url: str, page: Answer, fetch: Fetch, options: Options) -> Rendered:
        async with self._slots:
            for _ in range(_TRIES):
                browser = await self._usable_browser(options)
                visit = Visit(url, page, fetch, options)
                try:
                    return await _in_fresh_context(browser, visit, options.user_agent_header)
                except RenderFailed:
                    if browser.is_usable:
                        raise
        raise RenderFailed("the browser crashed, twice")

    async def _usable_browser(self, options: Options) -> Browser:
        while not (self._browser and self._browser.is_usable):
            if self._starting is None or self._starting.done():
                self._starting = asyncio.create_task(self._replace_browser(options))
            await asyncio.shield(self._starting)
        return self._browser

    async def _replace_browser(self, options: Options) -> None:
        if old := self._browser:
            self._browser = None
            await old.close()
        self._browser = await Browser.start(check_available(options))


async def _in_fresh_context(browser: Browser, visit: Visit, user_agent: str) -> Rendered:
    """No cookie or storage passes from one page to the next."""
    context: BrowserContext | None = None
    try:
        try:
            async with asyncio.timeout(_BROWSER_SECONDS):
                context = await browser.chromium.new_context(
                    user_agent=user_agent, service_workers="block", accept_downloads=False
                )
                await context.add_init_script(_NO_WEBRTC)
                await visit.open(context)
        except Exception as error:  # Playwright raises a bare Exception when its driver dies
            browser.is_broken = True
            raise RenderFailed("the browser did not open a page") from error
        return await visit.run()
    finally:
        try:
            if context and browser.is_usable:
                await asyncio.wait_for(context.close(), _BROWSER_SECONDS)
        except Exception:
            browser.is_broken = True
