"""A web of named sites on loopback, with its own name server and a log of every request."""

import asyncio
import multiprocessing
import resource
import socket
import struct
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import uvloop

from benchmarks.made_up_web import address, article, reply

REPLY_SECONDS = 0.3
_NAME_SERVER = "127.76.0.1"
_LINKS = 30


@dataclass(frozen=True)
class Site:
    """Its pages are /0, /1 and so on. `fault` is hangs, refuses, no name or silent name."""

    address: int
    pages: int = 1
    seconds: float = REPLY_SECONDS
    fault: str | None = None
    links: tuple[str, ...] = ()  # names of other sites, on its first page


@dataclass(frozen=True)
class NamedWeb:
    site_named: Callable[[str], Site | None]
    addresses: int
    page_bytes: int
    capacity: dict[int, int]  # requests that an address serves at once before it slows down


class Hit(NamedTuple):
    name: str
    path: str
    started: float
    ended: float | None  # None if it got no reply
    at_once: int  # on its address, this one included

    @property
    def is_page(self) -> bool:
        return self.ended is not None and self.path[1:].isdecimal()


class _Connection(asyncio.Protocol):
    def __init__(self, web: NamedWeb, log: list[Hit], busy: Counter[int]) -> None:
        self._web, self._log, self._busy, self._received = web, log, busy, b""
        self._serving: int | None = None

    def connection_made(self, transport) -> None:
        self._transport = transport

    def connection_lost(self, _) -> None:
        self._done()

    def data_received(self, data: bytes) -> None:
        self._received += data
        if not self._received.endswith(b"\r\n\r\n"):
            return
        head, self._received = self._received.decode(), b""
        name, port = head.partition("Host: ")[2].partition("\r")[0].split(":")
        site, path = self._web.site_named(name), head.split(" ", 2)[1]
        self._serving = site.address
        self._busy[site.address] += 1
        at_once = self._busy[site.address]
        self._log.append(Hit(name, path, time.monotonic(), None, at_once))
        if site.fault != "hangs":
            load = max(1, at_once / self._web.capacity.get(site.address, at_once))
            send = partial(self._send, len(self._log) - 1, site, port)
            asyncio.get_running_loop().call_later(site.seconds * load, send)

    def _send(self, index: int, site: Site, port: str) -> None:
        if self._transport.is_closing():
            return
        hit, answer = self._log[index], reply(b"", 404)
        if hit.path[1:].isdecimal():
            page = int(hit.path[1:])
            links = [f"/{(page * 3 + n) % site.pages}" for n in range(1, _LINKS)]
            links += [f"http://{name}:{port}/0" for name in site.links if not page]
            answer = reply(article(hit.name + hit.path, links, self._web.page_bytes))
        self._log[index] = hit._replace(ended=time.monotonic())
        self._done()
        self._transport.write(answer)

    def _done(self) -> None:
        if self._serving is not None:
            self._busy[self._serving] -= 1
        self._serving = None


class _NameServer(asyncio.DatagramProtocol):
    """Packs its answers by hand, so that it is never what a crawl waits for."""

    def __init__(self, web: NamedWeb) -> None:
        self._web = web

    def connection_made(self, transport) -> None:
        self._transport = transport

    def datagram_received(self, query: bytes, client) -> None:
        labels, at = [], 12
        while length := query[at]:
            labels.append(query[at + 1 : at + 1 + length].decode().lower())
            at += 1 + length
        site, record = self._web.site_named(".".join(labels)), b""
        exists = site is not None and site.fault != "no name"
        if exists and site.fault == "silent name":
            return
        if exists and query[at + 1 : at + 3] == b"\0\1":  # an A record
            place = "127.76.0.2" if site.fault == "refuses" else address(site.address)
            record = struct.pack("!3HIH", 0xC00C, 1, 1, 300, 4) + socket.inet_aton(place)
        header = struct.pack("!5H", 0x8180 if exists else 0x8183, 1, bool(record), 0, 0)
        self._transport.sendto(query[:2] + header + query[12 : at + 5] + record, client)


def _serve(web: NamedWeb, port: int, channel) -> None:
    async def listen() -> None:
        loop, log = asyncio.get_running_loop(), []
        connection = partial(_Connection, web, log, Counter())
        for number in range(web.addresses):
            await loop.create_server(connection, address(number), port, backlog=1024)
        names = socket.socket(type=socket.SOCK_DGRAM)
        names.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
        names.bind((_NAME_SERVER, port))
        await loop.create_datagram_endpoint(partial(_NameServer, web), sock=names)
        article("", [])
        channel.send("ready")
        await loop.run_in_executor(None, channel.recv)
        channel.send(log)

    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    uvloop.run(listen())


@contextmanager
def serving(web: NamedWeb) -> Iterator[tuple[int, list[str], list[Hit]]]:
    """Gives the port, the flags that a crawl needs, and the log, which is filled on the way out."""
    with socket.create_server((address(0), 0)) as probe:
        port = probe.getsockname()[1]
    forks, log = multiprocessing.get_context("fork"), []
    ours, theirs = forks.Pipe()
    server = forks.Process(target=_serve, args=(web, port, theirs), daemon=True)
    server.start()
    try:
        assert ours.poll(120) and ours.recv(), "the web did not start"
        yield port, [f"--dns-servers={_NAME_SERVER}:{port}", "--allow-networks=127.76.0.0/15"], log
        ours.send("log")
        log += ours.recv()
    finally:
        server.kill()
