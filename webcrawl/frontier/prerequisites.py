"""Requests that were never queued: robots.txt, tdmrep.json, and what a rendered page asks for.

Each waits for its host's turn like any other request, ahead of the host's queued URLs. If this
worker doesn't hold the host, it first leases the host by name.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from webcrawl.crawl.transaction import Abandoned, Transaction
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.leases import HostLeases
from webcrawl.frontier.politeness import Politeness
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.model.url_meta import Cookie, SpiderRequest
from webcrawl.policy.urls import host_of

Download = Callable[[CrawlRequest], Awaitable[Exchange]]

_HANDOVER_SECONDS = 60.0
_HANDOVER_INTERVAL = 0.25


@dataclass(eq=False)
class _Waiting:
    request: CrawlRequest
    turn: asyncio.Future[None]
    politeness: Politeness

    def start(self, now: float) -> None:
        self.politeness.start(self.request, now)
        self.turn.set_result(None)


@dataclass
class Prerequisites:
    """Gets a turn for a request that has no record, and sends it through `download`."""

    transaction: Transaction
    leases: HostLeases
    politeness: Politeness
    download: Download
    _is_stopped: bool = False

    async def fetch(
        self,
        url: str,
        max_size: int,
        cookies: tuple[Cookie, ...] = (),
        fields: SpiderRequest | None = None,
    ) -> Exchange:
        """One request, whatever robots.txt says. Raises FetchFailed."""
        request = await self.wait_for_turn(url, max_size)
        request.cookies, request.fields = cookies, fields
        try:
            return await self.download(request)
        finally:
            self.politeness.close(request)

    async def wait_for_turn(self, url: str, max_size: int) -> CrawlRequest:
        """The request is started when this returns, and the caller must close it."""
        host, now = await self.host(host_of(url)), self.transaction.crawl.now
        if host.parked is Reason.RETRY_AFTER and host.next_at > now():
            raise FetchFailed(Reason.RATE_LIMITED, f"{host.name} asked for a long pause")
        request = CrawlRequest(url, self.transaction.worker, host, None, 0.0, max_size)
        turn = asyncio.get_running_loop().create_future()
        host.prerequisites.append(waiting := _Waiting(request, turn, self.politeness))
        self.politeness.reschedule(host)
        try:
            await turn
        except asyncio.CancelledError:
            if waiting in host.prerequisites:
                host.prerequisites.remove(waiting)
            elif not turn.cancelled() and not turn.exception():  # its turn came just before
                self.politeness.close(request)
            raise
        return request

    def give_turn(self, host: HostQueue, now: float) -> None:
        """The host is due, so the first request that waits for it may go."""
        if host.prerequisites[0].turn.cancelled():
            host.prerequisites.popleft()
            self.politeness.reschedule(host)
        elif hold := self.transaction.crawl.steering.hold_on(host.name):
            host.prerequisites.popleft().turn.set_exception(FetchFailed(*hold))
            self.politeness.reschedule(host)
        elif self.politeness.reserve(host):
            host.prerequisites.popleft().start(now)

    async def host(self, name: str) -> HostQueue:
        """The lease lasts only until the caller next awaits, unless the host is given work."""
        now = self.transaction.crawl.now
        deadline = now() + _HANDOVER_SECONDS
        while not self._is_stopped:
            if name in self.leases.hosts or self.leases.lease_by_name(name):
                return self.leases.hosts[name]
            if now() > deadline:
                raise FetchFailed(Reason.TIMEOUT, f"another worker did not hand {name} over")
            await asyncio.sleep(_HANDOVER_INTERVAL)
        raise Abandoned

    def abandon(self) -> None:
        self._is_stopped = True
        for host in self.leases.hosts.values():
            host.fail_prerequisites(Abandoned)
