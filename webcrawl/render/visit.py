"""One page in the browser: load it, scroll it until it ends or its time is up, and copy it."""

import asyncio
import time
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from playwright.async_api import BrowserContext

from webcrawl.options import Options
from webcrawl.render.messages import Answer, Fetch, Rendered, RenderFailed
from webcrawl.render.requests import Requests
from webcrawl.render.scrolling import Scrolling
from webcrawl.render.tab import CALM_TICKS, CALM_TICKS_IF_DUE, TICK, Tab

T = TypeVar("T")

_BARE_CHARS = 200
_LAST_CHANCE_SECONDS = 1.0


class Visit:
    """One attempt to render one page, in a tab of its own."""

    def __init__(self, url: str, page: Answer, fetch: Fetch, options: Options) -> None:
        self._url = url
        self._answer = page
        self._fetch = fetch
        self._options = options
        self._is_gone = False

    async def open(self, context: BrowserContext) -> None:
        self._page = await context.new_page()
        self._page.once("crash", self._lose)
        self._page.once("close", self._lose)
        session = await context.new_cdp_session(self._page)
        self._frame = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        self._requests = Requests(session, self._frame, self._answer, self._fetch)
        self._tab = Tab(session, self._requests, self._options.max_size)
        await self._requests.intercept()

    async def run(self) -> Rendered:
        requests = self._requests
        try:
            scrolling = Scrolling(self._tab, await self._first_copy())
            limit = await self._scroll(scrolling) if self._options.max_scrolls else None
        finally:
            requests.close()
        links = [*requests.destinations, *scrolling.links]
        return Rendered(scrolling.html, links, list(requests.assets), limit)

    async def _first_copy(self) -> bytes:
        timeout = self._options.render_timeout
        with suppress(TimeoutError):
            return await self._within(timeout, self._load_and_copy())
        if self._tab.is_entered:  # a page that is busy but still answers is taken as it stands
            with suppress(TimeoutError):
                return await self._within(_LAST_CHANCE_SECONDS, self._tab.copy())
        raise RenderFailed(f"not rendered in {timeout:g} s")

    async def _load_and_copy(self) -> bytes:
        async def calm_needed(chars: int) -> int:
            return CALM_TICKS if chars >= _BARE_CHARS else CALM_TICKS_IF_DUE

        await self._page.goto(self._url, wait_until="commit", timeout=0)
        await self._tab.enter(self._frame)
        await self._tab.settle(calm_needed)
        return await self._tab.copy()

    async def _scroll(self, scrolling: Scrolling) -> str | None:
        """What ended it, unless that was the end of the page."""
        steps, seconds = self._options.max_scrolls, self._options.scroll_timeout
        was_over_limit = self._requests.is_over_limit
        try:
            await self._within(seconds, scrolling.run(steps))
        except TimeoutError:
            return f"scroll_timeout={seconds:g}"
        except RenderFailed as failure:
            return str(failure)
        if scrolling.is_cut:
            return f"max_scrolls={steps}"
        return "too many requests" if self._requests.is_over_limit and not was_over_limit else None

    async def _within(self, seconds: float, work: Coroutine[Any, Any, T]) -> T:
        """Raises TimeoutError past the deadline. A request counts only its time on the wire."""
        requests, task = self._requests, asyncio.create_task(work)
        spent = -requests.wire_seconds
        try:
            while not task.done():
                if spent + requests.wire_seconds >= seconds:
                    raise TimeoutError
                started, was_waiting = time.monotonic(), requests.waiting
                await asyncio.wait([task], timeout=TICK)
                if requests.error:
                    raise requests.error
                if self._is_gone:
                    raise RenderFailed("the page crashed")
                if not was_waiting:
                    spent += time.monotonic() - started
        finally:
            task.cancel()
            task.add_done_callback(lambda task: task.cancelled() or task.exception())
        if error := task.exception():
            raise RenderFailed(str(error).partition("\n")[0]) from error
        return task.result()

    def _lose(self, _: object) -> None:
        self._is_gone = True
