"""Keeps a worker running: times its rounds, replaces it when it is fenced, and stops it."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from webcrawl.crawl.crawl import Crawl
from webcrawl.crawl.ending import Ending, note_ending
from webcrawl.crawl.membership import clear_up_after
from webcrawl.crawl.network import Network
from webcrawl.crawl.transaction import Abandoned, Transaction
from webcrawl.extract.pool import ExtractorPool
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model import CrawlError
from webcrawl.model.hooks import Hook
from webcrawl.model.http import Exchange
from webcrawl.store.protocol import Fenced, StoreUnavailable
from webcrawl.worker.worker import Worker

logger = logging.getLogger(__name__)

_ROUND_SECONDS = 1.0
# A worker that has just begun, or run out of work, will soon get some or see the crawl end.
_EAGER_ROUND_SECONDS, _EAGER_SECONDS = 0.2, 4.0
_WORK_PER_ROUND = 9  # a busy worker spends at most a tenth of its time on early rounds
_LEAST_GAP = 0.002
_STOP_GRACE = 2.0  # for requests in flight
# A round waits for `may_commit` that long and, as the loop may be busy, that many turns.
_COMMIT_WAIT_SECONDS, _COMMIT_WAIT_TURNS = 0.5, 40


class Runner:
    """After a fence or an outage of the store, recovery is that of a crash: a new worker begins.

    `download` fetches past the scheduler, `wake` makes the engine ask the scheduler again, and
    `on_stop` closes the engine.
    """

    def __init__(
        self,
        crawl: Crawl,
        download: Callable[[CrawlRequest], Awaitable[Exchange]],
        wake: Callable[[], None],
        on_stop: Callable[[str], None],
    ) -> None:
        self.crawl = crawl
        self.network = Network(crawl.options)
        self.pool = ExtractorPool(1)
        self.download, self.wake = download, wake
        self.worker: Worker | None = None
        self.stop_reason: str | None = None
        self.expects_seeds = False  # a feed has more, or has not been read yet
        self.spider_has_more: Callable[[], bool] = lambda: False  # requests that are in no store
        self.before_commit: list[Callable[[Transaction], None]] = []  # each adds to the batch
        self.after_lost_batch: list[Callable[[], None]] = []  # each goes back to the last commit
        self.may_commit: Callable[[], bool] = lambda: True  # if not, a round waits a little
        self.no_round_waits = asyncio.Event()
        self.no_round_waits.set()
        self.is_drained = False  # as of the last round
        self.after_leaving: Callable[[], Awaitable[None]] | None = None
        self.failure: str | None = None
        self.started = time.monotonic()
        self.has_crashed = False  # this run has, and was restarted
        self._on_stop = on_stop
        self._loop = asyncio.get_event_loop()
        self._dead: Worker | None = None  # not yet cleared up after
        self._has_begun = False
        self._last_round = self._round_cost = 0.0
        self._had_work_at = self.started
        self._timer: asyncio.Handle | None = None
        self._timer_at = 0.0
        self._waits_since, self._turns_waited = 0.0, 0  # for `may_commit`
        self._wake_timer: asyncio.TimerHandle | None = None

    def start(self) -> None:
        self._round()

    def worker_of(self, request: CrawlRequest) -> Worker | None:
        """None if the worker that started the request has died. Its URL is then fetched again."""
        return self.worker if self.worker and self.worker.name == request.worker else None

    def fetching_worker(self) -> Worker | None:
        """The worker, if it may start requests now."""
        worker, crawl = self.worker, self.crawl
        if worker is None or self.stop_reason or crawl.steering.is_paused:
            return None
        return worker if crawl.now() <= worker.membership.may_fetch_until else None

    def start_prerequisites(self) -> None:
        """Even after a stop, since Scrapy then lets callbacks and pipelines finish."""
        worker, now = self.worker, self.crawl.now()
        is_finishing = self.stop_reason and self.crawl.is_addon
        if worker and (self.fetching_worker() or is_finishing):
            try:
                worker.frontier.start_prerequisites(now)
            except Exception as error:
                worker.fail(error)

    def wake_in(self, seconds: float) -> None:
        if self._wake_timer:
            self._wake_timer.cancel()
        if seconds < 2 * _ROUND_SECONDS:  # else a round wakes the engine first
            self._wake_timer = self._loop.call_later(max(seconds, 0.001), self.wake)

    def hurry(self, at_once: bool) -> None:
        """Bring the next round forward."""
        if at_once:
            self._set_timer(0.0)
            return
        is_idle = self.worker is not None and not self.worker.frontier.politeness.open_requests
        gap = max(_LEAST_GAP, self._round_cost * (1 if is_idle else _WORK_PER_ROUND))
        self._set_timer(self._last_round + min(gap, self._interval()))

    def fail(self, worker: Worker | None, error: Exception) -> None:
        """The worker drops its batch, as in a crash. If the store is to blame, another begins."""
        if worker is not self.worker or isinstance(error, Abandoned):
            return
        if worker:
            self.worker, self._dead = None, worker
            worker.die()
            self.network.fetcher.abort_all()
        if isinstance(error, Fenced):
            logger.warning("This worker was silent past its lease; it starts afresh.")
        elif isinstance(error, StoreUnavailable):
            if worker:
                logger.warning("Waiting for the store: %s", error)
        else:
            if not isinstance(error, CrawlError):
                logger.error("Unexpected error", exc_info=error)
            what = str(error) if isinstance(error, CrawlError) else repr(error)
            self.failure = self.failure or what
            self.stop("error")

    def stop(self, reason: str) -> None:
        """Start no more requests, and give those in flight a moment."""
        if self.stop_reason is None:
            self.stop_reason = reason
            if not self.crawl.is_addon:  # an item must not go out without its pipeline's downloads
                self._loop.call_later(_STOP_GRACE, self._abort)
            self._on_stop(reason)

    async def close(self) -> None:
        """After the last request has been closed."""
        for timer in (self._timer, self._wake_timer):
            if timer:
                timer.cancel()
        self.stop_reason = self.stop_reason or "shutdown"
        self._timer_at = float("-inf")  # no more rounds
        if worker := self.worker:
            worker.stop_background()
        await self.network.close()
        self.pool.close()
        busiest = self.worker.stats.busiest() if self.worker else []
        try:
            if worker := self.worker:
                worker.leave()
                self.worker, self._dead = None, worker
                worker.die()
            self._clear_up()
        except Exception as error:
            if not self.failure:
                self.fail(self.worker, error)
            if isinstance(error, StoreUnavailable):
                self.failure = self.failure or str(error)
                return
        finally:
            if self.after_leaving:
                await self.after_leaving()
        reason = "error" if self.failure else self.stop_reason
        with suppress(CrawlError, StoreUnavailable):  # the disk may be full
            note_ending(
                self.crawl.store, Ending(self.crawl.now(), reason, self.failure or "", busiest)
            )

    def _abort(self) -> None:
        self.network.stop_rendering()
        self.network.fetcher.abort_all()
        if self.worker:
            self.worker.stop_background()

    def _interval(self) -> float:
        is_eager = 0 < self._last_round - self._had_work_at < _EAGER_SECONDS
        is_eager = is_eager and self.worker is not None and self.worker.membership.peers.busy > 0
        seconds = _EAGER_ROUND_SECONDS if is_eager else _ROUND_SECONDS
        return min(seconds, self.crawl.options.lease / 4)

    def _set_timer(self, moment: float) -> None:
        if self._timer_at == float("-inf") or (self._timer and self._timer_at <= moment):
            return
        if self._timer:
            self._timer.cancel()
        self._timer_at = moment
        self._timer = self._loop.call_later(max(0.0, moment - time.monotonic()), self._round)

    def _may_wait(self) -> bool:
        self._waits_since = self._waits_since if self._turns_waited else time.monotonic()
        self._turns_waited += 1
        is_early = time.monotonic() - self._waits_since < _COMMIT_WAIT_SECONDS
        return is_early or self._turns_waited < _COMMIT_WAIT_TURNS

    def _round(self) -> None:
        self._timer = None
        if not self.may_commit() and self._may_wait():
            self.no_round_waits.clear()
            self._set_timer(time.monotonic() + _LEAST_GAP)
            return
        self._turns_waited = 0
        self.no_round_waits.set()
        Hook.ROUND.reach()
        started = self._last_round = time.monotonic()
        try:
            if self.worker:
                self._work(self.worker)
            elif not self.stop_reason:
                self._begin()
        except Exception as error:
            self.fail(self.worker, error)
        self._last_round = time.monotonic()
        self._round_cost = self._last_round - started
        if self.worker and not all(h.short_of for h in self.worker.frontier.leases.hosts.values()):
            self._had_work_at = self._last_round
        max_time = self.crawl.options.max_time
        if max_time and self._last_round - self.started >= max_time:
            self.stop("max_time")
        self._set_timer(self._last_round + self._interval())
        if max_time and not self.stop_reason:
            self._set_timer(self.started + max_time)
        self.wake()

    def _begin(self) -> None:
        self._clear_up()
        self.crawl.reload()
        for roll_back in self.after_lost_batch if self._has_begun else ():
            roll_back()
        self.worker = Worker(self)
        self.worker.begin(is_new_run=not self._has_begun)
        self._has_begun = True

    def _work(self, worker: Worker) -> None:
        worker.round(refill=not self.stop_reason)
        ending = None if self.stop_reason else worker.ending()
        self.is_drained = ending == "finished"
        if ending and not (self.is_drained and (self.expects_seeds or self.spider_has_more())):
            self.stop(ending)

    def _clear_up(self) -> None:
        if dead := self._dead:
            self._dead = None  # should this fail, the lock is free for any sweep
            clear_up_after(self.crawl, dead.lock)
