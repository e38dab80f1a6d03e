"""libcurl's connections, driven by the asyncio loop and kept within the limit on open files."""

import asyncio
import resource
import selectors
import time
from contextlib import suppress

import pycurl

from webcrawl.net.kept import KeptSockets

_RESERVED_FILES = 128  # for the store, the archive and DNS
_MIN_CONNECTIONS = 256
_SHED_FOR = 10.0
_EVENTS: dict[int, int] = {
    pycurl.POLL_IN: selectors.EVENT_READ,
    pycurl.POLL_OUT: selectors.EVENT_WRITE,
    pycurl.POLL_INOUT: selectors.EVENT_READ | selectors.EVENT_WRITE,
}


class Pool:
    """The connection pool. Unlike AsyncCurlMulti, it keeps finished handles for raw reads."""

    def __init__(self, max_in_flight: int) -> None:
        open_files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        spare = open_files - _RESERVED_FILES if open_files > 0 else 3 * max_in_flight
        # A fetch may need a second descriptor: a spool file, FTP data, or another address.
        self.max_in_flight = max(1, min(max_in_flight, spare // 3))
        wanted = max(2 * self.max_in_flight, _MIN_CONNECTIONS)
        self.max_open = max(2, min(wanted, spare - self.max_in_flight))
        self.kept = KeptSockets()
        self._running: dict[pycurl.Curl, asyncio.Future[tuple[int, str]]] = {}
        # A selector of our own, which the loop watches: uvloop reports a reset socket only once,
        # and with TLS libcurl may need more than one turn to reach the error.
        self._sockets = selectors.DefaultSelector()
        self._started = False
        self._timer: asyncio.Handle | None = None
        self._shed_until = 0.0
        self._polled = self._polled_before = time.monotonic(), time.thread_time()
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, self._watch)
        self._multi.setopt(pycurl.M_TIMERFUNCTION, self._set_timer)
        # One request at a time to a connection, so a server that retires it strands no others.
        self._multi.setopt(pycurl.M_PIPELINING, pycurl.PIPE_NOTHING)
        self._limit(self.max_open)

    def start(self, curl: pycurl.Curl) -> asyncio.Future[tuple[int, str]]:
        """Run a transfer, to end with libcurl's code and message. `release` must follow."""
        if not self._started:
            self._started = True
            self._loop = asyncio.get_running_loop()
            self._loop.add_reader(self._sockets.fileno(), self._on_sockets)
        if self._shed_until and self._loop.time() > self._shed_until:
            self._shed_until = 0.0
            self._limit(self.max_open)
        ended = self._running[curl] = self._loop.create_future()
        self._multi.add_handle(curl)
        return ended

    def release(self, curl: pycurl.Curl) -> None:
        if self._running.pop(curl, None) is not None:
            self._multi.remove_handle(curl)

    def lag(self) -> float:
        """How long data that is read now may have waited, while this thread did other work."""
        at, cpu = self._polled_before
        # Twice its CPU time, since the thread may share a core or wait for the disk.
        return min(time.monotonic() - at, 2 * (time.thread_time() - cpu))

    def shed(self) -> None:
        """For a while, make each new connection close idle ones first."""
        self._shed_until = self._loop.time() + _SHED_FOR
        self._limit(self.max_in_flight)

    def close(self) -> None:
        for curl in list(self._running):
            self.release(curl)
        self._multi.close()
        self._set_timer(-1)
        if self._started:
            self._loop.remove_reader(self._sockets.fileno())
        self._sockets.close()

    def _limit(self, connections: int) -> None:
        self._multi.setopt(pycurl.M_MAXCONNECTS, connections)
        self._multi.setopt(pycurl.M_MAX_TOTAL_CONNECTIONS, connections)

    def _watch(self, events: int, descriptor: int, *_: object) -> None:
        with suppress(KeyError):
            self._sockets.unregister(descriptor)
        if events in _EVENTS:
            self._sockets.register(descriptor, _EVENTS[events])

    def _on_sockets(self) -> None:
        self._polled_before, self._polled = self._polled, (time.monotonic(), time.thread_time())
        for key, _ in self._sockets.select(0):
            self._multi.socket_action(key.fd, 0)
        self._collect()

    def _set_timer(self, milliseconds: int) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None
        if milliseconds == 0:
            self._timer = self._loop.call_soon(self._on_timer)
        elif milliseconds > 0:
            self._timer = self._loop.call_later(milliseconds / 1000, self._on_timer)

    def _on_timer(self) -> None:
        self._timer = None
        self._multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)
        self._collect()
        # uvloop's timers can fire a little early, and libcurl doesn't ask twice for one time.
        if self._timer is None:
            self._set_timer(self._multi.timeout())

    def _collect(self) -> None:
        _, succeeded, failed = self._multi.info_read()
        for curl, code, message in [(curl, 0, "") for curl in succeeded] + failed:
            with suppress(asyncio.InvalidStateError):  # cancelled, and soon to be released
                self._running[curl].set_result((code, message))
