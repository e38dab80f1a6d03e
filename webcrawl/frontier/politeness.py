"""The count of requests in flight, and the pause after each. Every request passes through here."""

from collections.abc import Callable
from dataclasses import dataclass, field

from webcrawl.crawl.transaction import Transaction
from webcrawl.frontier.address import Address
from webcrawl.frontier.back_queues import BackQueues
from webcrawl.frontier.connections import Permit
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.quotas import Quotas
from webcrawl.frontier.request import CrawlRequest
from webcrawl.model.http import Exchange, FetchFailed, TimedOut
from webcrawl.model.reasons import Reason
from webcrawl.policy.address_load import REFUSALS
from webcrawl.policy.health import OutageWatch
from webcrawl.policy.politeness import asked_pause, patience
from webcrawl.policy.retry import is_transient
from webcrawl.policy.standing import FIRST_CONTACT, Standing
from webcrawl.policy.urls import origin_of

_OUTAGE_INTERVAL = 0.2  # between requests, while our own network seems down
_REST = 0.5  # of a shared address's slot, after a refusal
_NEVER_SENT = (Reason.PRIVATE_ADDRESS, Reason.NO_SUCH_HOST, Reason.DNS_FAILED)


@dataclass
class Politeness:
    """A request is reserved and started, finished when its response ends, and closed once read."""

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

    def reserve(self, host: HostQueue, page_quotas: tuple[str, ...] = ()) -> bool:
        """For the host's next request. If False, the host gets another turn when there is more."""
        quotas, connections = self._quotas, self._quotas.connections
        host.short_of = host.short_of if host.assets_only else None
        if not connections.reserve(host):
            # A round reserves a new address's slots, and moves a crowd to its wait list.
            if isinstance(connections.awaited_by(host), Address):
                self._transaction.commit_soon()
            return False
        if lacking := quotas.take(page_quotas, host):
            host.short_of = lacking
            connections.unreserve(host, self._transaction.crawl.now())
            if not quotas.is_known(lacking):
                self._transaction.commit_soon()
        return not lacking

    def known_failure(self, host: HostQueue, origin: str, now: float) -> FetchFailed | None:
        """What a request would meet, if other hosts have shown that its address is down."""
        address = self._quotas.connections.address_of(host)
        if address and address.silence(origin).is_down(now):
            return FetchFailed(Reason.TIMEOUT, f"no site on {address.name} answers")
        return None

    def start(self, request: CrawlRequest, now: float) -> None:
        """The request takes what `reserve` set aside."""
        host, timeout = request.host, self._transaction.crawl.options.timeout
        request.permit = permit = self._quotas.connections.take(host)
        request.started = now
        assert permit
        is_first_contact = permit.standing is Standing.NEW and request.record is None
        if address := permit.address:
            silence = address.silence(origin_of(request.url))
            silence.probed(now + 2 * timeout)
            is_first_contact &= not (silence.is_suspect or address.adaptive.is_slow)
            host.state.streak += any(address.waiters)
        if is_first_contact and timeout > FIRST_CONTACT:
            request.first_contact = FIRST_CONTACT
        if host.lookup_failure:
            request.lookup_failure, host.lookup_failure = host.lookup_failure, None
            host.state.addresses_expire = 0.0
        if (crawl := self._transaction.crawl).is_addon:
            # Scrapy spaces the starts of a host's requests, however many connections it has.
            request.next_start = now + max(
                host.delay, host.crawl_delay, crawl.slot_delay(host.name)
            )
            host.snooze_until(request.next_start)
        self._quotas.bucket.take(now)
        self._last_start = now
        host.fetched, host.asked_at = host.fetched + 1, now
        self.in_flight += 1
        host.in_flight += 1
        self.open(host)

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
        result = result if request.is_sent else None
        response = result.partial if isinstance(result, FetchFailed) else result
        if not request.is_sent:
            host.next_at = now if host.next_at == request.next_start else host.next_at
        elif not (isinstance(result, FetchFailed) and result.reason in _NEVER_SENT):
            host.pause_after(response.duration if response else now - request.started, now)
            stats["requests"] += 1
            host.state.requests += 1
        if response:
            stats["bytes"] += response.body_size
            self.outage.answered()
            if seconds := asked_pause(response, now):
                self._obey_retry_after(host, seconds, now)
            host.state.misses, host.has_replied = 0, True
        elif isinstance(result, FetchFailed) and is_transient(result.reason):
            host.state.misses += not self.outage.is_on(now)
        if permit := request.permit:
            if permit.address and result:
                self._learn(permit.address, request, result, now)
            self._free(permit, response, now)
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

    def _learn(
        self, address: Address, request: CrawlRequest, result: Exchange | FetchFailed, now: float
    ) -> None:
        assert request.permit
        host, origin, options = (
            request.host,
            origin_of(request.url),
            self._transaction.crawl.options,
        )
        standing, health = request.permit.standing, host.health.get(origin)
        if isinstance(result, Exchange):
            address.silence(origin).answered()
        elif isinstance(result, TimedOut) and not self.outage.is_on(now):
            until = None if request.first_contact else now + options.timeout
            has_served = bool(health and health.served)
            address.silence(origin).timed_out(host.name, until, has_served=has_served)
        # A host's repeated failures are its own. One host alone is paced by its pause.
        was_failing = health and (health.failures or health.failing_urls)
        is_retry = was_failing or (request.record and request.record.attempts)
        if options.ip_connections is None and address.hosts > 1 and not is_retry:
            before = address.adaptive.value
            # The ended request is out of `in_flight`, and still in `in_use`.
            others = self.in_flight + 1 - sum(address.in_use)
            is_page = bool(request.record)
            address.adapt(result, standing, request.started, now, is_page=is_page, elsewhere=others)
            if address.adaptive.value != before:
                self._transaction.commit_soon()  # to reserve the new limit

    def _free(self, permit: Permit, response: Exchange | None, now: float) -> None:
        connections, address = self._quotas.connections, permit.address
        if address and address.hosts > 1 and response and response.status in REFUSALS:
            seconds = min(_REST, self._transaction.crawl.options.backoff)
            connections.give_back_after_refusal(permit, now, seconds)
        else:
            connections.give_back(permit, now)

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
