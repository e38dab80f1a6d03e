"""The count of requests in flight, and the pause after each. Every request passes through here."""

from collections.abc import Callable
from dataclasses import dataclass, field

from webcrawl.crawl.transaction import Transaction
from webcrawl.frontier.back_queues import BackQueues
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.quotas import Quotas
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.reasons import Reason
from webcrawl.policy.health import OutageWatch
from webcrawl.policy.politeness import asked_pause, patience

_OUTAGE_INTERVAL = 0.2  # between requests, while our own network seems down
_NEVER_SENT = (Reason.PRIVATE_ADDRESS, Reason.NO_SUCH_HOST, Reason.DNS_FAILED)


@dataclass
class Politeness:
    """A request is started, then finished when its response ends, then closed once processed."""

    _transaction: Transaction
    _queues: BackQueues[HostQueue]
    _quotas: Quotas
    _wake: Callable[[], None]  # tells the scheduler that a request may be ready
    outage: OutageWatch = field(default_factory=OutageWatch)
    in_flight: int = 0
    open_requests: int = 0
    _last_start: float = 0.0

    def ready_at(self, now: float) -> float:
        """When the next request may start, whatever its host."""
        if self.in_flight >= self._transaction.crawl.options.concurrency:
            return float("inf")
        probe_at = self._last_start + _OUTAGE_INTERVAL if self.outage.is_on(now) else 0.0
        return max(self._quotas.bucket.ready_at(), probe_at)

    def try_start(self, host: HostQueue, page_quotas: tuple[str, ...], now: float) -> bool:
        """False if a quota is used up. The host is then scheduled again when there is more."""
        quotas, address = self._quotas, host.address_quota
        host.short_of = quotas.take((*page_quotas, address) if address else page_quotas, host)
        if host.short_of:
            if not quotas.is_known(host.short_of):
                self._transaction.commit_soon()
            return False
        quotas.bucket.take(now)
        self._last_start = now
        self.in_flight += 1
        host.in_flight += 1
        self.open(host)
        return True

    def open(self, host: HostQueue) -> None:
        self.open_requests += 1
        host.open_requests += 1
        self._queues.schedule(host)

    def finish(self, request: CrawlRequest, result: Exchange | FetchFailed | None) -> None:
        """Free the request's connection and start its host's pause. A second call does nothing."""
        if not request.in_flight:
            return
        transaction, host = self._transaction, request.host
        now, stats = transaction.crawl.now(), transaction.batch.stats
        request.in_flight = False
        self.in_flight -= 1
        host.in_flight -= 1
        response = result.partial if isinstance(result, FetchFailed) else result
        if not (isinstance(result, FetchFailed) and result.reason in _NEVER_SENT):
            host.pause_after(response.duration if response else now - request.started, now)
            stats["requests"] += 1
        if response:
            stats["bytes"] += len(response.body)
            self.outage.answered()
            if seconds := asked_pause(response, now):
                self._obey_retry_after(host, seconds, now)
        if request.address_quota:
            self._give_back(request.address_quota)
        self._transaction.save_host(host)
        self.reschedule(host)

    def close(self, request: CrawlRequest) -> None:
        """Give back whatever the request still holds."""
        host, spent = request.host, self._transaction.batch.spent
        self.finish(request, None)
        for quota in request.page_quotas:
            self._give_back(quota)
        request.page_quotas, request.is_closed = (), True
        self.open_requests -= 1
        host.open_requests -= 1
        if not host.urls or any(spent[q] >= self._quotas.left(q) for q in host.page_quotas):
            self._transaction.commit_soon()  # the host needs a refill, or a budget is spent
        self.reschedule(host)

    def reschedule(self, host: HostQueue) -> None:
        """Put the host back in the heap, after any change to it."""
        if not host.is_busy and (not host.urls or host.is_leaving or host.parked):
            self._transaction.commit_soon()  # it waits for a refill or for its release
        self._queues.schedule(host)
        self._wake()

    def _give_back(self, quota: str) -> None:
        for host in self._quotas.give_back(quota):
            self._queues.schedule(host)

    def _obey_retry_after(self, host: HostQueue, seconds: float, now: float) -> None:
        host.snooze_until(now + seconds + 0.005)
        if seconds > patience(self._transaction.crawl.options):
            host.park(Reason.RETRY_AFTER, f"{seconds:,.0f} s", wakes=True)
            detail = f"Retry-After: {seconds:.0f}"
            host.fail_prerequisites(lambda: FetchFailed(Reason.RATE_LIMITED, detail))
        self._transaction.commit_soon(at_once=True)  # so that a restart keeps the pause
