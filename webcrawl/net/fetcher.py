"""Sends one request and returns its response: no redirects, retries, cookies or decompression."""

import asyncio
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from cachetools import FIFOCache, TTLCache

from webcrawl.model.http import Exchange, FetchFailed, NoQuickReply
from webcrawl.model.reasons import Reason
from webcrawl.net.dns import Resolver, fixed_addresses
from webcrawl.net.ftp import FtpTransfer
from webcrawl.net.http import HeadRefused, HttpTransfer
from webcrawl.net.legacy_tls import allow_legacy_servers
from webcrawl.net.lenient import LenientTransfer
from webcrawl.net.pool import Pool
from webcrawl.net.request import Fetch, Request
from webcrawl.net.response import Response, Unwanted
from webcrawl.net.spool import Body, Spool
from webcrawl.net.transfer import (
    Handshake,
    LegacyServer,
    OutOfSockets,
    Route,
    StaleConnection,
    Transfer,
    UnknownIssuer,
    private_address,
)
from webcrawl.net.trust import Authorities
from webcrawl.policy.addresses import AddressGuard

if TYPE_CHECKING:
    from webcrawl.net.chains import Chains

_MAX_LENIENT_ORIGINS = 10_000
_COMPLETED_CHAINS = 2000, 86_400  # origins, and seconds
_MENDED_HANDSHAKES = 2  # a server may have both faults
_SOCKET_WAIT = 0.1


class FetchAborted(Exception):
    """The crawler stopped the fetch itself, so neither the URL nor its host is to blame."""


def _extend(deadline: asyncio.Timeout, until: float) -> None:
    if not deadline.expired():
        deadline.reschedule(until)


class Fetcher:
    """The HTTP and FTP client. Fetches past `max_connections` wait before their time-out starts."""

    def __init__(
        self,
        resolver: Resolver,
        guard: AddressGuard,
        *,
        max_connections: int,
        ca_file: str | None = None,
        spool_folder: Path | None = None,
    ) -> None:
        self._resolver = resolver
        self.guard = guard
        self._authorities = Authorities(ca_file)
        self._pool = Pool(max_connections)
        self._slots = asyncio.Semaphore(self._pool.max_in_flight)
        self._spool = Spool(spool_folder)
        self._lenient_origins: FIFOCache[str, None] = FIFOCache(_MAX_LENIENT_ORIGINS)
        self._issuers: TTLCache[str, bytes] = TTLCache(*_COMPLETED_CHAINS)  # by origin
        self._under_way: set[asyncio.Timeout] = set()
        self._closed = False

    async def fetch(self, fetch: Fetch) -> Exchange:
        """Raises FetchFailed or FetchAborted; ValueError for what is no valid request."""
        request = Request(fetch)
        for _ in range(_MENDED_HANDSHAKES):  # they sent no request, so the next need not wait
            try:
                return await self._send(request)
            except LegacyServer:
                allow_legacy_servers()
            except UnknownIssuer as failure:
                await self._complete_chain(request, failure)
        return await self._send(request)

    @cached_property
    def _chains(self) -> "Chains":
        from webcrawl.net.chains import Chains  # slow to import, and few servers need it

        return Chains(self._authorities.path, lambda fetch: self._send(Request(fetch)))

    async def _complete_chain(self, request: Request, failure: UnknownIssuer) -> None:
        """Raises `failure` if the server's chain leads to no trusted root even so."""
        self._issuers.pop(request.origin, None)
        try:
            served = await self._send(request, Handshake)
            issuers = await self._chains.complete(served.body, request.fetch)
        except FetchFailed as cause:
            detail = f"an intermediate is missing, and could not be fetched: {cause}"
            raise FetchFailed(failure.reason, detail) from None
        if not issuers:
            raise failure
        self._issuers[request.origin] = issuers

    async def _send(self, request: Request, kind: type[Transfer] | None = None) -> Exchange:
        if self._closed:
            raise FetchAborted
        response = Response(request.fetch, Body(self._spool))
        abort = asyncio.timeout(None)
        try:
            async with abort:
                self._under_way.add(abort)
                async with self._slots:
                    return await self._exchange(request, response, kind or self._kind(request))
        except TimeoutError:
            if abort.expired():
                raise FetchAborted from None
            raise
        finally:
            self._under_way.discard(abort)
            response.body.close()

    def abort_all(self) -> None:
        """Make every fetch under way raise FetchAborted. Later ones run as usual."""
        while self._under_way:
            self._under_way.pop().reschedule(0)

    async def close(self) -> None:
        """Abort what is under way, and close all connections. The resolver stays open."""
        if self._closed:
            return
        self._closed = True
        self.abort_all()
        for _ in range(self._pool.max_in_flight):  # free once each fetch has cleaned up
            await self._slots.acquire()
        self._pool.close()
        self._authorities.close()

    async def _exchange(
        self, request: Request, response: Response, kind: type[Transfer]
    ) -> Exchange:
        try:
            await self._transfer_in_time(request, response, kind)
        except Unwanted:
            response.exchange.cut = "unwanted"
        except HeadRefused:
            # libcurl has dropped the bytes, and asking again at once would be impolite.
            self._lenient_origins[request.origin] = None
            raise
        except FetchFailed as failure:
            if failure.reason is Reason.CONNECTION_LOST and response.has_head:
                response.exchange.cut = "disconnect"
                failure.partial = await response.finish()
            raise
        return await response.finish()

    async def _transfer_in_time(
        self, request: Request, response: Response, kind: type[Transfer]
    ) -> None:
        transfer = None
        short_of_sockets = False
        full, short = request.fetch.timeout, request.fetch.first_contact
        ends_at = asyncio.get_running_loop().time() + full
        try:
            async with asyncio.timeout(short or full) as deadline:
                if short:
                    response.on_head = partial(_extend, deadline, ends_at)
                route = await self._route(request)
                while True:
                    response.start_clock()
                    transfer = kind(self._pool, request, route, response)
                    try:
                        return await transfer.run()
                    except StaleConnection:
                        transfer.close()
                    except OutOfSockets:
                        short_of_sockets = True
                        transfer.close()
                        transfer = None
                        self._pool.shed()
                        await asyncio.sleep(_SOCKET_WAIT)
        except TimeoutError:
            if short_of_sockets and not (transfer and transfer.connected):
                detail = "this process has too many open files; raise ulimit -n"
                raise FetchFailed(Reason.CONNECT_FAILED, detail) from None
            limit = full if deadline.when() == ends_at else short or full
            failure = FetchFailed(Reason.DNS_FAILED, f"no answer within {limit:g} s")
            failure = transfer.timed_out(limit) if transfer else failure
            raise (
                NoQuickReply(failure.reason, failure.detail) if limit < full else failure
            ) from None
        finally:
            response.on_head = None
            if transfer:
                transfer.close()

    async def _route(self, request: Request) -> Route:
        guard = None if request.fetch.trusted else self.guard
        proxy = request.fetch.proxy
        if proxy and "://" in proxy and not proxy.lower().startswith(("http://", "https://")):
            raise FetchFailed(Reason.PROXY_FAILED, "only http and https proxies are supported")
        if proxy:  # the proxy resolves names, so the guard can check only literal addresses
            addresses = fixed_addresses(request.host)
        else:
            addresses = (await self._resolver.resolve(request.host)).addresses
        allowed = [address for address in addresses if guard is None or guard.allows(address)]
        if addresses and not allowed:
            raise private_address(addresses[0])
        ca_file = self._authorities.path
        issuers = self._issuers.get(request.origin) if request.scheme == "https" else None
        return (
            Route([], None, ca_file, issuers) if proxy else Route(allowed, guard, ca_file, issuers)
        )

    def _kind(self, request: Request) -> type[Transfer]:
        if request.scheme == "ftp":
            return FtpTransfer
        return LenientTransfer if request.origin in self._lenient_origins else HttpTransfer
