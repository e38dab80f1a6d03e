"""Requests that the store can't keep, such as one with a lambda as its callback. They wait here.

The nearest stored request that led to one is its holder. A holder stays open, and so leased, until
all that it holds have ended: after a crash it is made again, and yields them anew.
"""

import heapq
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

from scrapy import Request

from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.model.records import UrlRecord


@dataclass(slots=True, eq=False)
class Unstored:
    """One such request, from its place in the queue until it ends."""

    request: Request
    record: UrlRecord  # never stored; it gives the request's children their depth and keys
    holder: CrawlRequest | None
    is_login: bool = False  # a part of the spider's `on_resume`, which all others wait for
    has_posted: bool = False  # that login has sent its form, with this request or before
    children: int = 0  # `dont_filter` requests that its callback has made
    failure: FetchFailed | None = None  # for which its holder is to be listed as failed

    def logs_in_with(self, child: Request) -> bool:
        """A login goes on with its first form, and with `dont_filter`, as redirects have that."""
        is_first_form = child.method != "GET" and not self.has_posted
        return self.is_login and (is_first_form or bool(child.dont_filter))


class UnstoredRequests:
    """The queue, by Scrapy's priority and then in order, with the seen set of its requests.

    `is_alive` says whether a holder's worker still lives, and `close` ends a holder.
    """

    def __init__(
        self, is_alive: Callable[[CrawlRequest], bool], close: Callable[[CrawlRequest], None]
    ) -> None:
        self._is_alive, self._close = is_alive, close
        self._queue: list[tuple[bool, int, int, Unstored]] = []
        self._order = count()
        self._seen: dict[bytes, str] = {}  # by fingerprint, the name of its holder's worker
        self._held: Counter[CrawlRequest] = Counter()
        self._ended_holders: set[CrawlRequest] = set()
        self._active = 0
        self.logins = 0  # queued or active

    def __bool__(self) -> bool:
        return bool(self._queue or self._active)

    def has_seen(self, fingerprint: bytes, worker: str) -> bool:
        """What a dead worker held is yielded again, and must then pass."""
        return self._seen.get(fingerprint) in ("", worker)

    def push(self, entry: Unstored, fingerprint: bytes) -> None:
        if not entry.request.dont_filter:
            self._seen[fingerprint] = entry.holder.worker if entry.holder else ""
        if entry.holder:
            self._held[entry.holder] += 1
        self.logins += entry.is_login
        place = not entry.is_login, -entry.request.priority, next(self._order)
        heapq.heappush(self._queue, (*place, entry))

    def pop(self, most_active: int) -> Unstored | None:
        while self._queue and self._active < most_active:
            if self.logins and not self._queue[0][-1].is_login:
                break
            entry = heapq.heappop(self._queue)[-1]
            self._active += 1
            if entry.holder is None or self._is_alive(entry.holder):
                return entry
            self.end(entry)
        return None

    def end(self, entry: Unstored) -> None:
        self._active -= 1
        self.logins -= entry.is_login
        if holder := entry.holder:
            if entry.failure and entry.failure.reason is not Reason.ROBOTS:
                holder.failure = entry.failure
            self._held[holder] -= 1
            if not self._held[holder]:
                del self._held[holder]
                if holder in self._ended_holders:
                    self._ended_holders.remove(holder)
                    self._close(holder)

    def keeps_open(self, attempt: CrawlRequest) -> bool:
        """Scrapy is done with it. If True, it is closed later."""
        if is_holder := attempt in self._held:
            self._ended_holders.add(attempt)
        return is_holder
