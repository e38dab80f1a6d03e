"""Our scripts in one browser tab, and the wait until its page has settled."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Any

from playwright.async_api import CDPSession

from webcrawl.render.messages import RenderFailed
from webcrawl.render.more import BUTTONS, MORE_LABEL
from webcrawl.render.requests import Requests

TICK = 0.1
# Calm is counted in the page's answers, not in seconds, so a busy machine cuts no page short.
CALM_TICKS = 5
CALM_TICKS_IF_DUE = 25  # a timer may be about to fill the page
_RESTLESS_TICKS = 40  # with no request: a clock or a carousel never stops changing the page
_HELPERS = "\n".join(
    [
        f"const BUTTONS = {json.dumps(BUTTONS)}, MORE_LABEL = RegExp({json.dumps(MORE_LABEL)});",
        *(files("webcrawl.render").joinpath(n).read_text() for n in ("page.js", "scrolling.js")),
    ]
)


class Tab:
    """Calls the functions of page.js and scrolling.js, in a world that the page can't reach."""

    def __init__(self, session: CDPSession, requests: Requests, max_size: int) -> None:
        self.requests = requests
        self._session, self._max_size = session, max_size
        self._world: int | None = None

    @property
    def is_entered(self) -> bool:
        return self._world is not None

    async def enter(self, frame: str) -> None:
        world = await self._session.send("Page.createIsolatedWorld", {"frameId": frame})
        self._world = world["executionContextId"]
        await self.evaluate(_HELPERS)

    async def settle(self, calm_needed: Callable[[int], Awaitable[int]]) -> None:
        """`calm_needed` is given the page's characters, and returns a number of ticks."""
        requests, calm, idle = self.requests, 0, 0
        last_shape, last_count = None, 0
        while True:
            await asyncio.sleep(TICK)
            if requests.waiting or requests.count != last_count:
                calm, idle, last_count = 0, 0, requests.count
                continue
            is_loaded, chars, _ = shape = await self.evaluate("shape()")
            calm, idle = calm + 1 if shape == last_shape else 0, idle + 1
            last_shape = shape
            is_calm = calm >= CALM_TICKS and calm >= await calm_needed(chars)
            if is_loaded and requests.count == last_count and (is_calm or idle >= _RESTLESS_TICKS):
                return

    async def copy(self) -> bytes:
        html: str | None = await self.evaluate(f"copy({self._max_size})")
        if html is None or len(encoded := html.encode(errors="replace")) > self._max_size:
            raise RenderFailed(f"over {self._max_size:,} bytes once rendered")
        return encoded

    async def evaluate(self, expression: str) -> Any:
        if self._world is None:
            raise RenderFailed("the page did not load")
        call = {"expression": expression, "contextId": self._world}
        result = await self._session.send(
            "Runtime.evaluate", call | {"returnByValue": True, "awaitPromise": True}
        )
        if "exceptionDetails" in result:
            raise RenderFailed("the page could not be copied")
        return result["result"].get("value")
