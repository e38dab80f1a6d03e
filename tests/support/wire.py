"""The server's side of one HTTP/1.1 connection to a test site."""

import asyncio
import socket
import struct
import time
from dataclasses import dataclass


@dataclass
class Hit:
    """One request, as the server saw it. Times are Unix times."""

    host: str
    method: str
    path: str  # with its query
    headers: dict  # names in lower case
    body: bytes
    started: float
    ended: float | None = None  # just before the last bytes were written, or at a hang-up
    status: int | None = None  # None for a raw reply, and until the head is sent
    hung_up: bool = False  # the connection closed before the reply ended
    port: int = 0
    connection: int = 0  # the client's port: equal for requests on one connection
    head: bytes = b""


class Connection(asyncio.Protocol):
    def __init__(self, site):
        self.site = site
        self.received = b""
        self.hit = None
        self.answering = None

    def connection_made(self, transport):
        self.transport = transport
        self.socket = transport.get_extra_info("socket")
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.site.connections.add(self)
        if not self.site.running:  # stopped between the accept and now
            transport.abort()

    def connection_lost(self, exc):
        self.site.connections.discard(self)
        if self.hit and self.hit.ended is None:
            self.hit.ended, self.hit.hung_up = time.time(), True
        if self.answering:
            self.answering.cancel()

    def data_received(self, data):
        self.received += data
        if not self.received[:1].isalpha():  # TLS, spoken to a plain port
            self.transport.write(b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n")
            self.transport.close()
        elif not self.answering and (hit := self.take_request()):
            self.hit = hit
            self.site.record(hit)
            self.answering = asyncio.ensure_future(self.answer(hit))

    def take_request(self):
        head, blank_line, rest = self.received.partition(b"\r\n\r\n")
        if not blank_line:
            return None
        request_line, *lines = head.decode("latin-1").split("\r\n")
        method, path, _ = request_line.split(" ")
        fields = (line.partition(":") for line in lines)
        headers = {name.lower(): value.strip() for name, _, value in fields}
        length = int(headers.get("content-length", 0))
        if len(rest) < length:
            return None
        self.received = rest[length:]
        hit = Hit(self.site.host, method, path, headers, rest[:length], time.time())
        hit.port, hit.head = self.site.port, head + blank_line
        hit.connection = self.transport.get_extra_info("peername")[1]
        return hit

    async def answer(self, hit):
        reply = self.site.reply_to(hit)
        head, body = reply.render(hit.method)
        if reply.delay:
            await asyncio.sleep(reply.delay)
        if head and reply.raw is None:
            hit.status = reply.status
        last = head + body
        if reply.drip and body:
            self.transport.write(head)
            for at in range(len(body) - 1):
                self.transport.write(body[at : at + 1])
                await asyncio.sleep(reply.drip)
            last = body[-1:]
        if not reply.hang:
            hit.ended = time.time()
        self.transport.write(last)
        if reply.hang:
            return
        if reply.reset:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.transport.abort()
        elif reply.ends_connection or hit.headers.get("connection", "").lower() == "close":
            self.transport.close()
        else:
            self.answering = None
