"""Answer the requests of a page that is being rendered.

Requests come through DevTools' Fetch domain. Playwright's own routing would not see the hop after
a redirect, which must pass robots.txt and the address guard like any other request.
"""

import asyncio
import re
from base64 import b64decode, b64encode
from contextlib import suppress
from typing import Any

from playwright.async_api import CDPSession

from webcrawl.render.messages import Answer, Ask, Fetch

MAX_REQUESTS = 100
REQUESTS_PER_SCROLL = 50  # more, for each step that makes the page grow

_AT_ONCE = 6
_MAX_DESTINATIONS = 10
_MAX_ASSETS = 10_000
_MAX_SENT_BYTES = 1_000_000
_CODE = ("Script", "Stylesheet")
_EMBEDDED = ("Image", "Media", "Font", "TextTrack", "Manifest")
_DATA = ("XHR", "Fetch", "Preflight", "Other")  # the last for a worker's script
_METHODS = ("GET", "HEAD", "POST", "OPTIONS")  # a crawler has no business with PUT or DELETE
_NOT_ASKED_FOR = ("image/", "text/event-stream")  # the icon, and responses that never end
_NOT_SENT = ("user-agent", "accept-encoding", "host", "sec-ch-", "proxy-")
_NOT_SHOWN = ("content-encoding", "content-length", "transfer-encoding", "content-disposition")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_LINE_BREAKS = str.maketrans("\r\n\0", "   ")


class Requests:
    """Intercepts one page's requests, and refuses each or has the crawler fetch it."""

    def __init__(self, session: CDPSession, frame: str, page: Answer, fetch: Fetch) -> None:
        self._session = session
        self._frame = frame
        self._page: Answer | None = page
        self._fetch = fetch
        self._turns = asyncio.Semaphore(_AT_ONCE)
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_closed = False
        self._allowed = MAX_REQUESTS
        self.assets: dict[str, None] = {}  # in the order of asking
        self.count = 0  # of those passed to `fetch`
        self.is_over_limit = False
        self.waiting = 0
        self.wire_seconds = 0.0
        self.destinations: list[str] = []
        self.error: Exception | None = None  # from `fetch`

    async def intercept(self) -> None:
        self._session.on("Fetch.requestPaused", self._paused)
        await self._session.send("Fetch.enable")

    def allow_more(self) -> None:
        self._allowed += REQUESTS_PER_SCROLL

    def close(self) -> None:
        self._is_closed = True
        for task in self._tasks:
            task.cancel()

    def _paused(self, event: dict[str, Any]) -> None:
        if not self._is_closed:
            task = asyncio.create_task(self._serve(event))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _serve(self, event: dict[str, Any]) -> None:
        try:
            answer = await self._answer(event)
        except Exception as error:
            self.error = error
            return
        request = {"requestId": event["requestId"]}
        with suppress(Exception):  # the page has dropped the request, or is gone
            if answer and answer.status:
                with suppress(Exception):  # a response that Chromium won't take fails, below
                    await self._session.send("Fetch.fulfillRequest", request | _response(answer))
                    return
            # A navigation that is aborted leaves the page in place, with no error page.
            reason = "Aborted" if event["resourceType"] == "Document" else "Failed"
            await self._session.send("Fetch.failRequest", request | {"errorReason": reason})

    async def _answer(self, event: dict[str, Any]) -> Answer | None:
        if event["resourceType"] == "Document":
            return self._navigate(event)
        ask = _ask_for(event)
        is_sent = ask is not None and self.count < self._allowed
        self.is_over_limit |= ask is not None and not is_sent
        is_asset = is_sent or event["resourceType"] in (*_CODE, *_EMBEDDED)
        if is_asset and event["request"]["method"] == "GET" and len(self.assets) < _MAX_ASSETS:
            self.assets[event["request"]["url"]] = None
        if not (ask and is_sent):
            return None
        self.count += 1
        self.waiting += 1
        try:
            async with self._turns:
                answer = await self._fetch(ask)
        finally:
            self.waiting -= 1
        self.wire_seconds += answer.seconds
        return answer

    def _navigate(self, event: dict[str, Any]) -> Answer | None:
        """Only the page itself loads. Frames and later destinations are pages for the crawl."""
        if event["frameId"] != self._frame:
            return None
        page, self._page = self._page, None
        is_link = page is None and event["request"]["method"] == "GET"
        if is_link and len(self.destinations) < _MAX_DESTINATIONS:
            self.destinations.append(
                event["request"]["url"] + event["request"].get("urlFragment", "")
            )
        return page


def _ask_for(event: dict[str, Any]) -> Ask | None:
    """None for what can't change the text: images, media, fonts, beacons, prefetches."""
    request, kind = event["request"], event["resourceType"]
    headers = {name.lower(): value for name, value in request["headers"].items()}
    if kind not in (*_CODE, *_DATA) or request["method"] not in _METHODS:
        return None
    if "sec-purpose" in headers or headers.get("accept", "").startswith(_NOT_ASKED_FOR):
        return None
    body = b"".join(b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", []))
    if len(body) > _MAX_SENT_BYTES:
        return None
    sent = {name: value for name, value in headers.items() if not name.startswith(_NOT_SENT)}
    return Ask(request["url"], request["method"], sent, body, kind in _CODE)


def _response(answer: Answer) -> dict[str, Any]:
    lines = [
        f"{name}: {value.translate(_LINE_BREAKS)}".encode("latin-1", errors="replace")
        for name, value in answer.headers
        if name not in _NOT_SHOWN and _HEADER_NAME.fullmatch(name)
    ]
    return {
        "responseCode": answer.status,
        "responsePhrase": "-",  # Chromium wants one for a status that it doesn't know
        "binaryResponseHeaders": b64encode(b"\0".join(lines or [b"content-type: "])).decode(),
        "body": b64encode(answer.body).decode(),
    }
