"""`webcrawl crawl` with no `--workers`: one process, which adds workers while it is short of CPU.

Unlike the supervisor, that process crawls too, so it can do without any worker that it adds.
"""

import asyncio
import logging
import selectors
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from math import inf
from statistics import fmean
from subprocess import TimeoutExpired

from scrapy import signals
from scrapy.crawler import Crawler

from webcrawl.cli import machine
from webcrawl.cli.child import STOP_SECONDS, Child, print_messages_once
from webcrawl.components.lifecycle import Lifecycle
from webcrawl.crawl.membership import clear_up
from webcrawl.model import CrawlError
from webcrawl.policy.scope import PAGES
from webcrawl.report.progress import SECONDS_PER_REPORT, urls_left
from webcrawl.report.wording import counted
from webcrawl.store.protocol import StoreUnavailable
from webcrawl.worker.worker import Worker

logger = logging.getLogger(__name__)

_TICK_SECONDS = 0.25
_CLOSING_TICK_SECONDS = 0.02
_LAST_CHANCE_SECONDS = 6.0  # a stopped worker gives its uploads five
_SHORT_OF_CPU = 0.8  # of the workers' time
_WORTH_SECONDS = 8.0  # of work left; a worker takes two to start
_SETTLE_SECONDS = 5.0  # before a new worker's load says anything


class Autoscaler:
    """Adds workers, prints their messages, and stops them when this process stops."""

    def __init__(self, crawler: Crawler, options: Mapping[str, str]) -> None:
        self._crawler, self._options = crawler, options
        self._most = machine.most_workers()
        self._children: list[Child] = []
        self._selector = selectors.DefaultSelector()
        self._has_added = False
        self._losses = 0
        self._look_at = 0.0
        self._is_measuring = False  # the machine's load
        self._kill_at = inf
        crawler.signals.connect(self._begin, signals.engine_started)

    def close(self) -> None:
        """Children are left only if a signal cut the wait for them short."""
        for child in self._children:
            child.stop("shutdown")
        with suppress(TimeoutExpired, KeyboardInterrupt):
            for child in self._children:
                child.process.wait(_LAST_CHANCE_SECONDS)
        for child in self._children:
            child.close()

    def _begin(self) -> None:
        self._runner = Lifecycle.of(self._crawler).runner
        if self._most > 1:
            self._watching = asyncio.ensure_future(self._watch())
            self._runner.after_leaving = self._wait_for_children

    async def _watch(self) -> None:
        while not self._runner.stop_reason:
            self._listen()
            if time.monotonic() >= self._look_at and (worker := self._runner.worker):
                with suppress(CrawlError, StoreUnavailable):  # the runner deals with those
                    self._scale(worker)
            await asyncio.sleep(_TICK_SECONDS)
        self._stop_children()

    async def _wait_for_children(self) -> None:
        """This process ends last, so the summary counts their pages and its ending stands."""
        self._watching.cancel()
        self._stop_children()
        while self._children:
            await asyncio.sleep(_CLOSING_TICK_SECONDS)
            self._listen()
            if time.monotonic() >= self._kill_at:
                for child in self._children:
                    child.process.kill()
        if self._has_added:
            with suppress(CrawlError, StoreUnavailable):
                clear_up(self._runner.crawl)

    def _scale(self, worker: Worker) -> None:
        workers = len(self._children) + 1
        is_short = workers < self._most and worker.stats.cpu >= _SHORT_OF_CPU
        was_measuring, self._is_measuring = self._is_measuring, is_short
        if not is_short:
            return
        room = machine.room_for_workers()
        if not (was_measuring and room):
            return
        rest = _TICK_SECONDS * 2 + SECONDS_PER_REPORT * worker.membership.peers.number
        self._is_measuring, self._look_at = False, time.monotonic() + rest
        # At most twice as many at a step, since the store or the hosts may set the next limit.
        if (more := min(room, workers, self._most - workers, self._workers_of_use(worker))) > 0:
            logger.info("Short of CPU: starting %s.", counted(more, "more worker"))
            self._start(more)
            worker.membership.expect_peers(more)
            self._runner.hurry(at_once=True)

    def _workers_of_use(self, worker: Worker) -> int:
        """How many more would find a host, if ours are all busy and will be for a while."""
        store, machine_name = worker.crawl.store, socket.gethostname()
        ours = {(machine_name, child.process.pid) for child in self._children}
        reports = [each.report for each in store.workers()]
        added = [report for report in reports if (report.machine, report.pid) in ours]
        if len(added) < len(ours) or (added and fmean(r.cpu for r in added) < _SHORT_OF_CPU):
            return 0
        rate = sum(report.rates.get("requests", 0) for report in reports)
        left = urls_left(store.counts())
        if worker.crawl.options.recrawl == "off":
            left = min(left, worker.frontier.leases.quotas.left(PAGES))
        if not rate or left < _WORTH_SECONDS * rate:
            return 0
        return sum(report.hosts - 1 for report in reports)

    def _start(self, number: int) -> None:
        print_messages_once()
        self._has_added = True
        self._look_at = time.monotonic() + _SETTLE_SECONDS
        for _ in range(number):
            try:
                child = Child()
            except OSError as error:
                self._lose(f"cannot start a worker: {error.strerror}")
                return
            child.tell(options=self._options)
            self._children.append(child)
            self._selector.register(child, selectors.EVENT_READ)

    def _listen(self) -> None:
        ready = {key.fileobj for key, _ in self._selector.select(0)}
        for child in [child for child in self._children if child in ready]:
            for level, text in child.read():
                if child.begun_at:  # this process has given the notices of a start
                    logger.log(level, "%s", text)
                elif level >= logging.ERROR:
                    child.failure = text
            if child.process.returncode is not None:
                self._bury(child)

    def _bury(self, child: Child) -> None:
        self._selector.unregister(child)
        self._children.remove(child)
        child.close()
        if child.failure and child.begun_at:
            self._runner.fail(self._runner.worker, CrawlError(child.failure))
        elif child.ending in (None, "error") and not self._runner.stop_reason:
            self._lose(child.failure or f"process {child.process.pid} {child.describe_end()}")

    def _lose(self, why: str) -> None:
        logger.warning("Going on with one worker fewer, and no loss: %s.", why)
        self._losses += 1
        self._look_at = time.monotonic() + _SETTLE_SECONDS * 2 ** min(self._losses - 1, 10)

    def _stop_children(self) -> None:
        reason = self._runner.stop_reason or "shutdown"
        if reason == "error":
            reason = "shutdown"
        for child in self._children:
            child.stop(reason)
        if reason == "shutdown" or not self._runner.crawl.options.upload:  # uploads may take long
            self._kill_at = min(self._kill_at, time.monotonic() + STOP_SECONDS)
