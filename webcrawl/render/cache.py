"""A cache, bounded in bytes, of the subresources that rendered pages request."""

import asyncio
import re
import time
from collections.abc import Callable, Hashable

from cachetools import TLRUCache

from webcrawl.render.messages import Answer, Ask, Fetch

_MAX_BYTES = 64_000_000
_ENTRY_BYTES = 2000  # so that empty answers are bounded too
_CODE_SECONDS = 3600.0
_DATA_SECONDS = 300.0
_FAILURE_SECONDS = 10.0
_NOT_FOR_SHARING = {
    "cache-control": re.compile(r"no-store|no-cache|private|max-age=0\b", re.IGNORECASE),
    "vary": re.compile(r"referer|\*", re.IGNORECASE),
}


class Cache:
    """Wraps a fetch function, so that rendered pages share their scripts, styles and data."""

    def __init__(
        self, fetch: Fetch, max_bytes: int = _MAX_BYTES, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._fetch = fetch
        # An entry is a response, its lifetime in seconds and its size in bytes.
        self._kept: TLRUCache[Hashable, tuple[Answer, float, int]] = TLRUCache(
            max_bytes, lambda _, entry, now: now + entry[1], clock, lambda entry: entry[2]
        )
        self._under_way: dict[Hashable, asyncio.Task[Answer]] = {}

    async def fetch(self, ask: Ask) -> Answer:
        """A fetch outlives a caller that is cancelled, as others may be waiting for it."""
        key = _key_of(ask)
        while other := self._under_way.get(key):
            await asyncio.wait([other])
        if kept := self._kept.get(key):
            return kept[0]
        task = self._under_way[key] = asyncio.create_task(self._fetch_and_keep(key, ask))
        task.add_done_callback(lambda task: task.cancelled() or task.exception())
        return await asyncio.shield(task)

    async def _fetch_and_keep(self, key: Hashable, ask: Ask) -> Answer:
        try:
            answer = await self._fetch(ask)
        finally:
            del self._under_way[key]
        if seconds := _lifetime(ask, answer):
            size = len(answer.body) + len(repr((key, answer.headers))) + _ENTRY_BYTES
            if size <= self._kept.maxsize:
                self._kept[key] = answer._replace(seconds=0.0), seconds, size
        return answer


def _key_of(ask: Ask) -> Hashable:
    if ask.is_code:  # a server may echo the origin in its CORS header
        return ask.url, ask.headers.get("origin")
    headers = sorted(item for item in ask.headers.items() if item[0] != "referer")
    return ask.url, ask.method, ask.body, *headers


def _lifetime(ask: Ask, answer: Answer) -> float:
    if ask.method == "POST":
        return 0.0
    if answer.status in (0, 408, 429) or answer.status >= 500:
        return _FAILURE_SECONDS
    if ask.is_code:  # whatever its headers say: asking again for every page is the ruder choice
        return _CODE_SECONDS
    for name, value in answer.headers:
        if name in _NOT_FOR_SHARING and _NOT_FOR_SHARING[name].search(value):
            return 0.0
    return _DATA_SECONDS
