"""Choosing the next request: the host that is due, and its first URL that may be fetched."""

from collections.abc import Callable, Coroutine
from functools import partial

from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.policy.priority import SUSPECTED_TRAPS
from webcrawl.policy.traps import Standing, pattern_of
from webcrawl.policy.urls import origin_of
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.failures import Failures
from webcrawl.worker.hosts import HeldHost
from webcrawl.worker.jobs import Job
from webcrawl.worker.ledger import Ledger
from webcrawl.worker.network import Network
from webcrawl.worker.seeding import LOGIN, Seeding
from webcrawl.worker.site_rules import SiteRules
from webcrawl.worker.traffic import Traffic
from webcrawl.worker.wanted import size_limit, wants_body
from webcrawl.worker.working_set import WorkingSet

Spawn = Callable[[Coroutine[None, None, None]], object]

_ADDRESS_GRACE = 5.0  # however short its life, an answer must last until the request it is for


class Dispatcher:
    def __init__(
        self,
        crawl: Crawl,
        ledger: Ledger,
        working_set: WorkingSet,
        traffic: Traffic,
        site_rules: SiteRules,
        failures: Failures,
        seeding: Seeding,
        network: Network,
        spawn: Spawn,
    ) -> None:
        self._crawl = crawl
        self._ledger = ledger
        self._queues = working_set.queues
        self._traffic = traffic
        self._site_rules = site_rules
        self._failures = failures
        self._seeding = seeding
        self._network = network
        self._spawn = spawn

    def next_due(self, now: float) -> float:
        due = self._queues.next_due()
        return float("inf") if due is None else max(due, self._traffic.ready_at(now))

    def next_job(self, now: float) -> Job | None:
        while self._traffic.ready_at(now) <= now and (host := self._queues.pop_due(now)):
            if host.addresses_expire + _ADDRESS_GRACE <= now:
                host.resolving = True
                self._spawn(self._resolve(host))
            elif host.errands:
                self._start_errand(host, now)
            elif not self._is_cleared(host, now):
                self._queues.schedule(host)
            elif job := self._start(host, now):
                return job
        return None

    def _is_cleared(self, host: HeldHost, now: float) -> bool:
        """Whether its first URL may be fetched. If not, that URL or the host is dealt with."""
        record = host.urls[0]
        origin = origin_of(record.url)
        if self._failures.holds_back(host, origin, now) or self._lacks_login(host, origin, now):
            pass
        elif not self._site_rules.has_robots(host, origin, now):
            self._learn(host, origin, record)
        elif host.asks_too_much:
            asked = max(host.robots(known).crawl_delay or 0 for known in host.rules)
            host.park(Reason.CRAWL_DELAY, f"Crawl-delay: {asked:g}")
        elif not (robots := host.robots(origin)).allows(record.url):
            rule = robots.deciding_rule(record.url) or ""
            self._ledger.settle(host.urls.popleft(), State.REFUSED, Reason.ROBOTS, rule)
        elif not self._site_rules.has_all(host, origin, record):
            self._learn(host, origin, record)
        elif not self._is_in_trap(host, record):
            return True
        if host.parked or not host.urls:
            self._ledger.commit_soon()
        return False

    def _start(self, host: HeldHost, now: float) -> Job | None:
        record, options = host.urls[0], self._crawl.options
        budgets = host.budgets if record.kind is Kind.PAGE else ()
        if not self._traffic.try_start(host, budgets, now):
            return None
        host.urls.popleft()
        job = Job(record.url, host, record, size_limit(record, options), host.address_limit, now)
        job.budgets = budgets
        job.cookies = record.facts.get("cookies", [])
        job.request = record.facts.get("request", {})
        job.wants = partial(wants_body, record, options)
        return job

    def _start_errand(self, host: HeldHost, now: float) -> None:
        if host.errands[0].cancelled():
            host.errands.popleft()
            self._queues.schedule(host)
        elif hold := self._crawl.steering.hold_on(host.name):
            host.errands.popleft().set_exception(FetchFailed(*hold))
            self._queues.schedule(host)
        elif self._traffic.try_start(host, (), now):
            host.errands.popleft().set_result(host.address_limit)

    def _is_in_trap(self, host: HeldHost, record: UrlRecord) -> bool:
        standing = host.patterns.standing(record.url)
        if standing is Standing.SOUND or record.seed or record.kind is not Kind.PAGE:
            return False
        allowed = self._crawl.options.allow_traps
        if "listed" in record.facts or (allowed and allowed.search(record.url)):
            return False
        if standing is Standing.CUT:
            detail = f"{pattern_of(record.url)} kept giving empty or duplicate pages"
            self._ledger.settle(host.urls.popleft(), State.REFUSED, Reason.TRAP, detail)
            return True
        if record.priority == SUSPECTED_TRAPS:
            return False
        record.priority = SUSPECTED_TRAPS
        self._ledger.settle(host.urls.popleft(), State.QUEUED, record.reason)
        return True

    def _lacks_login(self, host: HeldHost, origin: str, now: float) -> bool:
        if origin in self._seeding.logins or LOGIN + origin not in self._crawl.values:
            return False
        if self._seeding.is_done:
            self._ledger.settle(host.urls.popleft(), State.PARKED, Reason.NEEDS_LOGIN)
        else:
            host.rest_until(now + 0.5)
        return True

    def _learn(self, host: HeldHost, origin: str, record: UrlRecord) -> None:
        async def learn() -> None:
            try:
                await self._site_rules.learn(host, origin, record)
            finally:
                host.learning = False
                self._traffic.reschedule(host)

        host.learning = True
        self._spawn(learn())

    async def _resolve(self, host: HeldHost) -> None:
        """Only to count connections by address. The fetcher resolves and guards by itself."""
        try:
            host.addresses, seconds = await self._network.addresses_of(host.name)
            host.addresses_expire = self._crawl.store.now() + seconds
        finally:
            host.resolving = False
            self._traffic.reschedule(host)
