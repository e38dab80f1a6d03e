"""The frontier, after Mercator (Heydon and Najork): priority in front, politeness behind.

    seeds.py, a page's links, redirects.py
      -> url_filter.py      scope, patterns, actions and depth; then the store's seen test
      -> front_queues.py    gives the URL one of eight priorities; the queues are in the store
      -> leases.py          leases hosts, and refills each one's back queue (host_queue.py)
      -> back_queues.py     the heap of back queues, by when each host is next available
      -> allowances.py      under scope=web, charges a site for the trust that votes.py gave it
      -> preconditions.py   checks the first URL of the host that is due: robots.txt, health, traps
                            (robots.py first fetches robots.txt, by way of prerequisites.py, and
                            variants.py skips what the host's learned rules call a variant)
      -> connections.py     gives the host a connection, or makes it wait (wait_lists.py)
      -> politeness.py      starts the request within quotas.py; when it ends, pauses the host
      -> ../components/     Scrapy downloads and processes it
      -> outcomes.py        the URL's new state; retries.py and revisits.py give it a due time,
                            and requeue.py brings it back when seeds or options change
                            (bans and walls go to refusals.py, redirects to them to detours.py)

A crawl has one or more workers, which share a store. About once a second, each worker has a round
(`Worker.round`): it commits all that it has done as one transaction, and then refills. A worker
leases a host to be the only one that asks it. A host is snoozed when it waits for a set time, and
parked when it is set aside for this run. The pure rules that these files apply are in `policy/`.

Two invariants hold. A host gets requests only from the worker that leases it, and never before its
`next_at`. A URL stays leased in the store until its outcome is committed, so no crash loses it.
"""

from collections.abc import Callable
from functools import partial

from webcrawl.crawl.network import Network
from webcrawl.crawl.tasks import BackgroundTasks, Work
from webcrawl.crawl.transaction import Transaction
from webcrawl.extract.wanted import size_limit
from webcrawl.frontier.back_queues import BackQueues
from webcrawl.frontier.connections import Permit
from webcrawl.frontier.cookies import Cookies
from webcrawl.frontier.detours import Detours
from webcrawl.frontier.front_queues import FrontQueues
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.leases import HostLeases
from webcrawl.frontier.other_replies import archive_other_reply
from webcrawl.frontier.outcomes import Outcome, record_outcome
from webcrawl.frontier.politeness import Politeness
from webcrawl.frontier.preconditions import Candidate, Demote, Park, ReadRules, Snooze, verdicts
from webcrawl.frontier.prerequisites import Download, Prerequisites
from webcrawl.frontier.redirects import Redirects
from webcrawl.frontier.refusals import Refusals
from webcrawl.frontier.request import CrawlRequest
from webcrawl.frontier.requeue import Requeuer
from webcrawl.frontier.retries import Retries
from webcrawl.frontier.robots import RobotsReader
from webcrawl.frontier.seeds import Logins, SeedLoader
from webcrawl.frontier.unqueued import UnqueuedReplies
from webcrawl.frontier.url_filter import UrlFilter
from webcrawl.frontier.variants import Variants
from webcrawl.frontier.www import WwwFallback
from webcrawl.model.http import Exchange, FetchFailed
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import Kind, UrlRecord
from webcrawl.policy.health import recover
from webcrawl.policy.priority import POOR
from webcrawl.policy.retry import failure_in, is_transient
from webcrawl.policy.scope import PAGES
from webcrawl.policy.standing import FIRST_CONTACT, Standing
from webcrawl.policy.urls import origin_of
from webcrawl.policy.variants import Rule
from webcrawl.store.protocol import Batch

_ADDRESS_GRACE = 5.0  # however short its life, a DNS answer must last until the request it is for
_LEAST_SNOOZE = 0.05


class Frontier:
    """One worker's part of the frontier.

    The scheduler calls `next_request`. When the download ends, middleware calls `finished`, and
    perhaps `retry` or `redirect`. When Scrapy is done with the request, the worker calls `close`.
    In each round the worker commits what `url_filter` holds, and calls `after_commit` and `refill`.

    `wake` makes Scrapy ask the scheduler again, and `download` fetches past the scheduler.
    """

    def __init__(
        self,
        transaction: Transaction,
        tasks: BackgroundTasks,
        network: Network,
        wake: Callable[[], None],
        download: Download,
    ) -> None:
        self._transaction, self._tasks, self._network = transaction, tasks, network
        self._crawl = transaction.crawl
        self._rationed: list[HostQueue] = []  # of poor pages, waiting for the next round
        self.logins = Logins()
        self.cookies = Cookies(transaction, network, self.logins)

        self.back_queues: BackQueues[HostQueue] = BackQueues()
        self.front_queues = FrontQueues(self._crawl, self.back_queues.table)
        self.url_filter = url_filter = UrlFilter(transaction, self.front_queues)
        self.leases = HostLeases(transaction, self.back_queues)
        self.connections = self.leases.quotas.connections
        self.politeness = Politeness(transaction, self.back_queues, self.leases.quotas, wake)

        self.requeuer = Requeuer(transaction, tasks, self.front_queues)
        self.variants = Variants(transaction, url_filter)
        self.retries = Retries(transaction, url_filter, self.politeness.outage)
        self.refusals = Refusals(transaction, self.retries, self.requeuer, self.cookies)
        self.detours = Detours(transaction, self.requeuer, self.refusals, self.cookies)
        self.redirects = Redirects(
            transaction, url_filter, self.requeuer, self.detours, self.cookies
        )
        self.prerequisites = Prerequisites(transaction, self.leases, self.politeness, download)
        self.unqueued = UnqueuedReplies(transaction)
        self.robots = RobotsReader(
            transaction,
            url_filter,
            self.prerequisites,
            self.unqueued,
            self.retries,
            WwwFallback(transaction, url_filter, network),
        )

    # URLs come in.

    def load_seeds(self) -> None:
        loader = SeedLoader(self._transaction, self.url_filter, self.leases.quotas, self.logins)
        self._tasks.start(loader.load(), then=self._transaction.commit_soon)

    def enqueue(self, record: UrlRecord) -> None:
        """The URL is filtered, and reaches a front queue, at the next commit."""
        if record.seed:
            self.url_filter.enqueue_seed(record)
        else:
            self.url_filter.enqueue(record)

    # Each round: commit, then move URLs from the front queues to the back queues.

    def after_commit(self, batch: Batch) -> None:
        self.leases.quotas.spend(batch.spent)
        if sites := self.url_filter.after_commit():
            self.requeuer.sites_came_into_scope(sites)

    def refill(self, fair_share: float | None) -> None:
        leases, front_queues = self.leases, self.front_queues
        leases.refill(self._crawl.now(), fair_share)
        front_queues.is_rationed = (
            self._crawl.options.max_pages is not None
            and front_queues.has_good_and_poor_work()
            and leases.quotas.left(PAGES) < leases.count_queued()[0]
        )
        for host in self._rationed:
            self.back_queues.schedule(host)
        self._rationed.clear()

    # Requests go out.

    def next_request(self, now: float) -> CrawlRequest | None:
        """The first URL of the host that has been due the longest, if any may go now."""
        while self.politeness.ready_at(now) <= now and (host := self._next_host(now)):
            if not host.prerequisites and (record := host.urls[0]).meta.detour:
                outcome = self.detours.look(host, host.urls.popleft())
                record_outcome(self._transaction, host, record, outcome)
                self.politeness.reschedule(host)
                continue
            if not (host.prerequisites or self.leases.allowances.pay(host)):
                continue
            if request := self._serve(host, now):
                return request
        return None

    def start_prerequisites(self, now: float) -> None:
        """For when nobody calls `next_request`, perhaps because Scrapy waits for just these."""
        for host in [host for host in self.back_queues.table.values() if host.prerequisites]:
            ready_at = host.ready_at()
            if ready_at is not None and max(ready_at, self.politeness.ready_at(now)) <= now:
                self._serve(host, now)

    def next_due(self, now: float) -> float:
        """When `next_request` will have more, unless something wakes the scheduler first."""
        due = now if self.connections.may_have_room else self.back_queues.next_due()
        return float("inf") if due is None else max(due, self.politeness.ready_at(now))

    def _next_host(self, now: float) -> HostQueue | None:
        due = self.back_queues.next_due()
        while host := self.connections.next_waiter(now if due is None or due > now else due):
            ready_at = host.ready_at()
            if ready_at is not None and ready_at <= now:
                return host
            self.back_queues.schedule(host)
        return self.back_queues.pop_due(now)

    def _serve(self, host: HostQueue, now: float) -> CrawlRequest | None:
        if host.state.addresses_expire + _ADDRESS_GRACE <= now:
            if permit := self.connections.take_lookup(host, now):
                host.is_resolving = True
                self._in_background(host, self._resolve(host, permit))
        elif host.prerequisites:
            self.prerequisites.give_turn(host, now)
        else:
            return self._take_turn(host, now)
        return None

    def _take_turn(self, host: HostQueue, now: float) -> CrawlRequest | None:
        """Start the host's first URL, or carry out the verdict that stops it."""
        record, transaction = host.urls[0], self._transaction
        context = self._crawl, self.front_queues, self.leases.quotas, self.logins
        origin = origin_of(record.url)
        match next(verdicts(Candidate(record, origin, host, now, *context)), None):
            case None | ReadRules() if down := self.politeness.known_failure(host, origin, now):
                self.retries.origin_failed(host, origin, down)
                host.snooze_until(now + _LEAST_SNOOZE)
            case None:
                return self._start(host, record, now)
            case FetchFailed() as refusal:
                request = self._request_for(host, now)
                request.refusal, request.in_flight = refusal, False
                self.politeness.open(host)
                if self._crawl.is_addon:  # each request gets its own try, as the host may be back
                    host.health_of(origin).gave_up_at = 0.0
                return request
            case Outcome() as outcome:
                record_outcome(transaction, host, host.urls.popleft(), outcome)
            case Rule() as rule:
                self.variants.skip(host, rule)
            case Demote():
                host.urls.popleft().priority = POOR
                record_outcome(transaction, host, record, Outcome(State.QUEUED, record.reason))
            case ReadRules():
                if not self.politeness.reserve(host):
                    return None
                host.is_reading_rules = True
                self._in_background(host, self._read_rules(host, record))
            case Snooze(until):
                host.snooze_until(until)
            case Park(reason, detail):
                host.park(reason, detail)
        self.politeness.reschedule(host)
        return None

    def _start(self, host: HostQueue, record: UrlRecord, now: float) -> CrawlRequest | None:
        page_quotas = host.page_quotas if record.is_new_page else ()
        if page_quotas and not self.front_queues.may_start(host):
            host.short_of = PAGES
            self._rationed.append(host)
            return None
        if not self.politeness.reserve(host, page_quotas):
            return None
        self.front_queues.note_start(host)
        request = self._request_for(host, now)
        request.page_quotas, host.state.is_paid = page_quotas, False
        self.politeness.start(request, now)
        return request

    def _request_for(self, host: HostQueue, now: float) -> CrawlRequest:
        record = host.urls.popleft()
        request = CrawlRequest(record.url, self._transaction.worker, host, record, now)
        request.max_size = size_limit(record, self._crawl.options)
        request.cookies, request.fields = record.meta.cookies, record.meta.request
        return request

    async def _read_rules(self, host: HostQueue, record: UrlRecord) -> None:
        try:
            await self.robots.read_rules(host, record)
        finally:
            self.connections.unreserve(host, self._crawl.now())

    async def _resolve(self, host: HostQueue, permit: Permit) -> None:
        """Look the host up in DNS, so that connections can be limited by address."""
        state, deadline = host.state, FIRST_CONTACT if permit.standing is Standing.NEW else None
        try:
            state.addresses, seconds = await self._network.addresses_of(host.name, deadline)
            host.lookup_failure = None
        except FetchFailed as failure:
            state.addresses, seconds, host.lookup_failure = [], 0, failure
        finally:
            host.is_resolving = False
            self.connections.give_back(permit, self._crawl.now())
        state.addresses_expire = self._crawl.now() + seconds

    def _in_background(self, host: HostQueue, work: Work) -> None:
        self._tasks.start(work, then=partial(self.politeness.reschedule, host))

    # Responses come back.

    def finished(self, request: CrawlRequest, result: Exchange | FetchFailed) -> None:
        """The download has ended: pause the host, and note the result on the request."""
        self.politeness.finish(request, result)
        if isinstance(result, FetchFailed):
            request.failure = result
            return
        request.response, request.failure = result, failure_in(result)
        self.cookies.take(request, result)
        is_server_fault = request.failure and is_transient(request.failure.reason)
        if (record := request.record) and not is_server_fault:
            health = request.host.health_of(origin_of(request.url))
            if not health.is_banned:  # else the reply is judged first
                recover(health)
            health.answered = True
            is_page = result.status < 300 and record.kind is not Kind.SITEMAP
            if not health.served and (is_page or record.is_spider_request):
                health.served = True
                self._transaction.batch.stats["origins"] += 1

    def retry(self, request: CrawlRequest, failure: FetchFailed) -> None:
        """Try the URL again later or, if that is no use, record the failure as its outcome."""
        assert request.record
        request.has_outcome = True
        if failure.reason is Reason.UNWANTED_TYPE:
            self.variants.note_unwanted(request.host, request.record, failure.detail)
        self.retries.url_failed(request.host, request.record, failure)
        archive_other_reply(self._transaction, request)

    def retry_in_any_case(self, request: CrawlRequest, failure: FetchFailed) -> None:
        """For the add-on, where the project's RETRY_* settings have decided."""
        assert request.record
        request.has_outcome = True
        self.retries.spend_attempt(request.host, request.record, failure)
        if request.is_sent:
            self.retries.slow_down_if_asked(request.host, request.record, failure)
        else:
            request.record.due = request.started  # a cache needs no rest

    def redirect(
        self, request: CrawlRequest, response: Exchange, forward: str | None = None
    ) -> None:
        self.record_outcome(request, self.redirects.follow(request, response, forward))

    def record_outcome(self, request: CrawlRequest, outcome: Outcome) -> None:
        assert request.record
        request.has_outcome = True
        record_outcome(self._transaction, request.host, request.record, outcome)
        archive_other_reply(self._transaction, request)

    def close(self, request: CrawlRequest) -> None:
        """Nothing more will be done with the request."""
        self.politeness.close(request)
        response = request.response or (request.failure and request.failure.partial)
        if response and response.large_body:
            response.large_body.file.close()
