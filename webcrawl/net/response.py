"""Collects a response as it arrives, and enforces the limits on its size."""

import re
import time
from collections.abc import Callable
from dataclasses import replace
from http.client import responses

from webcrawl.model.http import LARGE_BODY, Exchange, FetchFailed, parse_headers
from webcrawl.model.reasons import Reason
from webcrawl.net.request import Fetch
from webcrawl.net.spool import Body

MAX_HEAD = 100_000  # all header blocks of a response together
SNIFF_SIZE = 1024
STATUS_LINE = re.compile(rb"HTTP/?([0-9.]*)[ \t]+([1-9][0-9][0-9])(?![0-9])", re.IGNORECASE)
_SET_COOKIE = re.compile(rb"^set-cookie.*\n(?:[ \t].*\n)*", re.IGNORECASE | re.MULTILINE)
_LENGTH = re.compile(r"[0-9]{1,30}")


class Unwanted(Exception):
    """`Fetch.wants` declined the response, so the rest of its body is not downloaded."""


class Response:
    """A response in progress. A transfer feeds it lines and chunks; `finish` gives the result."""

    def __init__(self, fetch: Fetch, body: Body) -> None:
        self.exchange = Exchange(fetch.url, status=0, request_body=fetch.body)
        self.body = body
        self.length: int | None = None  # as announced
        self.on_head: Callable[[], object] | None = None
        self._fetch = fetch
        self._lines: list[bytes] = []
        self._head_size = 0
        self._to_sniff = fetch.wants is not None
        self.start_clock()

    def start_clock(self) -> None:
        self.exchange.started = time.time()
        self._began = time.monotonic()

    @property
    def has_head(self) -> bool:
        return self.exchange.status != 0

    def add_line(self, line: bytes) -> None:
        """Take a line of an HTTP head. Interim heads and trailers are dropped."""
        self.count_head(line)
        if self.exchange.status:
            return
        if line not in (b"\r\n", b"\n"):
            self._lines.append(line)
        elif self._lines:
            lines, self._lines = self._lines, []
            self._end_head(lines, line)

    def count_head(self, line: bytes) -> None:
        self._head_size += len(line)
        if self._head_size > MAX_HEAD:
            raise head_too_large()

    def begin_body(self, status: int, length: int | None) -> None:
        self.exchange.status, self.length = status, length
        if self.on_head:
            self.on_head()
        if self._fetch.wants and not self._fetch.wants(self.exchange, None):
            raise Unwanted
        if length is not None and length > self._fetch.max_size:
            raise self._body_too_large()

    def add_body(self, chunk: bytes) -> None:
        self.body.append(chunk)
        if self._to_sniff and self.body.size > SNIFF_SIZE and self._fetch.wants:
            self._to_sniff = False
            if not self._fetch.wants(self.exchange, self.body.start(SNIFF_SIZE)):
                raise Unwanted
        if self.body.size > self._fetch.max_size:
            raise self._body_too_large()

    async def finish(self) -> Exchange:
        self.exchange.duration = time.monotonic() - self._began
        # A copy, so that whatever still refers to this response doesn't keep the body alive.
        if self.body.size > LARGE_BODY and self._fetch.stays_on_disk:
            start = self.body.start(16 * SNIFF_SIZE)
            if self._fetch.stays_on_disk(self.exchange, start) and (large := self.body.detach()):
                return replace(self.exchange, body=start, large_body=large)
        return replace(self.exchange, body=await self.body.read())

    def _end_head(self, lines: list[bytes], blank_line: bytes) -> None:
        match = STATUS_LINE.match(lines[0])
        if match is None:
            raise FetchFailed(Reason.BAD_RESPONSE, "it does not start with an HTTP status line")
        status = int(match[2])
        if status < 200:
            return
        if status == 407 and self._fetch.proxy and self._fetch.url[:5].lower() == "http:":
            raise FetchFailed(Reason.PROXY_FAILED, "it wants valid credentials (407)")
        exchange = self.exchange
        if match[1] == b"2":
            exchange.protocol = "h2"
            lines[0] = f"HTTP/1.1 {status} {responses.get(status, 'Unknown')}\r\n".encode()
        elif match[1] == b"1.0":
            exchange.protocol = "http/1.0"
        exchange.response_head = b"".join(lines) + blank_line
        if self._fetch.is_private:
            exchange.response_head = _SET_COOKIE.sub(b"", exchange.response_head)
        exchange.headers = parse_headers(lines[1:])
        bodiless = self._fetch.method == "HEAD" or status in (204, 304)
        self.begin_body(status, 0 if bodiless else _announced_length(exchange))

    def _body_too_large(self) -> FetchFailed:
        return FetchFailed(Reason.TOO_LARGE, f"the body is over {self._fetch.max_size:,} bytes")


def head_too_large() -> FetchFailed:
    return FetchFailed(Reason.TOO_LARGE, f"the headers are over {MAX_HEAD:,} bytes or 5,000 lines")


def is_chunked(exchange: Exchange) -> bool:
    return any("chunked" in value.lower() for value in exchange.header_values("transfer-encoding"))


def _announced_length(exchange: Exchange) -> int | None:
    """The largest valid Content-Length: if they disagree, reading too little loses more."""
    values = ",".join(exchange.header_values("content-length")).replace(" ", "").split(",")
    lengths = [int(value) for value in values if _LENGTH.fullmatch(value)]
    return max(lengths) if lengths and not is_chunked(exchange) else None
