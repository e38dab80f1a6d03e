"""One worker of `webcrawl crawl --workers N`. `child.py` has the other end of its socket."""

import asyncio
import ctypes
import json
import logging
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from webcrawl.components.tuning import tune_after_imports, tune_before_imports

if TYPE_CHECKING:
    from scrapy.crawler import Crawler

_PR_SET_PDEATHSIG = 1


class _Channel(logging.Handler):
    """As the log's only handler, it passes every message to the supervisor."""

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


class _Control:
    """Lets the supervisor stop the crawler, and tells it how the crawler fares."""

    def __init__(self, channel: _Channel) -> None:
        self._channel = channel

    def __call__(self, crawler: "Crawler") -> None:
        from scrapy import signals

        self._crawler = crawler
        crawler.signals.connect(self._begin, signals.engine_started)

    def _begin(self) -> None:
        from scrapy import signals

        from webcrawl.components.lifecycle import Lifecycle

        self._crawler.signals.connect(self._end, signals.engine_stopped)
        self._runner = Lifecycle.of(self._crawler).runner
        loop = asyncio.get_running_loop()

        def obey() -> None:
            while True:
                reason = self._channel.listen()["stop"]
                with suppress(RuntimeError):  # the loop has closed
                    loop.call_soon_threadsafe(self._stop, reason)

        threading.Thread(target=obey, daemon=True).start()
        # A service manager signals the whole group; stopping twice does no harm.
        signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(self._stop, "shutdown"))
        self._channel.tell(begun=True)

    def _stop(self, reason: str) -> None:
        from webcrawl.components.upload import Upload

        was_ending = self._runner.stop_reason is not None
        self._runner.stop(reason)
        if was_ending and reason == "shutdown" and (upload := self._crawler.get_extension(Upload)):
            upload.hurry()

    def _end(self) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        self._channel.tell(ending="error" if self._runner.failure else self._runner.stop_reason)


def _open_store(options: dict[str, str]) -> str | None:
    """A worker that is restarted during an outage waits, as the others do. Returns any error."""
    from webcrawl.crawl.crawl import Crawl
    from webcrawl.model import CrawlError
    from webcrawl.store.protocol import StoreUnavailable

    while True:
        try:
            Crawl.find({n: text for n, text in options.items() if n[0] != "_"}).store.close()
            return None
        except StoreUnavailable:
            time.sleep(1)
        except CrawlError as error:
            return str(error)


def main() -> int:
    if sys.platform == "linux":  # works even while the worker is frozen, or deep in a parser
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    channel = _Channel(int(sys.argv[1]))
    logging.basicConfig(format="%(message)s", level=logging.WARNING, handlers=[channel])
    logging.getLogger("webcrawl").setLevel(logging.INFO)

    tune_before_imports()
    from webcrawl.cli.process import project_settings, run_spider

    tune_after_imports()  # the wait for the store may be long
    settings = project_settings()
    settings.set("PROGRESS_ENABLED", False)
    order = channel.listen()
    if "stop" in order:
        return 0
    if problem := _open_store(order["options"]):
        logging.getLogger("webcrawl").error("%s", problem)
        channel.tell(ending="error")
        return 1
    return run_spider(settings, order["options"], _Control(channel))


if __name__ == "__main__":
    sys.exit(main())
