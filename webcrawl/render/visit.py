"""One page in the browser: load it, wait until it settles or its time is up, and copy it."""

import asyncio
import time
from importlib.resources import files
from typing import Any

from playwright.async_api import BrowserContext

from webcrawl.render.messages import Answer, Fetch, Rendered, RenderFailed
from webcrawl.render.requests import Requests

_TICK = 0.1
# Calm is counted in the page's answers, not in seconds, so a busy machine cuts no page short.
_CALM_TICKS = 5
_CALM_TICKS_IF_BARE = 25  # a timer may be about to fill it
_RESTLESS_TICKS = 40  # with no request: a clock or a carousel never stops changing the page
_BARE_CHARS = 200
_LAST_CHANCE_SECONDS = 1.0
_HELPERS = files("webcrawl.render").joinpath("page.js").read_text()


class Visit:
    """One attempt to render one page, in a tab of its own."""

    def __init__(self, url: str, page: Answer, fetch: Fetch, timeout: float, max_size: int) -> None:
        self._url = url
        self._page = page
        self._fetch = fetch
        self._timeout = timeout
        self._max_size = max_size
        self._world: int | None = None
        self._is_gone = False

    async def open(self, context: BrowserContext) -> None:
        self._tab = await context.new_page()
        self._tab.once("crash", self._lose)
        self._tab.once("close", self._lose)
        self._session = await context.new_cdp_session(self._tab)
        self._frame = (await self._session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        self._requests = Requests(self._session, self._frame, self._page, self._fetch)
        await self._requests.intercept()

    async def run(self) -> Rendered:
        work = asyncio.create_task(self._load_and_copy())
        try:
            await self._watch(work)
            if not work.done():  # a page that is busy but still answers is taken as it stands
                work.cancel()
                work = asyncio.create_task(self._copy())
                await asyncio.wait([work], timeout=_LAST_CHANCE_SECONDS)
            if not work.done() or (work.exception() and self._world is None):
                raise RenderFailed(f"not rendered in {self._timeout:g} s")
            if error := work.exception():
                raise RenderFailed(str(error).partition("\n")[0]) from error
            return Rendered(work.result(), self._requests.destinations)
        finally:
            work.cancel()
            work.add_done_callback(lambda task: task.cancelled() or task.exception())
            self._requests.close()

    def _lose(self, _: object) -> None:
        self._is_gone = True

    async def _watch(self, work: asyncio.Task[bytes]) -> None:
        """Wait for `work` or the deadline. A request counts only its time on the wire."""
        requests, spent = self._requests, 0.0
        while not work.done() and spent + requests.wire_seconds < self._timeout:
            started, was_waiting = time.monotonic(), requests.waiting
            await asyncio.wait([work], timeout=_TICK)
            if requests.error:
                raise requests.error
            if self._is_gone:
                raise RenderFailed("the page crashed")
            if not was_waiting:
                spent += time.monotonic() - started

    async def _load_and_copy(self) -> bytes:
        await self._tab.goto(self._url, wait_until="commit", timeout=0)
        # In a world of its own, our script is out of the page's reach.
        world = await self._session.send("Page.createIsolatedWorld", {"frameId": self._frame})
        self._world = world["executionContextId"]
        await self._evaluate(_HELPERS)
        await self._settle()
        return await self._copy()

    async def _settle(self) -> None:
        requests, calm, idle = self._requests, 0, 0
        last_shape, last_count = None, 0
        while True:
            await asyncio.sleep(_TICK)
            if requests.waiting or requests.count != last_count:
                calm, idle, last_count = 0, 0, requests.count
                continue
            is_loaded, chars, _ = shape = await self._evaluate("shape()")
            calm, idle = calm + 1 if shape == last_shape else 0, idle + 1
            last_shape = shape
            enough = _CALM_TICKS if chars >= _BARE_CHARS else _CALM_TICKS_IF_BARE
            is_quiet = is_loaded and requests.count == last_count
            if is_quiet and (calm >= enough or idle >= _RESTLESS_TICKS):
                return

    async def _copy(self) -> bytes:
        html: str | None = await self._evaluate(f"copy({self._max_size})")
        if html is None or len(encoded := html.encode(errors="replace")) > self._max_size:
            raise RenderFailed(f"over {self._max_size:,} bytes once rendered")
        return encoded

    async def _evaluate(self, expression: str) -> Any:
        if self._world is None:
            raise RenderFailed("the page did not load")
        call = {"expression": expression, "contextId": self._world, "returnByValue": True}
        result = await self._session.send("Runtime.evaluate", call)
        if "exceptionDetails" in result:
            raise RenderFailed("the page could not be copied")
        return result["result"].get("value")
