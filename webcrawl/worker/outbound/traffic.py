"""Requests in flight. Every request starts and lands here, which is what keeps the crawl polite."""

from collections.abc import Callable

from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.policy.health import OutageWatch
from webcrawl.policy.politeness import retry_after
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.hosts import HeldHost
from webcrawl.worker.jobs import Job
from webcrawl.worker.ledger import Ledger
from webcrawl.worker.outbound.shares import Shares
from webcrawl.worker.outbound.working_set import WorkingSet

_OUTAGE_INTERVAL = 0.2  # between requests, while our own network seems down
_LEAST_PATIENCE = 10.0
_NEVER_SENT = (Reason.PRIVATE_ADDRESS, Reason.NO_SUCH_HOST, Reason.DNS_FAILED)


def patience(crawl: Crawl) -> float:
    """How far off work may be and still keep the crawl running."""
    return max(crawl.options.backoff_max, _LEAST_PATIENCE)


class Traffic:
    def __init__(
        self,
        crawl: Crawl,
        ledger: Ledger,
        shares: Shares,
        working_set: WorkingSet,
        wake: Callable[[], None],
    ) -> None:
        self._crawl = crawl
        self._ledger = ledger
        self._shares = shares
        self._queues = working_set.queues
        self._wake = wake
        self._last_start = 0.0
        self.outage = OutageWatch()
        self.in_flight = 0
        self.open_jobs = 0

    def ready_at(self, now: float) -> float:
        """When the next request may start, whatever its host."""
        if self.in_flight >= self._crawl.options.concurrency:
            return float("inf")
        probe_at = self._last_start + _OUTAGE_INTERVAL if self.outage.is_on(now) else 0.0
        return max(self._shares.bucket.ready_at(), probe_at)

    def try_start(self, host: HeldHost, budgets: tuple[str, ...], now: float) -> bool:
        """If a share is lacking, the host is scheduled again when there is one."""
        allowances, address = self._shares.allowances, host.address_limit
        host.short_of = allowances.take((*budgets, address) if address else budgets, host)
        if host.short_of:
            if not allowances.is_known(host.short_of):
                self._ledger.commit_soon()
            return False
        self._shares.bucket.take(now)
        self._last_start = now
        self.in_flight += 1
        host.in_flight += 1
        self.open_job(host)
        return True

    def open_job(self, host: HeldHost) -> None:
        self.open_jobs += 1
        host.open_jobs += 1
        self._queues.schedule(host)

    def land(self, job: Job, result: Exchange | FetchFailed | None) -> None:
        """The request has ended, in any way at all."""
        if not job.in_flight:
            return
        now, host, stats = self._crawl.store.now(), job.host, self._ledger.batch.stats
        job.in_flight = False
        self.in_flight -= 1
        host.in_flight -= 1
        exchange = result.partial if isinstance(result, FetchFailed) else result
        if not (isinstance(result, FetchFailed) and result.reason in _NEVER_SENT):
            host.rest_after(exchange.duration if exchange else now - job.started, now)
            stats["requests"] += 1
        if exchange:
            stats["bytes"] += len(exchange.body)
            self.outage.answered()
            self._obey_retry_after(host, exchange, now)
        if job.address_limit:
            self._give_back(job.address_limit)
        self._ledger.save_host(host)
        self.reschedule(host)

    def finish(self, job: Job) -> None:
        """Nothing more will be done with it."""
        self.land(job, None)
        for budget in job.budgets:
            self._give_back(budget)
        job.budgets = ()
        self.open_jobs -= 1
        job.host.open_jobs -= 1
        if not job.host.urls or job.host.leaving or job.host.parked or self._ends_a_budget(job):
            self._ledger.commit_soon()
        self.reschedule(job.host)

    def reschedule(self, host: HeldHost) -> None:
        self._queues.schedule(host)
        self._wake()

    def _ends_a_budget(self, job: Job) -> bool:
        spent = self._ledger.batch.spent
        return any(spent[budget] >= self._shares.left(budget) for budget in job.host.budgets)

    def _give_back(self, name: str) -> None:
        for host in self._shares.allowances.give_back(name):
            self._queues.schedule(host)

    def _obey_retry_after(self, host: HeldHost, exchange: Exchange, now: float) -> None:
        # On a success the header means nothing, and some servers send it with every page.
        if exchange.status < 300 or not (asked := exchange.header("retry-after")):
            return
        if seconds := retry_after(asked, exchange.header("date"), now):
            host.rest_until(now + seconds + 0.005)
            if seconds > patience(self._crawl):
                host.park(Reason.RETRY_AFTER, f"{seconds:,.0f} s", wakes=True)
                host.fail_errands(lambda: FetchFailed(Reason.RATE_LIMITED, f"Retry-After: {asked}"))
            self._ledger.commit_now()
