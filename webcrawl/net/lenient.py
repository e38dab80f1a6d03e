"""HTTP/1.1 for servers whose responses libcurl refuses, such as a header line with no colon.

libcurl still connects, with TLS and any proxy. We send the request and read the bytes, one
request to a connection, so a misjudged length can't spill into another response.
"""

import asyncio
import re
from collections.abc import Callable
from typing import Any

import pycurl

from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.net.details import printable
from webcrawl.net.response import MAX_HEAD, STATUS_LINE, head_too_large, is_chunked
from webcrawl.net.transfer import ABRUPT_TLS_END, Transfer

_READ_SIZE = 65_536
_CHUNK_SIZE = re.compile(rb"\s*([0-9a-fA-F]{1,16})\s*(;.*)?", re.DOTALL)


class LenientTransfer(Transfer):
    """One HTTP/1.1 request whose response we parse ourselves, as tolerantly as a browser."""

    _unread = b""

    async def run(self) -> None:
        request, self._loop = self.request, asyncio.get_running_loop()
        self.curl.setopt(pycurl.URL, request.origin.encode())
        self.curl.setopt(pycurl.CONNECT_ONLY, 1)
        self.curl.setopt(pycurl.HTTP_VERSION, pycurl.CURL_HTTP_VERSION_1_1)
        code, message = await self.perform()
        if code:
            raise self.connection_failure(code, message)
        # This connection is new, so it went to one of the addresses that the guard passed.
        self.on_connection(self.curl.getinfo(pycurl.PRIMARY_IP))
        self._socket = self.curl.getinfo(pycurl.ACTIVESOCKET)

        closing = b"Connection: close"
        secrets = request.secret_lines + (request.proxy_lines if request.read_by_proxy else [])
        self.response.exchange.request_head = request.head(request.target, closing)
        try:
            head = request.head(request.wire_target, closing, *secrets)
            await self._send(head + request.fetch.body)
            await self._read_head()
            await self._read_body()
        except pycurl.error as error:
            raise FetchFailed(Reason.CONNECTION_LOST, printable(error.args[-1])) from None
        except EOFError:
            raise FetchFailed(Reason.CONNECTION_LOST, "the response ended early") from None

    async def _read_head(self) -> None:
        while not (line := await self._line()).strip():
            self.response.count_head(line)
        if not STATUS_LINE.match(line.lstrip()):
            raise FetchFailed(Reason.BAD_RESPONSE, "it does not start with an HTTP status line")
        self.response.add_line(line.lstrip())
        while not self.response.has_head:
            self.response.add_line(await self._line())

    async def _read_body(self) -> None:
        response = self.response
        if response.length is None and is_chunked(response.exchange):
            while size := await self._chunk_size():
                await self._copy(size)
                await self._line()
            return
        try:
            await self._copy(response.length)
        except EOFError:
            # Of lengths that disagree, any that matches what came was the true one.
            lengths = " ".join(response.exchange.header_values("content-length"))
            stated = re.findall("[0-9]+", lengths)
            if response.length is not None and str(response.body.size) not in stated:
                raise

    async def _chunk_size(self) -> int:
        match = _CHUNK_SIZE.fullmatch(await self._line())
        if match is None:
            raise FetchFailed(Reason.BAD_RESPONSE, "a chunk has no valid size")
        return int(match[1], 16)

    async def _copy(self, size: int | None) -> None:
        """Move `size` bytes to the body; with None, all until EOFError."""
        while size != 0:
            data = self._unread or await self._receive()
            chunk = data[:size]
            self._unread = data[len(chunk) :]
            self.response.add_body(chunk)
            size = None if size is None else size - len(chunk)

    async def _line(self) -> bytes:
        while (end := self._unread.find(b"\n") + 1) == 0:
            if len(self._unread) > MAX_HEAD:
                raise head_too_large()
            self._unread += await self._receive()
        line, self._unread = self._unread[:end], self._unread[end:]
        return line

    async def _receive(self) -> bytes:
        await asyncio.sleep(0)  # a fast sender must not keep the loop to itself
        while True:
            try:
                data: bytes = self.curl.recv(_READ_SIZE)
            except BlockingIOError:
                await self._ready(self._loop.add_reader, self._loop.remove_reader)
                continue
            except pycurl.error as error:
                if not ABRUPT_TLS_END.search(error.args[-1]):
                    raise
                data = b""
            if not data:
                raise EOFError
            return data

    async def _send(self, data: bytes) -> None:
        while data:
            try:
                data = data[self.curl.send(data) :]
            except BlockingIOError:
                await self._ready(self._loop.add_writer, self._loop.remove_writer)

    async def _ready(self, watch: Callable[..., Any], unwatch: Callable[[int], Any]) -> None:
        ready = asyncio.Event()
        watch(self._socket, ready.set)
        try:
            await ready.wait()
        finally:
            unwatch(self._socket)
