"""The two ends of the socket on which a supervisor and a worker exchange lines of JSON.

To the worker: `{"options": ...}` once, then `{"stop": reason}`.
From the worker: `{"log": ...}`, `{"begun": true}` and `{"ending": reason}`.
"""

import json
import logging
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any


class Child:
    """A worker process, as its supervisor sees it."""

    def __init__(self, early_deaths: int = 0) -> None:
        self.early_deaths = early_deaths  # in a row, of the workers that this one replaces
        self.has_options = False
        self.is_first = False
        self.begun_at: float | None = None
        self.ending: str | None = None
        self._received = b""
        self._socket, theirs = socket.socketpair()
        # The worker inherits the mask, so a terminal's Ctrl-C reaches only the supervisor.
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
        with suppress(OSError):  # the worker has died, and `messages` will show that
            self._socket.sendall(json.dumps(message).encode() + b"\n")

    def messages(self) -> Iterator[dict[str, Any]]:
        """Call when readable. Once the worker has ended, `process.returncode` is set."""
        data = b""
        with suppress(ConnectionError):
            data = self._socket.recv(1 << 16)
        if not data:
            self.process.wait()
        *lines, self._received = (self._received + data).split(b"\n")
        return map(json.loads, lines)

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
        """The next order. If the supervisor is gone, this worker ends as if killed with it."""
        with suppress(OSError, ValueError):
            order: dict[str, Any] = json.loads(self._lines.readline())
            return order
        os._exit(1)
