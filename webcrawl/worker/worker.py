"""One life of a worker: its parts, and the round that commits and refills.

A URL goes: admission, the store, working_set, screening, dispatch, the downloader, replies,
reading, keeping.
"""

from functools import partial
from typing import Any, Protocol

from webcrawl.archive.locks import WriterLock, new_writer_name
from webcrawl.archive.writer import ArchiveWriter
from webcrawl.model.http import Exchange
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import PRIORITIES, UrlId
from webcrawl.policy.priority import ASSETS
from webcrawl.worker.chores import Chores, Work
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.fleet import Fleet
from webcrawl.worker.heartbeat import Watch
from webcrawl.worker.history import passes
from webcrawl.worker.history.checks import Checks
from webcrawl.worker.history.claims import Claims
from webcrawl.worker.history.originals import Originals
from webcrawl.worker.history.visits import Visits
from webcrawl.worker.hosts import PAGES, HeldHost
from webcrawl.worker.inbound.isolation import Isolation
from webcrawl.worker.inbound.keeping import Keeper
from webcrawl.worker.inbound.reading import Reader
from webcrawl.worker.inbound.rendering import Rendering
from webcrawl.worker.inbound.replies import Replies
from webcrawl.worker.intake.admission import Admission
from webcrawl.worker.intake.following import Follower
from webcrawl.worker.intake.prioritising import Prioritiser
from webcrawl.worker.intake.redirects import Redirects
from webcrawl.worker.intake.seeding import Seeding
from webcrawl.worker.intake.sitemaps import Sitemaps
from webcrawl.worker.jobs import Job
from webcrawl.worker.ledger import Ledger
from webcrawl.worker.network import Network
from webcrawl.worker.outbound.dispatch import Dispatcher
from webcrawl.worker.outbound.errands import Errands
from webcrawl.worker.outbound.failures import Failures
from webcrawl.worker.outbound.screening import Screen
from webcrawl.worker.outbound.shares import Shares
from webcrawl.worker.outbound.site_rules import SiteRules
from webcrawl.worker.outbound.traffic import Traffic, patience
from webcrawl.worker.outbound.working_set import WorkingSet
from webcrawl.worker.upkeep import Upkeep


class Runtime(Protocol):
    """What a worker needs from whoever runs it."""

    def hurry(self, at_once: bool) -> None: ...
    def wake(self) -> None: ...
    def trouble(self, worker: "Worker", error: Exception) -> None: ...
    async def download(self, worker: "Worker", job: Job) -> Exchange: ...


class Worker:
    def __init__(self, crawl: Crawl, network: Network, runtime: Runtime) -> None:
        self.crawl = crawl
        self.network = network
        self.runtime = runtime
        self.is_alive = True
        self.chores = Chores(partial(runtime.trouble, self))
        self._revision = -1
        self._watch = Watch(crawl)

        lock = None
        while lock is None:  # a sweep may have caught the new file before its lock
            lock = WriterLock.acquire(crawl.out, new_writer_name(crawl.store.crawl_id))
        self.lock, name = lock, lock.writer
        self.fleet = Fleet(crawl, name)
        archive = ArchiveWriter(crawl.out, name, crawl.options.user_agent_header)
        self.ledger = ledger = Ledger(crawl.store, name, archive, runtime.hurry)
        self.shares = shares = Shares(crawl, name)
        self.working_set = held = WorkingSet(crawl, ledger, shares)

        # The way in.
        prioritiser = Prioritiser(crawl, held.hosts)
        self.admission = admission = Admission(crawl, ledger, prioritiser)
        self.seeding = Seeding(crawl, admission, ledger)
        self._upkeep = Upkeep(crawl, ledger, self.chores, prioritiser)

        # What a page's past means for it.
        self._claims = Claims(ledger, self.chores.call_soon)
        self._originals = originals = Originals(ledger, self._claims)
        visits = Visits(crawl, held.hosts, self._call_heirs)
        ledger.on_settle = visits.settled
        checks = Checks(crawl, ledger, visits, originals)

        # The way out.
        self.traffic = traffic = Traffic(crawl, ledger, shares, held, runtime.wake)
        self.errands = Errands(crawl, ledger, held, traffic, partial(runtime.download, self))
        self.failures = failures = Failures(crawl, ledger, admission, traffic)
        self.site_rules = rules = SiteRules(crawl, ledger, admission, self.errands, failures)
        screen = Screen(
            crawl, ledger, shares, rules, failures, self.seeding, prioritiser, self._for_host
        )
        self.dispatcher = Dispatcher(
            crawl, held, traffic, screen, prioritiser, checks, network, self._for_host
        )

        # The way back.
        redirects = Redirects(crawl, ledger, admission)
        self.replies = Replies(crawl, ledger, failures, redirects, checks)
        self.sitemaps = Sitemaps(ledger, admission)
        rendering = Rendering(crawl, network, ledger, traffic, self.errands, rules)
        self._isolation = Isolation(lock)
        self.reader = Reader(crawl, self._isolation, originals, rendering)
        follower = Follower(ledger, admission, redirects)
        self.keeper = Keeper(crawl, ledger, follower, originals, visits, checks)

    def begin(self, *, is_new_run: bool) -> None:
        self.fleet.join()
        if is_new_run and not self.fleet.peers:
            self._upkeep.new_run()
        self.shares.renew([])
        self._apply_options()
        self.chores.start(self.seeding.load(), then=self.ledger.commit_soon)

    def round(self, *, refill: bool) -> None:
        crawl, held, fleet = self.crawl, self.working_set, self.fleet
        held.release(crawl.store.now(), fleet.wanted, fleet.fair_share())
        self._commit(crawl.options.file_size)
        self._claims.after_commit()
        if sites := self.admission.widened_sites:
            self.admission.widened_sites = set()
            self._upkeep.sites_came_into_scope(sites)
        if refill and not crawl.steering.is_paused:
            held.refill(crawl.store.now(), fleet.fair_share())
            self.dispatcher.after_round(self.shares.left(PAGES))
        fleet.beat(self._report())
        if fleet.revision != self._revision:
            self._revision = fleet.revision
            crawl.reload()
        if self._in_force != (crawl.remembered, crawl.steering):
            held.reconfigure()
            self._upkeep.lift_holds()
            self._apply_options()

    def ending(self) -> str | None:
        """Why the whole crawl is over, if it is. Call right after a round."""
        crawl, wants_pages = self.crawl, self.working_set.wants_pages
        if self._is_busy() or any(peer.report["busy"] for peer in self.fleet.peers):
            return None
        if crawl.steering.is_paused or crawl.options.recrawl == "continuous":
            return None
        due = crawl.store.next_due(range(PRIORITIES) if wants_pages else [ASSETS])
        if due is not None and due <= crawl.store.now() + patience(crawl):
            return None
        if not wants_pages:
            return "max_pages"
        counts = crawl.store.counts()
        queued = sum(n for (s, _), n in counts.urls.items() if s in (State.QUEUED, State.LEASED))
        parked = sum(
            urls
            for (state, reason), urls in counts.held_back.items()
            if state is State.QUEUED and reason is not Reason.PAUSED
        )
        if queued > parked:
            return None
        passes.end_pass(crawl)
        return None if crawl.options.stay_up else "finished"

    def leave(self) -> None:
        """A clean end: commit the rest, free every host and seal every file."""
        self.working_set.release_all()
        self._commit(seal_at=0)

    def stop_background(self) -> None:
        self.chores.cancel()
        self.errands.abandon()

    def die(self) -> None:
        """Whatever is not committed is dropped. The lock's holder clears up."""
        self.is_alive = False
        self.chores.close()
        self.errands.abandon()
        self._claims.abandon()
        self._isolation.abandon()
        self.ledger.close()

    def _for_host(self, host: HeldHost, work: Work) -> None:
        self.chores.start(work, then=partial(self.traffic.reschedule, host))

    def _call_heirs(self, gone: UrlId) -> None:
        self.chores.start(self._originals.call_heirs(gone), then=self.ledger.commit_soon)

    def _commit(self, seal_at: int) -> None:
        self.admission.before_commit(has_peers=bool(self.fleet.peers))
        batch = self.ledger.commit(seal_at)
        self.shares.allowances.spend(batch.spent)
        self._watch.count(batch.stats)
        self.admission.after_commit()

    def _apply_options(self) -> None:
        self._in_force = self.crawl.remembered, self.crawl.steering
        self.network.configure(self.crawl.options)
        self._upkeep.apply_options()

    def _is_busy(self) -> bool:
        return bool(self.working_set.hosts or self.chores)

    def _report(self) -> dict[str, Any]:
        now = self.crawl.store.now()
        return {
            "busy": self._is_busy(),
            "hosts": len(self.working_set.hosts),
            "full": self.working_set.is_full,
            "in_flight": self.traffic.in_flight,
            "outage": self.traffic.outage.is_on(now),
            **self._watch.report(self.working_set.hosts, self.traffic, now),
        }
