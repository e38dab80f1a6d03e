"""The progress line: live on a terminal, and now and then in a log."""

import logging
import os
import sys
import time
from collections import Counter, deque
from collections.abc import Callable

from webcrawl.crawl.seed_files import unread_seeds
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import WorkerReport
from webcrawl.report.wording import counted
from webcrawl.store.protocol import Counts, Store

logger = logging.getLogger(__name__)

_LIVE_SECONDS = 0.2
_FIRST_LOG_SECONDS = 5.0
_LOG_SECONDS = 30.0
_RATE_SECONDS = 10.0
SECONDS_PER_REPORT = 0.2  # between two readings of all, so that a large fleet pays no more for each
_ERASE_LINE = "\r\x1b[K"


def urls_by_reason(counts: Counts) -> Counter[tuple[State, Reason]]:
    """With the URLs of parked hosts counted as parked, and leased ones as queued."""
    urls: Counter[tuple[State, Reason]] = Counter()
    for (state, reason), number in counts.urls.items():
        urls[State.QUEUED if state is State.LEASED else state, reason] += number
    # The store can't tell which reasons a parked host's URLs had, so they come off the largest.
    for (state, parked_for), number in counts.held_back.items():
        urls[State.PARKED, parked_for] += number
        for key, present in urls.most_common():
            if key[0] is state:
                urls[key] -= min(present, number)
                number -= min(present, number)
    return +urls


def urls_by_state(counts: Counts) -> Counter[State]:
    states: Counter[State] = Counter()
    for (state, _), urls in urls_by_reason(counts).items():
        states[state] += urls
    return states


def urls_left(counts: Counts) -> int:
    """Those that are queued or wait for a retry, on hosts that are not parked."""
    states = urls_by_state(counts)
    return states[State.QUEUED] + states[State.WAITING]


def only_failing_are_left(counts: Counts) -> bool:
    return 0 < urls_left(counts) <= counts.failing_urls


class ProgressLine(logging.Filter):
    """Where progress is shown. As a log filter, erases the live line before each message."""

    def __init__(self, first_log_seconds: float = _LOG_SECONDS) -> None:
        super().__init__()
        self._is_live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._is_shown = False
        self._next_at = time.monotonic() + (_LIVE_SECONDS if self._is_live else first_log_seconds)
        for handler in logging.getLogger().handlers:
            handler.addFilter(self)

    def show(self, line: Callable[[], str]) -> None:
        """`line` is called only when a new one is due."""
        if (now := time.monotonic()) < self._next_at:
            return
        self._next_at = now + (_LIVE_SECONDS if self._is_live else _LOG_SECONDS)
        if self._is_live:
            columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            print(_ERASE_LINE + line()[: columns - 1], end="", file=sys.stderr, flush=True)
            self._is_shown = True
        else:
            logger.info("%s", line())

    def close(self) -> None:
        self._erase()
        for handler in logging.getLogger().handlers:
            handler.removeFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        self._erase()
        return True

    def _erase(self) -> None:
        if self._is_shown:
            sys.stderr.write(_ERASE_LINE)
            self._is_shown = False


class Progress(ProgressLine):
    """A running crawl's progress: its pages, rate, queue and errors, and what it waits for."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._samples = deque([(store.now(), store.counts().stats.get("pages", 0))])
        self._reports: list[WorkerReport] = []
        self._read_at = 0.0
        super().__init__(_FIRST_LOG_SECONDS)

    def update(self) -> None:
        """Call about once a second."""
        self.show(self._line)

    def _line(self) -> str:
        now, counts = self._store.now(), self._store.counts()
        pages, states = counts.stats.get("pages", 0), urls_by_state(counts)
        while len(self._samples) > 1 and self._samples[1][0] < now - _RATE_SECONDS:
            self._samples.popleft()
        then, pages_then = self._samples[0]
        self._samples.append((now, pages))
        parts = [
            f"{counted(pages, 'page')} ({(pages - pages_then) / max(now - then, 0.001):.1f}/s)",
            f"{urls_left(counts):,} queued",
            counted(counts.stats.get("failures", 0), "error"),
        ]
        if unread := unread_seeds(self._store.read_values(), counts.stats):
            parts.insert(2, f"{counted(unread, 'seed')} unread")
        if failing := counts.failing_hosts.total():
            parts.append(f"{counted(failing, 'host')} failing")
        return ", ".join(parts) + self._waiting_for(states)

    def _waiting_for(self, states: Counter[State]) -> str:
        if (now := time.monotonic()) - self._read_at > SECONDS_PER_REPORT * len(self._reports):
            self._reports, self._read_at = [worker.report for worker in self._store.workers()], now
        reports = self._reports
        if any(report.outage for report in reports):
            return "; waiting for our own network, which seems to be down"
        waits = sum((Counter(report.waits) for report in reports), Counter())
        if waits:
            commonest = (f"{what} ({counted(n, 'host')})" for what, n in waits.most_common(2))
            return f"; waiting for {', '.join(commonest)}"
        if states[State.QUEUED]:
            return "; waiting out a long delay or back-off"
        return "; waiting for a retry" if states[State.WAITING] else ""
