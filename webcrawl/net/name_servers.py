"""Looks host names up in the hosts file and on DNS servers, through the c-ares library."""

import asyncio
import os
import socket
import time
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import ip_address
from itertools import cycle
from typing import Any
from urllib.parse import urlsplit
from weakref import WeakSet

import pycares
from pycares import errno as ares

from webcrawl.model import CrawlError
from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.net.details import printable

FAIL_OVER_AFTER = 1.0  # c-ares shortens this for a server that has been quick
LOOKUP_TIMEOUT = 10.0
MAX_ADDRESSES = 8  # of each family
# c-ares has a cache of its own, with no size limit, that keeps "no such name" for up to an hour.
# pycares can't turn it off, so the channel that holds it is replaced.
_CHANNEL_LIFE = 60.0
_CHANNEL_FLAGS = pycares.ARES_FLAG_NOSEARCH | pycares.ARES_FLAG_NOALIASES | pycares.ARES_FLAG_EDNS
_AI_NOSORT = 1 << 7  # sorting opens a socket for each address
_AI_ENVHOSTS = 1 << 8  # read the file in $CARES_HOSTS, and never /etc/hosts
_NO_SUCH_NAME = (ares.ARES_ENOTFOUND, ares.ARES_ENODATA, ares.ARES_EBADNAME)
_Result = tuple[Any, int | None]  # c-ares's answer, or its error code


class NameServers:
    """Sends uncached look-ups to the DNS servers in turn, with fail-over.

    c-ares's own rotation is random, so each server has a channel that asks that server first.
    """

    def __init__(self, servers: Sequence[str]) -> None:
        self._servers = [_checked(server) for server in servers]
        self._turns = cycle(range(len(servers) or 1))  # the system's list is an order of preference
        self._current: dict[int, tuple[pycares.Channel, float]] = {}  # by turn, with expiry
        self._channels: WeakSet[pycares.Channel] = WeakSet()  # old ones live while they are asking
        self._replies: WeakSet[asyncio.Future[_Result]] = WeakSet()
        self._closed = False

    async def ask(self, host: str) -> tuple[tuple[str, ...], int]:
        """The host's addresses, IPv4 first, and for how many seconds they hold."""
        turn = next(self._turns)
        try:
            async with asyncio.timeout(LOOKUP_TIMEOUT):
                result, status = await self._query(turn, host, socket.AF_UNSPEC)
                if status == ares.ARES_ENODATA:  # an empty AAAA answer can hide a failed A query
                    result, status = await self._query(turn, host, socket.AF_INET)
        except TimeoutError:
            result, status = None, ares.ARES_ETIMEOUT
        except pycares.AresError:  # no descriptor left for a channel
            result, status = None, ares.ARES_ENOTINITIALIZED
        except UnicodeError:
            result, status = None, ares.ARES_EBADNAME
        if status is not None:
            reason = Reason.NO_SUCH_HOST if status in _NO_SUCH_NAME else Reason.DNS_FAILED
            raise FetchFailed(reason, printable(f"{host}: {ares.strerror(status)!s}"))
        addresses: list[str] = []
        for family in (socket.AF_INET, socket.AF_INET6):
            found = {node.addr[0].decode() for node in result.nodes if node.family == family}
            addresses += sorted(found)[:MAX_ADDRESSES]
        return tuple(addresses), min(record.ttl for record in (*result.nodes, *result.cnames))

    def close(self) -> None:
        self._closed = True
        for channel in list(self._channels):
            channel.close()
        # pycares cancels their queries later, on one thread that other channels may hold up.
        for reply in list(self._replies):
            _deliver(reply, None, ares.ARES_ECANCELLED)

    async def _query(self, turn: int, host: str, family: socket.AddressFamily) -> _Result:
        if self._closed:
            return None, ares.ARES_ECANCELLED
        if not host or "\0" in host:
            return None, ares.ARES_EBADNAME
        loop = asyncio.get_running_loop()
        reply: asyncio.Future[_Result] = loop.create_future()

        def on_ares_thread(result: Any, status: int | None) -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(_deliver, reply, result, status)

        flags = _AI_NOSORT | (_AI_ENVHOSTS if os.environ.get("CARES_HOSTS") else 0)
        channel = self._channel_for(turn)
        channel.getaddrinfo(host, None, family=family, flags=flags, callback=on_ares_thread)
        self._replies.add(reply)
        return await reply

    def _channel_for(self, turn: int) -> pycares.Channel:
        channel, replace_at = self._current.get(turn, (None, 0.0))
        if channel is None or time.monotonic() > replace_at:
            servers = self._servers[turn:] + self._servers[:turn]
            # Never pass `lookups`: pycares frees the string before c-ares reads it.
            channel = pycares.Channel(
                flags=_CHANNEL_FLAGS, servers=servers, timeout=FAIL_OVER_AFTER, tries=5
            )
            self._channels.add(channel)
            self._current[turn] = channel, time.monotonic() + _CHANNEL_LIFE
        return channel


def _deliver(reply: asyncio.Future[_Result], result: Any, status: int | None) -> None:
    if not reply.done():
        reply.set_result((result, status))


def _checked(server: str) -> str:
    with suppress(ValueError):
        return str(ip_address(server))
    with suppress(ValueError):
        parts = urlsplit(f"//{server}")
        ip_address(parts.hostname or "")
        if parts.netloc == server and parts.username is None and parts.port != 0:
            return server
    raise CrawlError(f"dns_servers: {server!r} is not an IP address with an optional port")
