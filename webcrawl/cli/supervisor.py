"""`--workers N`: starts the workers, replaces those that die, and speaks for them all.

The supervisor takes no part in the crawl: workers agree through the store, as across machines.
"""

import logging
import selectors
import signal
import time
from collections.abc import Mapping
from contextlib import closing, suppress

from webcrawl.cli.child import STOP_SECONDS, Child, print_messages_once
from webcrawl.components.crawl_options import for_restart
from webcrawl.crawl.crawl import Crawl
from webcrawl.crawl.membership import clear_up
from webcrawl.model import CrawlError
from webcrawl.report.progress import Progress
from webcrawl.report.summary import summary
from webcrawl.store.protocol import StoreUnavailable

logger = logging.getLogger(__name__)

_TICK_SECONDS = 0.25
_EARLY_SECONDS = 5.0  # a death within this, with no page saved meanwhile, is an early one
_MAX_EARLY_DEATHS = 8


class Supervisor:
    """The parent process, which prints the workers' messages, the progress and one summary."""

    def __init__(self, given: Mapping[str, str], workers: int) -> None:
        print_messages_once()
        self._crawl = Crawl.open(given)
        self._options = for_restart(given)
        self._workers = workers
        self._children: list[Child] = []
        self._selector = selectors.DefaultSelector()
        self._begun_at: float | None = None
        self._pages = self._count_pages()
        self._saved_at = 0.0  # when that count last rose
        self._stop_reason: str | None = None
        self._ending: str | None = None
        self._has_failed = False
        self._kill_at = float("inf")

    def run(self) -> int:
        """Returns the exit status."""
        store, started, pages_before = self._crawl.store, time.monotonic(), self._pages
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._on_signal)
        with closing(store):
            try:
                for _ in range(self._workers):
                    self._start()
                self._watch()
            finally:
                for child in self._children:
                    child.close()
            with suppress(CrawlError, StoreUnavailable):  # the workers have reported those
                clear_up(self._crawl)
                if not self._has_failed:
                    ending, seconds = self._ending or "", time.monotonic() - started
                    logger.info("%s", summary(self._crawl, ending, seconds, pages_before))
        return int(self._has_failed)

    def _watch(self) -> None:
        with closing(Progress(self._crawl.store)) as progress:
            shown_at = time.monotonic()
            while self._children:
                self._give_orders()
                ready = {key.fileobj for key, _ in self._selector.select(_TICK_SECONDS)}
                for child in [child for child in self._children if child in ready]:
                    for level, text in child.read():
                        logger.log(level, "%s", text)
                    self._begun_at = self._begun_at or child.begun_at
                    if child.process.returncode is not None:
                        self._bury(child)
                if time.monotonic() - shown_at >= 1 and not self._stop_reason:
                    shown_at = time.monotonic()
                    with suppress(CrawlError, StoreUnavailable):
                        self._crawl.reload()
                        progress.update()
                        if (pages := self._count_pages()) > self._pages:
                            self._pages, self._saved_at = pages, shown_at

    def _count_pages(self) -> int:
        return self._crawl.store.counts().stats.get("pages", 0)

    def _start(self, early_deaths: int = 0) -> None:
        try:
            child = Child(early_deaths)
        except OSError as error:
            raise CrawlError(f"cannot start a worker: {error.strerror}") from error
        self._children.append(child)
        self._selector.register(child, selectors.EVENT_READ)

    def _give_orders(self) -> None:
        now, max_time = time.monotonic(), self._crawl.options.max_time
        if self._kill_at < float("inf"):
            self._stop("shutdown")
        elif max_time and self._begun_at and now - self._begun_at >= max_time:
            self._stop("max_time")
        for child in self._children:
            if now >= self._kill_at:
                child.process.kill()
            # One worker begins alone, and so finds the store as the last run left it.
            may_begin = self._begun_at or not any(c.has_options for c in self._children)
            if may_begin and not child.has_options and not self._stop_reason:
                child.has_options, child.is_first = True, not self._begun_at
                child.tell(options=self._options)

    def _bury(self, child: Child) -> None:
        self._selector.unregister(child)
        self._children.remove(child)
        child.close()
        if child.ending == "error":
            self._fail()
        elif child.ending and child.ending != "shutdown":
            self._ending = self._ending or child.ending
        elif not self._stop_reason and self._kill_at == float("inf"):
            self._replace(child)

    def _replace(self, child: Child) -> None:
        how, begun, now = child.describe_end(), child.begun_at, time.monotonic()
        was_at_work = begun and (now - begun >= _EARLY_SECONDS or self._saved_at > begun)
        deaths = 0 if was_at_work else child.early_deaths + 1
        if deaths < _MAX_EARLY_DEATHS:
            logger.warning("Worker process %d %s; starting another.", child.process.pid, how)
            self._start(deaths)
            return
        logger.error(
            "A worker died %d times in a row as it began; the last %s. Nothing is lost: "
            "mend that, and run the same command again.",
            deaths,
            how,
        )
        self._fail()

    def _fail(self) -> None:
        self._has_failed = True
        self._stop("shutdown")

    def _stop(self, reason: str) -> None:
        if self._stop_reason not in (reason, "shutdown"):
            self._stop_reason = reason
            self._ending = self._ending or reason
            for child in self._children:
                child.stop(reason)

    def _on_signal(self, *_: object) -> None:
        is_first = self._kill_at == float("inf")
        self._kill_at = time.monotonic() + (STOP_SECONDS if is_first else 0)
