"""A web for benchmarks: many hosts on loopback, served by a process of its own."""

import asyncio
import multiprocessing
import os
import random
import resource
import socket
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from itertools import accumulate
from pathlib import Path

import certifi
import trustme
import uvloop

PAGE_BYTES = 75_000
LINKS = 100
_SYLLABLES = [c + v for c in "bcdfghlmnprstvw" for v in "aeiou"]
_COMMON = "the of and to in is that for it with as was on by this are from at which have".split()  # noqa: SIM905


def address(host: int) -> str:
    return f"127.77.{host // 250}.{host % 250 + 1}"


@cache
def _sentences() -> list[str]:
    chance = random.Random(1)
    rare = ["".join(chance.choices(_SYLLABLES, k=chance.randint(2, 4))) for _ in range(20_000)]
    words = _COMMON + rare
    zipf = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return [
        " ".join(chance.choices(words, cum_weights=zipf, k=chance.randint(8, 24))).capitalize()
        + "."
        for _ in range(50_000)
    ]


def article(seed: str, links: list[str], size: int = PAGE_BYTES) -> bytes:
    """A menu, an article of its own with some of the links in it, and a footer."""
    chance, sentences = random.Random(seed), _sentences()
    anchors = [f'<a href="{link}">{chance.choice(sentences)[:20]}</a>' for link in links]
    third = len(anchors) // 3
    menu = "".join(f'<li class="menu-item">{anchor}</li>' for anchor in anchors[:third])
    footer = "".join(f"<li>{anchor}</li>" for anchor in anchors[third : 2 * third])
    inline, title = anchors[2 * third :], chance.choice(sentences)
    paragraphs, length = [], len(menu) + len(footer)
    while length < size or inline:
        text = " ".join(chance.choices(sentences, k=6))
        paragraphs.append(f"<p>{text} {inline.pop() if inline else ''}</p>\n")
        length += len(paragraphs[-1])
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title}</title></head>'
        f"<body><nav><ul>{menu}</ul></nav><main><article><h1>{title}</h1>{''.join(paragraphs)}"
        f"</article></main><footer><ul>{footer}</ul></footer></body></html>"
    ).encode()


def reply(body: bytes, status: int = 200, *, is_gzipped: bool = False) -> bytes:
    head = b"HTTP/1.1 %d X\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: %d\r\n"
    return head % (status, len(body)) + b"Content-Encoding: gzip\r\n" * is_gzipped + b"\r\n" + body


# (host number, path, port) -> (seconds to wait, bytes to send). None hangs up instead.
Answer = Callable[[int, str, int], tuple[float, bytes | None]]


class _Connection(asyncio.Protocol):
    def __init__(self, answer: Answer, requests) -> None:
        self._answer, self._requests, self._received = answer, requests, b""

    def connection_made(self, transport) -> None:
        self._transport = transport
        name, self._port = transport.get_extra_info("sockname")
        high, low = map(int, name.split(".")[2:])
        self._host = 250 * high + low - 1

    def data_received(self, data: bytes) -> None:
        self._received += data
        if self._received.endswith(b"\r\n\r\n"):
            path, self._received = self._received.split(b" ", 2)[1].decode(), b""
            self._requests.value += 1
            wait, answer = self._answer(self._host, path, self._port)
            asyncio.get_running_loop().call_later(wait, self._send, answer)

    def _send(self, answer: bytes | None) -> None:
        if answer is None:
            self._transport.abort()
        elif not self._transport.is_closing():
            self._transport.write(answer)


def _tls(authority: trustme.CA | None, host: int) -> ssl.SSLContext | None:
    if authority is None:
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(address(host)).configure_cert(context)
    return context


def _serve(hosts: list[int], port: int, answer: Answer, authority, requests, ready) -> None:
    async def listen() -> None:
        loop = asyncio.get_running_loop()
        connection = partial(_Connection, answer, requests)
        servers = [
            await loop.create_server(connection, address(host), port, ssl=_tls(authority, host))
            for host in hosts
        ]
        _sentences()
        ready.set()
        await servers[0].serve_forever()

    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    uvloop.run(listen())


@contextmanager
def serving(
    hosts: list[int], answer: Answer, authority: trustme.CA | None = None
) -> Iterator[tuple[int, object]]:
    """Gives the port, and a count of requests in `.value`. Other hosts refuse connections.

    With an `authority`, the hosts speak TLS.
    """
    with socket.create_server((address(hosts[0]), 0)) as probe:
        port = probe.getsockname()[1]
    forks = multiprocessing.get_context("fork")
    requests, ready = forks.RawValue("q"), forks.Event()
    arguments = (hosts, port, answer, authority, requests, ready)
    server = forks.Process(target=_serve, args=arguments, daemon=True)
    server.start()
    try:
        assert ready.wait(120), "the web did not start"
        yield port, requests
    finally:
        server.kill()


def trusting(authority: trustme.CA, folder: Path) -> dict[str, str]:
    """An environment that trusts `authority` beside the usual ones, which cost time to load."""
    bundle = folder / "authorities.pem"
    bundle.write_bytes(Path(certifi.where()).read_bytes() + authority.cert_pem.bytes())
    return os.environ | {"SSL_CERT_FILE": str(bundle)}
