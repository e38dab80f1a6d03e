"""The usual way to fetch: HTTP/1.1 and HTTP/2, spoken by libcurl."""

import time
from typing import Any

import pycurl

from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.net.kept import Ends
from webcrawl.net.response import head_too_large, is_chunked
from webcrawl.net.transfer import ABRUPT_TLS_END, StaleConnection, Transfer

# An empty header stops libcurl from adding its own, so the request is the one we record.
_NO_DEFAULTS = (b"Accept:", b"Content-Type:", b"Expect:", b"User-Agent:")
_E_HTTP2_STREAM = 92
_E_TOO_LARGE = 100
_REFUSED_HEAD = (
    pycurl.E_FTP_WEIRD_SERVER_REPLY,  # for HTTP too, despite its name
    pycurl.E_UNSUPPORTED_PROTOCOL,
    pycurl.E_BAD_CONTENT_ENCODING,
    pycurl.E_HTTP2,
    _E_HTTP2_STREAM,
)


class HeadRefused(FetchFailed):
    """libcurl rejected a response's headers, which `LenientTransfer` may still read."""


class HttpTransfer(Transfer):
    """One HTTP request, sent at most once, on a new or a kept-alive connection."""

    _stopped_resend = False
    _ends: Ends
    _sent_at: float

    async def run(self) -> None:
        request, response, setopt = self.request, self.response, self.curl.setopt
        setopt(pycurl.URL, request.origin.encode())
        setopt(pycurl.REQUEST_TARGET, request.wire_target)  # libcurl would tidy a URL's path
        setopt(pycurl.HTTP_CONTENT_DECODING, 0)
        # "Name;" is libcurl's spelling of a header with no value.
        lines = [line if b" " in line else line[:-1] + b";" for line in request.lines]
        setopt(pycurl.HTTPHEADER, [request.host_line, *lines, *request.secret_lines, *_NO_DEFAULTS])
        if request.fetch.body:
            setopt(pycurl.POSTFIELDS, request.fetch.body)
        if request.method == b"HEAD":
            setopt(pycurl.NOBODY, 1)
        setopt(pycurl.CUSTOMREQUEST, request.method)
        self.deliver(pycurl.HEADERFUNCTION, self._on_line)
        self.deliver(pycurl.WRITEFUNCTION, response.add_body)
        response.exchange.request_head = request.head(request.target)

        code, message = await self.perform()
        if not response.has_head or (code and not self._ended_with_the_connection(message)):
            raise self._failure(code, message)
        if self._opened_socket and response.exchange.protocol != "h2":
            self._pool.kept.add(self._ends, self.curl.getinfo(pycurl.ACTIVESOCKET))

    # When a kept connection dies before any response, libcurl sends the request again at once.
    # The server may have read the first, so a second must wait its turn as a retry.

    def on_socket(self, *_: Any) -> int:
        self._stopped_resend = self.connected
        return pycurl.SOCKOPT_ERROR if self.connected else super().on_socket()

    def on_connection(self, *ends: Any) -> int:
        self._ends = ends
        if self.connected:
            self._stopped_resend = True
        elif not self._opened_socket and self._pool.kept.is_stale(self._ends):
            self._raised = StaleConnection()
        else:
            self._sent_at = time.monotonic()
            return super().on_connection(*ends)
        return pycurl.PREREQFUNC_ABORT

    def _on_line(self, line: bytes) -> None:
        if not self.connected:  # the line is of a proxy's answer to CONNECT
            return
        if self.response.exchange.latency is None:
            seconds = time.monotonic() - self._sent_at
            self.response.exchange.latency = max(0.0, seconds - self._pool.lag()), seconds
        self.response.add_line(line)

    def _ended_with_the_connection(self, message: str) -> bool:
        """Many servers end a body of no stated length without closing TLS. Browsers accept it."""
        exchange = self.response.exchange
        if self.response.length is not None or is_chunked(exchange) or exchange.protocol == "h2":
            return False
        return ABRUPT_TLS_END.search(message) is not None

    def _failure(self, code: int, message: str) -> Exception:
        if not self.connected:
            return self.connection_failure(code, message)
        if code == _E_TOO_LARGE:
            return head_too_large()
        if not self.response.has_head:
            refused = code in _REFUSED_HEAD and "reset by server" not in message
            if refused or "HTTP_1_1_REQUIRED" in message:
                return HeadRefused(Reason.BAD_RESPONSE, message)
            if self._stopped_resend or code in (pycurl.E_OK, pycurl.E_GOT_NOTHING):
                message = "the server hung up without a response"
        elif code in (pycurl.E_RECV_ERROR, pycurl.E_BAD_CONTENT_ENCODING) and "chunk" in message:
            return FetchFailed(Reason.BAD_RESPONSE, message)
        return FetchFailed(Reason.CONNECTION_LOST, message)
