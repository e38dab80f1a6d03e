"""Requests that are not for a queued URL, such as robots.txt. They wait their turn like any other.

An errand may be for a host that this worker doesn't hold. The host is then leased by name.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.policy.cookies import Jar
from webcrawl.policy.urls import host_of
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.hosts import HeldHost
from webcrawl.worker.jobs import Job
from webcrawl.worker.ledger import Abandoned, Ledger
from webcrawl.worker.outbound.traffic import Traffic
from webcrawl.worker.outbound.working_set import WorkingSet

Download = Callable[[Job], Awaitable[Exchange]]  # it also lands the job

_BORROW_SECONDS = 60.0
_BORROW_INTERVAL = 0.25


class Errands:
    def __init__(
        self,
        crawl: Crawl,
        ledger: Ledger,
        working_set: WorkingSet,
        traffic: Traffic,
        download: Download,
    ) -> None:
        self._crawl = crawl
        self._ledger = ledger
        self._working_set = working_set
        self._traffic = traffic
        self._download = download
        self._is_stopped = False

    def abandon(self) -> None:
        self._is_stopped = True
        for host in self._working_set.hosts.values():
            host.fail_errands(Abandoned)

    async def fetch(
        self,
        url: str,
        max_size: int,
        cookies: Jar | None = None,
        request: dict[str, Any] | None = None,
    ) -> Exchange:
        """One request, whatever robots.txt says. Raises FetchFailed."""
        job = await self.turn(url, max_size)
        job.cookies, job.request = cookies or [], request or {}
        try:
            return await self._download(job)
        finally:
            self._traffic.finish(job)

    async def turn(self, url: str, max_size: int) -> Job:
        """Wait until the request may go. The caller must finish the job."""
        host = await self.host(host_of(url))
        if host.parked is Reason.RETRY_AFTER and host.next_at > self._crawl.store.now():
            raise FetchFailed(Reason.RATE_LIMITED, f"{host.name} asked for a long pause")
        turn: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        host.errands.append(turn)
        self._traffic.reschedule(host)
        try:
            address_limit = await turn
        except asyncio.CancelledError:
            if turn in host.errands:
                host.errands.remove(turn)
            elif not turn.cancelled() and not turn.exception():  # its turn came just before
                self._traffic.finish(
                    Job(url, host, None, 0, turn.result(), self._crawl.store.now())
                )
            raise
        return Job(url, host, None, max_size, address_limit, self._crawl.store.now())

    async def host(self, name: str) -> HeldHost:
        """It stays held only until the caller next awaits, unless it is given work."""
        store, held = self._crawl.store, self._working_set.hosts
        deadline = store.now() + _BORROW_SECONDS
        while self._is_stopped or name not in held:
            if self._is_stopped:
                raise Abandoned
            if records := store.lease_named(self._ledger.worker, [name]):
                self._working_set.hold(records, store.now())
            elif store.now() > deadline:
                raise FetchFailed(Reason.TIMEOUT, f"another worker did not hand {name} over")
            else:
                await asyncio.sleep(_BORROW_INTERVAL)
        return held[name]
