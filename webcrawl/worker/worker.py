"""A worker builds the parts of a crawl, and drives them in rounds: commit, refill, heartbeat."""

import logging
from collections.abc import Iterator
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


class Worker:
    """A worker lives under one name in the store, until it leaves, is fenced or loses the store."""

    def __init__(self, runner: "Runner") -> None:
        self.crawl, self.network = crawl, network = runner.crawl, runner.network
        self.fail = partial(runner.fail, self)
        self._before_commit = runner.before_commit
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
        with self.stats.counting_waits():
            self._round(refill=refill)

    def _round(self, *, refill: bool) -> None:
        crawl, frontier, membership = self.crawl, self.frontier, self.membership
        frontier.leases.release(crawl.now(), membership.wanted, membership.fair_share())
        batch = self._commit(crawl.options.file_size)
        frontier.after_commit(batch)
        self.processor.content_seen.after_commit()
        self.stats.count(batch.stats)
        if refill and not crawl.steering.is_paused:
            frontier.refill(membership.fair_share())
        elif refill or crawl.is_addon:  # seed files are read in a pause, and media after a stop
            frontier.leases.renew_quotas()
        membership.beat(self.stats.report(is_busy=self._is_busy()))
        if membership.revision != self._revision:
            self._revision = membership.revision
            crawl.reload()
        if self._in_force != (crawl.remembered, crawl.steering):
            frontier.leases.reconfigure()
            frontier.requeuer.lift_holds()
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
        self._tasks.cancel()
        self.frontier.prerequisites.abandon()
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
