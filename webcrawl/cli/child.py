"""The two ends of the socket on which a worker and its parent exchange lines of JSON.

To the worker: `{"options": ...}` once, then `{"stop": reason}`.
From the worker: `{"log": ...}`, `{"begun": true}` and `{"ending": reason, "failure": ...}`.
"""

import json
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from cachetools import TTLCache

from webcrawl.model import SEED_NOTICES

STOP_SECONDS = 20.0  # after a signal; then a worker is killed, which loses nothing
_QUIET_SECONDS = 20.0  # before a message may be printed again
_REMEMBERED = 1000


@cache
def print_messages_once() -> None:
    """A notice that every worker gives is printed once, and not once for each."""
    printed: TTLCache[str, logging.LogRecord] = TTLCache(_REMEMBERED, _QUIET_SECONDS)
    for handler in logging.getLogger().handlers:
        handler.addFilter(lambda new: printed.setdefault(new.getMessage(), new) is new)


class Child:
    """A worker process, as its parent sees it."""

    def __init__(self, early_deaths: int = 0) -> None:
        self.early_deaths = early_deaths  # in a row, of the workers that this one replaces
        self.has_options = False
        self.is_first = False  # only that one's notices about the seeds are true
        self.begun_at: float | None = None
        self.ending: str | None = None
        self.failure: str | None = None
        self._received = b""
        self._socket, theirs = socket.socketpair()
        # The worker inherits the mask, so a terminal's Ctrl-C reaches only the parent.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            with theirs:
                self.process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "webcrawl.cli.supervised", str(theirs.fileno())],
                    pass_fds=[theirs.fileno()],
                )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def fileno(self) -> int:
        return self._socket.fileno()

    def tell(self, **message: Any) -> None:
        with suppress(OSError):  # the worker has died, and `read` will show that
            self._socket.sendall(json.dumps(message).encode() + b"\n")

    def stop(self, reason: str) -> None:
        self.tell(stop=reason)
        if not self.begun_at:
            self.process.terminate()
        self.process.send_signal(signal.SIGCONT)

    def read(self) -> Iterator[tuple[int, str]]:
        """What it logged, with levels. Call when readable. At its end, `returncode` is set."""
        data = b""
        with suppress(ConnectionError):
            data = self._socket.recv(1 << 16)
        if not data:
            self.process.wait()
        *lines, self._received = (self._received + data).split(b"\n")
        for message in map(json.loads, lines):
            if "log" in message and (self.is_first or message["source"] != SEED_NOTICES):
                yield message["level"], message["log"]
            elif "begun" in message:
                self.begun_at = time.monotonic()
            elif "ending" in message:
                self.ending, self.failure = message["ending"], message["failure"]

    def describe_end(self) -> str:
        status = self.process.returncode
        return f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self._socket.close()


class Channel(logging.Handler):
    """The worker's end of the socket. As its only log handler, passes on every message."""

    def __init__(self, descriptor: int) -> None:
        super().__init__()
        os.set_inheritable(descriptor, False)
        self._socket = socket.socket(fileno=descriptor)
        self._lines = self._socket.makefile("rb")
        self._sending = threading.Lock()

    def emit(self, record: logging.LogRecord) -> None:
        self.tell(log=self.format(record), level=record.levelno, source=record.name)

    def tell(self, **message: Any) -> None:
        with self._sending, suppress(OSError):
            self._socket.sendall(json.dumps(message).encode() + b"\n")

    def listen(self) -> dict[str, Any]:
        """The next order. If the parent is gone, this worker ends as if killed with it."""
        with suppress(OSError, ValueError):
            order: dict[str, Any] = json.loads(self._lines.readline())
            return order
        os._exit(1)
