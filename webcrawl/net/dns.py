"""Resolves host names to IP addresses, with a cache, and without blocking the event loop."""

import asyncio
import socket
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from cachetools import LRUCache

from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.net.name_servers import NameServers
from webcrawl.policy.addresses import parse_address

CACHE_SIZE = 20_000
MAX_LOOKUPS = 64  # sent at once
_SENT_FOR = 0.5  # after this a look-up is taken for a silent one, and holds up no other
MIN_TTL = 1
MAX_TTL = 86_400
FAILURE_TTL = {Reason.NO_SUCH_HOST: 60, Reason.DNS_FAILED: 1}


class Answer(NamedTuple):
    """A host's IP addresses, and when they expire."""

    addresses: tuple[str, ...]  # IPv4 first
    expires: float  # by the resolver's clock


class _Failure(NamedTuple):
    """A failed look-up, cached briefly so that it is not repeated at once."""

    reason: Reason
    detail: str
    expires: float


def fixed_addresses(host: str) -> tuple[str, ...]:
    """The addresses of an IP literal or of localhost; none for a name that needs a look-up."""
    name = host.lower().removesuffix(".")
    if name == "localhost" or name.endswith(".localhost"):
        return ("127.0.0.1", "::1")
    address = parse_address(name)
    if address is None:
        return ()
    family = socket.AF_INET if address.version == 4 else socket.AF_INET6
    return (socket.inet_ntop(family, address.packed),)


class Resolver:
    """A caching DNS resolver. Callers that want the same name share one look-up."""

    def __init__(
        self, servers: Sequence[str] = (), *, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._servers = NameServers(servers)
        self._clock = clock
        self._cache: LRUCache[str, Answer | _Failure] = LRUCache(CACHE_SIZE)
        self._lookups: dict[str, asyncio.Task[Answer | _Failure]] = {}
        self._slots = asyncio.Semaphore(MAX_LOOKUPS)

    async def resolve(self, host: str) -> Answer:
        host = host.lower()
        result = self._cache.get(host)
        if result is None or result.expires <= self._clock():
            if addresses := fixed_addresses(host):
                result = self._cache[host] = Answer(addresses, self._clock() + MAX_TTL)
            else:
                if host not in self._lookups:
                    self._lookups[host] = asyncio.create_task(self._look_up(host))
                # Shielded, as other requests may wait for the same name.
                result = await asyncio.shield(self._lookups[host])
        if isinstance(result, _Failure):
            raise FetchFailed(result.reason, result.detail)
        return result

    def remember(self, host: str, answer: Answer) -> None:
        """Cache an answer from the store, unless it is stale or the cached one lasts longer."""
        host = host.lower()
        known = self._cache.get(host)
        to_outlast = max(self._clock(), known.expires if isinstance(known, Answer) else 0)
        if answer.addresses and answer.expires > to_outlast:
            self._cache[host] = answer

    def close(self) -> None:
        """Look-ups under way fail with DNS_FAILED."""
        self._servers.close()

    async def _look_up(self, host: str) -> Answer | _Failure:
        result: Answer | _Failure
        try:
            async with self._slots:
                asking = asyncio.create_task(self._servers.ask(host))
                await asyncio.wait([asking], timeout=_SENT_FOR)
            addresses, ttl = await asking
            result = Answer(addresses, self._clock() + min(max(ttl, MIN_TTL), MAX_TTL))
        except FetchFailed as failure:
            expires = self._clock() + FAILURE_TTL[failure.reason]
            result = _Failure(failure.reason, failure.detail, expires)
        finally:
            del self._lookups[host]
        self._cache[host] = result
        return result
