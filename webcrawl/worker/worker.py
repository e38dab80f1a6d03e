"""One life of a worker: its parts, and the round that commits and refills.

A URL goes: admission, the store, working_set, dispatch, the downloader, replies, reading, keeping.
"""

import asyncio
import json
from collections.abc import Callable, Coroutine, Iterable
from functools import partial
from typing import Any, Protocol

from webcrawl.archive.locks import WriterLock, new_writer_name
from webcrawl.archive.writer import ArchiveWriter
from webcrawl.model.http import Exchange
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import PRIORITIES, UrlRecord
from webcrawl.policy.priority import ASSETS
from webcrawl.worker import second_look
from webcrawl.worker.admission import Admission
from webcrawl.worker.claims import Claims
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.dispatch import Dispatcher
from webcrawl.worker.errands import Errands
from webcrawl.worker.failures import RUN_STARTED, Failures
from webcrawl.worker.fleet import Fleet
from webcrawl.worker.hosts import PAGES
from webcrawl.worker.isolation import Isolation
from webcrawl.worker.jobs import Job
from webcrawl.worker.keeping import Keeper
from webcrawl.worker.ledger import Ledger
from webcrawl.worker.network import Network
from webcrawl.worker.reading import Reader
from webcrawl.worker.redirects import Redirects
from webcrawl.worker.rendering import Rendering
from webcrawl.worker.replies import Replies
from webcrawl.worker.seeding import Seeding
from webcrawl.worker.shares import Shares
from webcrawl.worker.site_rules import SiteRules
from webcrawl.worker.sitemaps import Sitemaps
from webcrawl.worker.traffic import Traffic, patience
from webcrawl.worker.waits import Watch
from webcrawl.worker.working_set import WorkingSet

_JUDGED_WITH = "judged_with"  # the options that the refused URLs were last judged by
_HOLDS_THAT_OPTIONS_LIFT = (Reason.SITE_BUDGET, Reason.CRAWL_DELAY, Reason.BLOCKED, Reason.PAUSED)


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
        self._tasks: set[asyncio.Task[None]] = set()
        self._second_looks = 0
        self._revision = -1
        self._watch = Watch(crawl)
        self.is_alive = True

        lock = None
        while lock is None:  # a sweep may have caught the new file before its lock
            lock = WriterLock.acquire(crawl.out, new_writer_name(crawl.store.crawl_id))
        self.lock, name = lock, lock.writer
        self.fleet = Fleet(crawl, name)
        archive = ArchiveWriter(crawl.out, name, crawl.options.user_agent_header)
        self.ledger = ledger = Ledger(crawl.store, name, archive, runtime.hurry)
        self.admission = admission = Admission(crawl, ledger)
        self.seeding = Seeding(crawl, admission, ledger)
        self.shares = Shares(crawl, name)
        self.working_set = hosts = WorkingSet(crawl, ledger, self.shares)
        self.traffic = traffic = Traffic(crawl, ledger, self.shares, hosts, runtime.wake)
        self.errands = Errands(crawl, ledger, hosts, traffic, partial(runtime.download, self))
        failures = Failures(crawl, ledger, admission, traffic)
        self.site_rules = rules = SiteRules(crawl, ledger, admission, self.errands, failures)
        self.dispatcher = Dispatcher(
            crawl, ledger, hosts, traffic, rules, failures, self.seeding, network, self.spawn
        )
        redirects = Redirects(crawl, ledger, admission)
        self.replies = Replies(crawl, ledger, failures, redirects)
        self.sitemaps = Sitemaps(ledger, admission)
        self._claims = Claims(ledger, self._call_soon)
        rendering = Rendering(crawl, network, ledger, traffic, self.errands, rules)
        self.reader = Reader(crawl, Isolation(lock), self._claims, rendering)
        self.keeper = Keeper(crawl, ledger, admission, redirects)

    def begin(self, *, is_new_run: bool) -> None:
        crawl = self.crawl
        self.fleet.join()
        if is_new_run and not self.fleet.peers:
            crawl.set_values({RUN_STARTED: repr(crawl.store.now())})
            crawl.store.unpark_hosts()
            if any(state is State.PARKED for state, _ in crawl.store.counts().urls):
                self._look_again(crawl.store.urls(states=[State.PARKED]))
        self.shares.renew([])
        self._apply_options()
        self.spawn(self.seeding.load())

    def round(self, *, refill: bool) -> None:
        store, hosts, fleet = self.crawl.store, self.working_set, self.fleet
        hosts.release(store.now(), fleet.wanted, fleet.fair_share())
        self._commit(self.crawl.options.file_size)
        if refill and not self.crawl.steering.is_paused:
            hosts.refill(store.now(), fleet.fair_share())
        fleet.beat(self._report())
        if fleet.revision != self._revision:
            self._revision = fleet.revision
            self.crawl.reload()
        if self._in_force != (self.crawl.remembered, self.crawl.steering):
            hosts.reconfigure()
            for reason in _HOLDS_THAT_OPTIONS_LIFT:  # those that still apply are soon parked again
                store.unpark_hosts(reason)
            self._apply_options()

    def ending(self) -> str | None:
        """Why the whole crawl is over, if it is. Call right after a round."""
        store = self.crawl.store
        if self._is_busy() or any(peer.report["busy"] for peer in self.fleet.peers):
            return None
        if self.crawl.steering.is_paused:
            return None
        is_spent = self.shares.left(PAGES) <= 0
        due = store.next_due([ASSETS] if is_spent else range(PRIORITIES))
        if due is not None and due <= store.now() + patience(self.crawl):
            return None
        if is_spent:
            return "max_pages"
        counts = store.counts()
        queued = sum(n for (s, _), n in counts.urls.items() if s in (State.QUEUED, State.LEASED))
        parked = sum(
            urls
            for (state, reason), urls in counts.held_back.items()
            if state is State.QUEUED and reason is not Reason.PAUSED
        )
        return "finished" if queued == parked and not self.crawl.options.stay_up else None

    def leave(self) -> None:
        """A clean end: commit the rest, free every host and seal every file."""
        self.working_set.release_all()
        self._commit(seal_at=0)

    def stop_background(self) -> None:
        for task in self._tasks:
            task.cancel()
        self.errands.abandon()

    def die(self) -> None:
        """Whatever is not committed is dropped. The lock's holder clears up."""
        self.is_alive = False
        self.stop_background()
        self._claims.abandon()
        self.ledger.close()

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.get_running_loop().create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._task_ended)
        return task

    def _task_ended(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and isinstance(error := task.exception(), Exception):
            self.runtime.trouble(self, error)

    def _call_soon(self, work: Callable[[], None]) -> None:
        def call() -> None:
            try:
                if self.is_alive:
                    work()
            except Exception as error:
                self.runtime.trouble(self, error)

        asyncio.get_running_loop().call_soon(call)

    def _commit(self, seal_at: int) -> None:
        self.admission.before_commit(has_peers=bool(self.fleet.peers))
        batch = self.ledger.commit(seal_at)
        self.shares.allowances.spend(batch.spent)
        self._watch.count(batch.tallies)
        self.admission.after_commit()
        if not seal_at:
            return
        self._claims.after_commit()
        if sites := self.admission.widened_sites:
            self.admission.widened_sites = set()
            if refused := second_look.refused_for(self.crawl, second_look.LIFTED_BY_A_SEED, sites):
                self._look_again(refused)

    def _apply_options(self) -> None:
        crawl = self.crawl
        self._in_force = crawl.remembered, crawl.steering
        self.network.configure(crawl.options)
        now = second_look.rules_in_force(crawl)
        lifted = second_look.lifted_reasons(json.loads(crawl.values.get(_JUDGED_WITH, "{}")), now)
        if lifted:
            self._look_again(
                second_look.refused_for(crawl, lifted), {_JUDGED_WITH: json.dumps(now)}
            )

    def _look_again(self, records: Iterable[UrlRecord], then: dict[str, str] | None = None) -> None:
        async def look() -> None:
            for revisions in second_look.requeue(self.crawl, records):
                self.ledger.batch.revisions += revisions
                self.ledger.commit_now()
                await self.ledger.next_commit()
            if then:
                self.crawl.set_values(then)
            self._second_looks -= 1
            self.ledger.commit_soon()

        self._second_looks += 1
        self.spawn(look())

    def _is_busy(self) -> bool:
        return bool(self.working_set.hosts or self._second_looks or not self.seeding.is_done)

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
