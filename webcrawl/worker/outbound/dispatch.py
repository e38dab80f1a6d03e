"""Choosing the next request: the host that is due, and its first URL that may be fetched."""

from functools import partial

from webcrawl.model.http import FetchFailed
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.history.checks import Checks
from webcrawl.worker.hosts import HeldHost
from webcrawl.worker.intake.prioritising import Prioritiser
from webcrawl.worker.jobs import Job
from webcrawl.worker.network import Network
from webcrawl.worker.outbound.screening import Background, Screen, is_new_page
from webcrawl.worker.outbound.traffic import Traffic
from webcrawl.worker.outbound.wanted import size_limit, wants_body
from webcrawl.worker.outbound.working_set import WorkingSet

_ADDRESS_GRACE = 5.0  # however short its life, an answer must last until the request it is for


class Dispatcher:
    def __init__(
        self,
        crawl: Crawl,
        working_set: WorkingSet,
        traffic: Traffic,
        screen: Screen,
        prioritiser: Prioritiser,
        checks: Checks,
        network: Network,
        background: Background,
    ) -> None:
        self._crawl = crawl
        self._queues = working_set.queues
        self._traffic = traffic
        self._screen = screen
        self._prioritiser = prioritiser
        self._checks = checks
        self._network = network
        self._background = background
        self._rationed: dict[HeldHost, None] = {}

    def next_due(self, now: float) -> float:
        due = self._queues.next_due()
        return float("inf") if due is None else max(due, self._traffic.ready_at(now))

    def next_job(self, now: float) -> Job | None:
        while self._traffic.ready_at(now) <= now and (host := self._queues.pop_due(now)):
            if host.addresses_expire + _ADDRESS_GRACE <= now:
                host.resolving = True
                self._background(host, self._resolve(host))
            elif host.errands:
                self._start_errand(host, now)
            elif refusal := self._screen.refusal(host, now):
                return self._refuse(host, refusal, now)
            elif not self._screen.clears(host, now):
                self._queues.schedule(host)
            elif job := self._start(host, now):
                return job
        return None

    def after_round(self, pages_left: int) -> None:
        self._prioritiser.ration(pages_left)
        rationed, self._rationed = self._rationed, {}
        for host in rationed:
            self._queues.schedule(host)

    def _start(self, host: HeldHost, now: float) -> Job | None:
        record, options = host.urls[0], self._crawl.options
        budgets = host.budgets if is_new_page(record) else ()
        if budgets and not self._prioritiser.may_start(host):
            host.short_of = budgets[0]
            self._rationed[host] = None
            return None
        if not self._traffic.try_start(host, budgets, now):
            return None
        self._prioritiser.starts(host)
        host.urls.popleft()
        job = Job(record.url, host, record, size_limit(record, options), host.address_limit, now)
        job.budgets = budgets
        job.cookies = record.facts.get("cookies", [])
        job.request = record.facts.get("request", {})
        job.wants = partial(wants_body, record, options)
        self._checks.prepare(job, record)
        return job

    def _refuse(self, host: HeldHost, refusal: FetchFailed, now: float) -> Job:
        record = host.urls.popleft()
        job = Job(record.url, host, record, 0, None, now, request=record.facts["request"])
        job.refusal, job.in_flight = refusal, False
        self._traffic.open_job(host)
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

    async def _resolve(self, host: HeldHost) -> None:
        """Only to count connections by address. The fetcher resolves and guards by itself."""
        try:
            host.addresses, seconds = await self._network.addresses_of(host.name)
            host.addresses_expire = self._crawl.store.now() + seconds
        finally:
            host.resolving = False
