"""A worker builds the parts of a crawl, and drives them in rounds: commit, refill, heartbeat."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from webcrawl.archive.locks import WriterLock
from webcrawl.crawl.crawl import RUN_STARTED
from webcrawl.crawl.ending import last_ending
from webcrawl.crawl.membership import Membership
from webcrawl.crawl.tasks import BackgroundTasks
from webcrawl.crawl.transaction import Abandoned, Transaction
from webcrawl.extract.pool import Unreadable
from webcrawl.frontier.frontier import Frontier
from webcrawl.frontier.outcomes import Outcome
from webcrawl.frontier.request import CrawlRequest
from webcrawl.frontier.revisits import end_pass
from webcrawl.model import CrawlError
from webcrawl.model.reasons import Reason, State
from webcrawl.policy.addresses import AddressGuard
from webcrawl.policy.politeness import patience
from webcrawl.processing.extraction import Extraction
from webcrawl.processing.processor import Processor
from webcrawl.store.protocol import Batch, Fenced, StoreUnavailable
from webcrawl.worker.stats import WorkerStats

if TYPE_CHECKING:
    from webcrawl.worker.runner import Runner

logger = logging.getLogger(__name__)

_Step = Callable[[], None]
_DISTANT_SECONDS = 0.08  # that the last round waited for the store
_BETWEEN_STEPS = 0.03


class Worker:
    """A worker lives under one name in the store, until it leaves, is fenced or loses the store."""

    def __init__(self, runner: "Runner") -> None:
        self.crawl, self.network = crawl, network = runner.crawl, runner.network
        self.fail = partial(runner.fail, self)
        self._before_commit, self._wake = runner.before_commit, runner.wake
        self._next_step: asyncio.Handle | None = None  # of a round that is under way
        self.lock = WriterLock.for_new_writer(crawl.out, crawl.store.crawl_id)
        self.name = self.lock.writer
        self.is_alive = True
        self._revision = -1  # of the shared values, as last read
        self._tasks = tasks = BackgroundTasks(self.fail)
        self._extraction = Extraction(runner.pool, self.lock, runner.has_crashed)

        self.membership = Membership(crawl, self.name)
        self.transaction = transaction = Transaction(crawl, self.name, runner.hurry)
        self.frontier = Frontier(transaction, tasks, network, runner.wake, runner.download)
        self.processor = Processor(transaction, tasks, network, self.frontier, self._extraction)
        self.stats = WorkerStats(crawl, self.frontier)

    def begin(self, *, is_new_run: bool) -> None:
        earlier = (name for w in self.crawl.store.workers() for name in w.report.busiest)
        self.stats.inherit([*last_ending(self.crawl.values).busiest, *earlier])
        self.membership.join()
        if is_new_run and not self.membership.peers.number:
            self.crawl.set_values({RUN_STARTED: repr(self.crawl.now())})
        self.frontier.leases.quotas.renew([])
        self._apply_options()
        self.frontier.load_seeds()

    def round(self, *, refill: bool) -> None:
        """With a distant store, replies are read between the steps, so this returns after one.

        A request in flight keeps its host leased, so the crawl can't end in the middle of a round.
        """
        is_distant = self.stats.begin_round() > _DISTANT_SECONDS
        was_overtaken = self._drop_later_steps()  # then this round is whole, for its heartbeat
        self._take_step(self._release_and_commit)
        later: list[_Step] = [partial(self._refill, refill), self._beat]
        if is_distant and refill and self.frontier.politeness.in_flight and not was_overtaken:
            self._take_later(later)
        else:
            for step in later:
                self._take_step(step)

    def _take_step(self, step: _Step) -> None:
        with self.stats.counting_waits():
            step()

    def _take_later(self, steps: list[_Step]) -> None:
        def take_first() -> None:
            self._next_step = None
            self._take_step(steps[0])
            self._wake()
            self._take_later(steps[1:])

        if steps:
            self._next_step = self._tasks.call_later(_BETWEEN_STEPS, take_first)

    def _drop_later_steps(self) -> bool:
        timer, self._next_step = self._next_step, None
        if timer:
            timer.cancel()
        return timer is not None

    def _release_and_commit(self) -> None:
        crawl, frontier, membership = self.crawl, self.frontier, self.membership
        frontier.leases.release(crawl.now(), membership.wanted, membership.fair_share())
        batch = self._commit(crawl.options.file_size)
        frontier.after_commit(batch)
        self.processor.content_seen.after_commit()
        self.stats.count(batch.stats)

    def _refill(self, wants_urls: bool) -> None:
        if wants_urls and not self.crawl.steering.is_paused:
            self.frontier.refill(self.membership.fair_share())
        elif wants_urls or self.crawl.is_addon:  # for seed files in a pause, and media after a stop
            self.frontier.leases.renew_quotas()

    def _beat(self) -> None:
        crawl, membership = self.crawl, self.membership
        membership.beat(self.stats.report(is_busy=self._is_busy()))
        if membership.revision != self._revision:
            self._revision = membership.revision
            crawl.reload()
        if self._in_force != (crawl.remembered, crawl.steering):
            self.frontier.leases.reconfigure()
            self.frontier.requeuer.lift_holds()
            self._apply_options()

    def ending(self) -> str | None:
        """Why the whole crawl is over, if it is. Call right after a round."""
        crawl, leases = self.crawl, self.frontier.leases
        if self._is_busy() or self.membership.peers.busy:
            return None
        if crawl.steering.is_paused or crawl.options.recrawl == "continuous":
            return None
        due = leases.next_free_host_at()
        if due is not None and due <= crawl.now() + patience(crawl.options):
            return None
        if not leases.wants_pages:
            return "max_pages"
        queued, parked = leases.count_queued()
        if queued > parked:
            return None
        end_pass(crawl)
        return None if crawl.options.stay_up else "finished"

    @contextmanager
    def guard(self, request: CrawlRequest) -> Iterator[None]:
        """An error of the store or the disk ends the worker. Any other costs only this page."""
        try:
            yield
        except Abandoned:
            request.has_outcome = True
        except (CrawlError, Fenced, StoreUnavailable) as error:
            self.fail(error)
        except Exception as error:
            if not isinstance(error, Unreadable):
                logger.exception("Unexpected error with %s", request.url)
            request.has_outcome = True
            if request.record and request.record.state is State.LEASED:
                outcome = Outcome(State.DEAD, Reason.UNREADABLE, str(error))
                self.frontier.record_outcome(request, outcome)

    def close_request(self, request: CrawlRequest, *, is_for_archive: bool = False) -> None:
        """Scrapy is done with the request, however that came about."""
        if request.record and not request.has_outcome:
            with self.guard(request):
                self.processor.writer.write_handled(request, is_for_archive=is_for_archive)
        self.processor.content_seen.release(request)
        self.frontier.close(request)

    def stop_background(self) -> None:
        self._drop_later_steps()
        self._tasks.cancel()
        self.frontier.prerequisites.abandon()

    def leave(self) -> None:
        """A clean end: commit the rest, release every host and seal every file."""
        self.frontier.leases.release_all()
        self._commit(seal_at=0)

    def die(self) -> None:
        """Drop whatever is not committed. Whoever next holds the lock clears up."""
        self.is_alive = False
        self._extraction.lock = None
        self.stop_background()
        self.processor.content_seen.abandon()
        self.transaction.close()

    def _commit(self, seal_at: int) -> Batch:
        self.frontier.url_filter.before_commit(has_peers=self.membership.peers.number > 0)
        self.frontier.leases.put_back_late_urls()
        for add_to_batch in self._before_commit:
            add_to_batch(self.transaction)
        return self.transaction.commit(seal_at)

    def _apply_options(self) -> None:
        self._in_force = self.crawl.remembered, self.crawl.steering
        self.network.fetcher.guard = AddressGuard(self.crawl.options.allow_networks)
        self.frontier.requeuer.start_scans()

    def _is_busy(self) -> bool:
        return bool(self.frontier.back_queues.table or self._tasks)
