"""What HTTP and FTP transfers share: libcurl's set-up, the address guard, and failure reasons."""

import errno
import os
import re
import socket
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pycurl

from webcrawl.model.http import FetchFailed, TimedOut
from webcrawl.model.reasons import Reason
from webcrawl.net import legacy_tls
from webcrawl.net.details import printable
from webcrawl.net.pool import Pool
from webcrawl.net.request import Request
from webcrawl.net.response import Response
from webcrawl.policy.addresses import AddressGuard

_COMMON_OPTIONS = (
    (pycurl.PROTOCOLS, pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS | pycurl.PROTO_FTP),
    (pycurl.NOSIGNAL, 1),
    (pycurl.NOPROXY, ""),  # not the environment's
    (pycurl.BUFFERSIZE, 256 * 1024),
    (pycurl.MAXAGE_CONN, 60),
)
ABRUPT_TLS_END = re.compile("unexpected (TLS )?EOF", re.IGNORECASE)  # as libcurl words it
# Any other handshake failed on what the two sides can speak, which a retry won't change.
_CUT_HANDSHAKE = re.compile(
    "EOF|reset|SYSCALL|closed|terminated|pull function|internal", re.IGNORECASE
)
_NO_ISSUER = "unable to get local issuer"
_OUR_SHORTAGES = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM)
_CERTIFICATE_ERRORS = (pycurl.E_PEER_FAILED_VERIFICATION, pycurl.E_SSL_CACERT_BADFILE)


class OutOfSockets(Exception):
    """This process could not open a socket, so the server was never asked."""


class StaleConnection(Exception):
    """The kept-alive connection had been closed, so the server was never asked."""


class UnknownIssuer(FetchFailed):
    """No trusted authority has signed the server's certificates, which may lack an intermediate."""


class LegacyServer(FetchFailed):
    """OpenSSL ended the handshake because the server lacks the extension of RFC 5746."""


@dataclass(slots=True)
class Route:
    """Where a transfer may connect, and which certificates it trusts there."""

    addresses: list[str]  # to connect to; empty behind a proxy
    guard: AddressGuard | None  # checks the address of the connection that is used
    ca_file: str
    issuers: bytes | None = None  # a verified chain, in place of `ca_file`; see chains.py


def private_address(address: str) -> FetchFailed:
    detail = f"{address} is not a public address; add it to allow_networks to crawl it"
    return FetchFailed(Reason.PRIVATE_ADDRESS, detail)


class Transfer:
    """One attempt at a request, on one libcurl handle. Each protocol's subclass supplies `run`."""

    def __init__(self, pool: Pool, request: Request, route: Route, response: Response) -> None:
        self.request = request
        self.response = response
        self.connected = False
        self.curl = pycurl.Curl()
        self._pool = pool
        self._route = route
        self._opened_socket = False
        self._raised: Exception | None = None
        self._configure()

    async def run(self) -> None:
        """Fill the response, or raise."""
        raise NotImplementedError

    def close(self) -> None:
        self._pool.release(self.curl)
        self.curl.close()
        self._raised = None

    def timed_out(self, seconds: float | None = None) -> FetchFailed:
        limit = f"{seconds or self.request.fetch.timeout:g} s"
        if self.connected:
            self.curl.setopt(pycurl.FORBID_REUSE, 1)  # HTTP/2 would keep a dead connection
            if self.response.has_head:
                return FetchFailed(Reason.TIMEOUT, f"the response did not end within {limit}")
            return TimedOut(Reason.TIMEOUT, f"no response within {limit}")
        self._pool.release(self.curl)
        proxy_is_silent = self.request.fetch.proxy and not self.curl.getinfo(pycurl.NUM_CONNECTS)
        reason = Reason.PROXY_FAILED if proxy_is_silent else Reason.CONNECT_FAILED
        return TimedOut(reason, f"no connection within {limit}")

    async def perform(self) -> tuple[int, str]:
        """Let libcurl work. Returns its code and message, or raises what a callback raised."""
        code, message = await self._pool.start(self.curl)
        if self._raised:
            raise self._raised
        return code, printable(message)

    def deliver(self, option: int, receive: Callable[[bytes], None]) -> None:
        """Set a data callback whose exceptions end the transfer and come out of `perform`."""
        self.curl.setopt(option, partial(self._deliver, receive))

    def connection_failure(self, code: int, message: str) -> Exception:
        """The meaning of an error that came before any request was sent."""
        proxy = self.request.fetch.proxy
        if code == pycurl.E_COULDNT_CONNECT and self._lacked_a_socket():
            return OutOfSockets()
        if code == pycurl.E_OPERATION_TIMEDOUT:
            return self.timed_out()
        if code == pycurl.E_COULDNT_CONNECT and (number := self.curl.getinfo(pycurl.OS_ERRNO)):
            message = os.strerror(number)
        if proxy:
            status = self.curl.getinfo(pycurl.HTTP_CONNECTCODE)
            if not 200 <= status < 300:
                # With a 5xx the proxy is working, and reports that the server is not.
                reason = Reason.CONNECT_FAILED if status >= 500 else Reason.PROXY_FAILED
                if status:
                    message = f"the proxy answered {status}"
                return FetchFailed(reason, "its URL is not valid" if "@" in message else message)
        if code in _CERTIFICATE_ERRORS:
            kind = UnknownIssuer if _NO_ISSUER in message else FetchFailed
            return kind(Reason.BAD_CERTIFICATE, message)
        if legacy_tls.REFUSAL in message:
            return LegacyServer(Reason.TLS_FAILED, message, is_permanent=True)
        has_socket = self._opened_socket and code != pycurl.E_COULDNT_CONNECT
        if self.request.scheme == "https" and has_socket:
            was_cut = self.curl.getinfo(pycurl.OS_ERRNO) or _CUT_HANDSHAKE.search(message)
            return FetchFailed(Reason.TLS_FAILED, message, is_permanent=not was_cut)
        return FetchFailed(Reason.CONNECT_FAILED, message)

    def on_socket(self, *_: Any) -> int:
        """Called for each new socket, before it connects."""
        self._opened_socket = True
        return pycurl.SOCKOPT_OK

    def on_connection(self, address: str, *_: Any) -> int:
        """Called with the connection, new or reused, just before the request is sent on it."""
        if self._route.guard and not self._route.guard.allows(address):
            self._raised = private_address(address)
            return pycurl.PREREQFUNC_ABORT
        self.connected = True
        if self._route.addresses:
            self.response.exchange.address = address
        return pycurl.PREREQFUNC_OK

    def _deliver(self, receive: Callable[[bytes], None], data: bytes) -> int | None:
        try:
            receive(data)
        except Exception as error:
            self._raised = error
            return -1
        return None

    def _lacked_a_socket(self) -> bool:
        if self._opened_socket:
            return False
        only_ipv6 = self._route.addresses and all(":" in each for each in self._route.addresses)
        try:
            socket.socket(socket.AF_INET6 if only_ipv6 else socket.AF_INET).close()
        except OSError as error:
            return error.errno in _OUR_SHORTAGES
        return True  # and one has been freed since

    def _configure(self) -> None:
        request, route, setopt = self.request, self._route, self.curl.setopt
        for option, value in _COMMON_OPTIONS:
            setopt(option, value)
        setopt(pycurl.SOCKOPTFUNCTION, self.on_socket)
        setopt(pycurl.PREREQFUNCTION, self.on_connection)
        setopt(pycurl.CAINFO, route.ca_file)
        setopt(pycurl.CAPATH, None)
        if route.issuers:
            setopt(pycurl.CAINFO_BLOB, route.issuers)
        setopt(pycurl.PROXY, request.fetch.proxy or "")
        if request.fetch.proxy:
            setopt(pycurl.PROXYHEADER, [*request.proxy_lines, b"Proxy-Connection:"])
            setopt(pycurl.HTTPPROXYTUNNEL, not request.read_by_proxy)
            setopt(pycurl.PROXY_CAINFO, route.ca_file)
            setopt(pycurl.PROXY_CAPATH, None)
            return
        # A DNS cache for this transfer alone, where every name has our addresses: libcurl
        # looks nothing up, and nothing is left behind.
        names = pycurl.CurlShare()
        names.setopt(pycurl.SH_SHARE, pycurl.LOCK_DATA_DNS)
        setopt(pycurl.SHARE, names)
        addresses = ",".join(f"[{each}]" if ":" in each else each for each in route.addresses)
        setopt(pycurl.RESOLVE, [f"*:{request.port}:{addresses}"])


class Handshake(Transfer):
    """Learns which certificates a server sends. It trusts none of them, and sends no request."""

    async def run(self) -> None:
        """Leaves them as the response's body, in PEM."""
        setopt = self.curl.setopt
        setopt(pycurl.URL, self.request.origin.encode())
        setopt(pycurl.CONNECT_ONLY, 1)
        setopt(pycurl.SSL_VERIFYPEER, 0)
        setopt(pycurl.OPT_CERTINFO, 1)
        code, message = await self.perform()
        if code:
            raise self.connection_failure(code, message)
        for fields in self.curl.getinfo_raw(pycurl.INFO_CERTINFO):
            self.response.body.append(dict(fields)[b"Cert"])
