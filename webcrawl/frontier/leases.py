"""Host leases: which hosts have a back queue in this worker, and refilling those queues.

A host is leased to one worker at a time, so politeness needs no other lock. Memory holds only a
few seconds' worth of URLs for about a thousand hosts; the rest wait in the store.
"""

from collections import deque
from collections.abc import Collection
from itertools import islice
from math import ceil

from webcrawl.crawl.transaction import Transaction
from webcrawl.frontier.address import Address
from webcrawl.frontier.allowances import Allowances
from webcrawl.frontier.back_queues import BackQueues
from webcrawl.frontier.front_queues import front_queue_order, refill_order
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.outcomes import Outcome, record_outcome
from webcrawl.frontier.quotas import Quotas
from webcrawl.frontier.url_filter import filter_urls
from webcrawl.frontier.wait_lists import WaitLists
from webcrawl.model.http import FetchFailed
from webcrawl.model.reasons import STEERED, Reason, State
from webcrawl.model.records import PRIORITIES, HostRecord, UrlRecord
from webcrawl.policy.priority import ASSETS, LAST, PLAIN, POOR
from webcrawl.policy.scope import PAGES, PrefixSource, site_prefix
from webcrawl.policy.standing import Standing
from webcrawl.policy.url_filter import refusal_detail
from webcrawl.store.protocol import Refill

_LOOK_AHEAD = 1.5  # more than a commit's interval, so a host is in the heap before it is due
_LONG_WAIT = 5.0  # a host that must wait longer is released
_MAX_PREREQUISITES = 32  # waiting for one host
# When others wait for its place, a host keeps it for this many requests, within these times.
_TURN_REQUESTS, _TURN_SECONDS = 8, (10.0, 60.0)
_TURNOVER = 8  # one place in this many is kept changing hands
_HANDOVER = 2.0  # the time a worker has to take a host that it asked for
_QUEUE_SECONDS = 3.0
_QUEUE_URLS = range(4, 1001)
_MAX_URLS = 30_000
_HOSTS_PER_CONNECTION = 4  # most of the time a host is in its pause
_MIN_HOSTS = 256


class Postponed(FetchFailed):
    """A prerequisite was turned away from a long queue, to make room for other hosts."""

    def __init__(self) -> None:
        super().__init__(Reason.TIMEOUT, "too many requests were waiting")


class HostLeases:
    """Releases hosts before each commit, and leases and refills hosts after it."""

    def __init__(self, transaction: Transaction, queues: BackQueues[HostQueue]) -> None:
        self._transaction = transaction
        self._crawl = transaction.crawl
        self._queues = queues
        self.hosts = queues.table
        self._turns = 0
        self.quotas = Quotas(transaction.crawl, transaction.worker)
        self._wait_lists = WaitLists(transaction, self.quotas.connections)
        self.allowances = Allowances(transaction, self.quotas)
        self.is_full = False

    @property
    def wants_pages(self) -> bool:
        """A revisit is not a new page, so a recrawl goes on past the budget."""
        return self.quotas.left(PAGES) > 0 or self._crawl.options.recrawl != "off"

    def release(self, now: float, wanted: Collection[str], fair_share: float | None) -> None:
        """Give up the hosts that have nothing to do soon, and those that peers want or need."""
        staying = [host for host in self.hosts.values() if not host.is_leaving]
        surplus = 0
        if fair_share is not None and len(staying) > 1.15 * fair_share + 0.5:
            surplus = len(staying) - ceil(fair_share)
        for index, host in enumerate(staying):
            host.is_leaving = index < surplus or host.name in wanted
        self._make_room(now)
        for host in [host for host in self.hosts.values() if not host.is_busy]:
            # A place is hard to get back, so a full worker first sees what links the commit adds.
            is_empty = not host.urls and not host.assets_only and (host.is_dry or not self.is_full)
            if is_empty or host.is_leaving or host.parked or host.next_at > now + _LONG_WAIT:
                if host.name in wanted and not host.parked:
                    host.snooze_until(now + _HANDOVER)
                self._release(host)

    def put_back_late_urls(self) -> None:
        """A long back queue must not keep plain links behind URLs that are to wait for them."""
        for host in [host for host in self.hosts.values() if host.best_new_link < LAST]:
            late, kept = max(host.best_new_link, PLAIN), deque[UrlRecord]()
            host.best_new_link = POOR
            for record in host.urls:
                is_late = record.priority > late and record.reason is Reason.LINK
                if is_late and len(kept) >= _QUEUE_URLS[0]:
                    outcome = Outcome(State.QUEUED, record.reason)
                    record_outcome(self._transaction, host, record, outcome)
                else:
                    kept.append(record)
            if len(kept) < len(host.urls):
                host.urls, host.refill_limit = kept, 4 * _QUEUE_URLS[0]

    def release_all(self) -> None:
        for host in list(self.hosts.values()):
            self._release(host)

    def refill(self, now: float, fair_share: float | None) -> None:
        """`fair_share` caps the hosts of a worker that has more than its peers."""
        store, worker, capacity = self._crawl.store, self._transaction.worker, self._capacity()
        most = capacity if fair_share is None else min(capacity, ceil(fair_share))
        uncommitted = self._transaction.uncommitted_hosts()  # their pages may bring more URLs
        waiters = self._wait_lists.count_waiters()
        if (room := most + waiters - len(self.hosts)) > 0:
            self._turns += 1
            order = front_queue_order(self._turns) if self.wants_pages else [ASSETS]
            leased = self._wait_lists.lease(order, ceil(room / 2), now)
            if room := room - len(leased):
                leased += store.lease_hosts(worker, order, room, now + _LOOK_AHEAD)
            self._hold(leased, now)
        self.is_full = len(self.hosts) >= capacity + waiters

        if refills := [r for host in self.hosts.values() if (r := self._refill_for(host))]:
            self._fill(store.take_urls(worker, refills, now + _LOOK_AHEAD))
        for host in self.hosts.values():
            host.is_dry = not (host.urls or host.is_busy or host in uncommitted)
        self.allowances.read([h for h in self.hosts.values() if h.allowance and h.short_of])
        self.renew_quotas()
        for host in self.hosts.values():
            self._apply_budgets(host, is_committed=host not in uncommitted)

    def renew_quotas(self) -> None:
        for host in self.quotas.renew(self.hosts.values()):
            self._queues.schedule(host)

    def lease_by_name(self, name: str) -> bool:
        """If a peer holds the host, the peer is asked to release it, and this returns False."""
        records = self._crawl.store.lease_named(self._transaction.worker, [name])
        self._hold(records, self._crawl.now())
        return bool(records)

    def next_free_host_at(self) -> float | None:
        """When a host that no worker holds will next have work that this crawl wants."""
        return self._crawl.store.next_due(range(PRIORITIES) if self.wants_pages else [ASSETS])

    def count_queued(self) -> tuple[int, int]:
        """The URLs queued in the whole crawl, and how many of them have a parked host."""
        counts = self._crawl.store.counts()
        queued = sum(n for (s, _), n in counts.urls.items() if s in (State.QUEUED, State.LEASED))
        held = counts.held_back.items()
        return queued, sum(n for (s, why), n in held if s is State.QUEUED and why != Reason.PAUSED)

    def reconfigure(self) -> None:
        """The options changed, so each host is leased afresh once it is idle."""
        for host in self.hosts.values():
            host.configure(self._crawl.options)
            host.is_leaving = True
            self._apply_steering(host)

    def _capacity(self) -> int:
        options, pages_left = self._crawl.options, self.quotas.left(PAGES)
        hosts = max(_MIN_HOSTS, _HOSTS_PER_CONNECTION * options.concurrency)
        if pages_left > 0 and options.recrawl == "off":
            return min(hosts, 32 + 4 * pages_left)  # not a thousand robots.txt for ten pages
        return hosts

    def _hold(self, records: list[HostRecord], now: float) -> None:
        crawl = self._crawl
        hosts = [HostQueue(record, crawl.options, now) for record in records]
        sources = crawl.prefixes({site_prefix(host.site) for host in hosts})
        self.allowances.read(hosts)
        for host in hosts:
            is_adopted = sources.get(site_prefix(host.site)) == PrefixSource.ADOPTED
            host.is_adopted = is_adopted and crawl.options.scope != "web"
            if host.wakes and host.next_at <= now + _LOOK_AHEAD:
                host.parked, host.wakes = None, False
            self._apply_steering(host)
            self._queues.add(host)

    def _release(self, host: HostQueue) -> None:
        self._queues.remove(host)
        self.quotas.connections.stop_waiting(host)
        if host.lookup_failure:
            host.state.addresses_expire = 0.0
        self._transaction.save_host(host)
        self._transaction.batch.released.append(host.name)

    def _refill_for(self, host: HostQueue) -> Refill | None:
        if host.parked or host.is_leaving:
            return None
        seconds_each = (host.pause + max(host.state.last_duration, 0.003)) / host.connections
        most = min(_MAX_URLS // len(self.hosts), host.refill_limit or _QUEUE_URLS[-1])
        size = max(min(int(_QUEUE_SECONDS / seconds_each), most), _QUEUE_URLS[0])
        size = max(size, 2 * host.connections)
        if len(host.urls) > size // 2:
            return None
        host.state.turns += 1
        host.refill_limit = min(2 * host.refill_limit, _QUEUE_URLS[-1])
        order = [ASSETS] if host.assets_only else refill_order(host.state.turns)
        return Refill(host.name, size - len(host.urls), order)

    def _fill(self, records: list[UrlRecord]) -> None:
        """The URLs are filtered again, as the rules may have narrowed since they were queued."""
        for record, refused in zip(records, filter_urls(self._crawl, records), strict=True):
            if refused:
                outcome = Outcome(State.REFUSED, refused, refusal_detail(record, refused))
                record_outcome(self._transaction, self.hosts[record.host], record, outcome)
                self._transaction.commit_soon()
            else:
                self.hosts[record.host].urls.append(record)
        for host in map(self.hosts.__getitem__, dict.fromkeys(r.host for r in records)):
            if any(health.failures for health in host.health.values()):
                # Probing a failing server costs an attempt, so spread that over its URLs.
                host.urls = deque(sorted(host.urls, key=lambda record: record.attempts))
            self._queues.schedule(host)

    def _apply_steering(self, host: HostQueue) -> None:
        hold = self._crawl.steering.hold_on(host.name)
        if hold and not host.parked:
            host.park(*hold)
            self._transaction.commit_soon()
        elif not hold and host.parked in STEERED:
            host.parked = None

    def _apply_budgets(self, host: HostQueue, *, is_committed: bool) -> None:
        """Past a page budget, a host still fetches the assets of the pages that were kept."""
        crawl_left, site_left = map(self.quotas.left, host.page_quotas)
        is_recrawl = self._crawl.options.recrawl != "off"
        is_untrusted = self.allowances.is_spent(host)
        if is_untrusted and is_recrawl:
            self.allowances.park_new_urls(host)
        has_budget = min(crawl_left, site_left) > 0 and not is_untrusted and not host.assets_only
        if has_budget or host.is_leaving or is_recrawl:
            return
        if not host.assets_only:
            host.assets_only = True  # the store queues the other URLs again at the host's release
            host.urls = deque(record for record in host.urls if record.priority == ASSETS)
        elif is_committed and not host.urls and not host.open_requests:
            host.is_leaving = True
            if site_left <= 0:
                host.park(Reason.SITE_BUDGET, f"{self.quotas.site_limit(host):,} pages")
            elif is_untrusted and host.allowance:
                host.park(Reason.LOW_TRUST, host.allowance.basis)
        else:
            return
        self._transaction.commit_soon()

    def _make_room(self, now: float) -> None:
        """Mark the hosts that are to leave so that others can run."""
        lists, capacity = self._wait_lists, self._capacity()
        for host, name in lists.surplus(now, is_full=len(self.hosts) >= capacity):
            if not host.is_busy:
                lists.add(host, name)
        staying = [host for host in self.hosts.values() if not host.is_leaving]
        turns_over = [host for host in staying if lists.has_had_its_turn(host)]
        if self.is_full:
            self._postpone_long_waits(now)
            # Hosts with no page yet soon end or fail, and so free places by themselves.
            passing = len(self.hosts) - sum(h.standing is Standing.PROVEN for h in staying)
            due = (host for host in staying if _turn_is_over(host, now))
            turns_over += islice(due, max(0, capacity // _TURNOVER - passing))
        for host in dict.fromkeys(turns_over):
            lists.give_way(host)

    def _postpone_long_waits(self, now: float) -> None:
        """Free the places of hosts whose robots.txt redirects to one host, or to one address."""
        for host in [host for host in self.hosts.values() if host.prerequisites]:
            host.fail_prerequisites(Postponed, keep=_MAX_PREREQUISITES)
            lacks_address = isinstance(self.quotas.connections.awaited_by(host), Address)
            has_waited = now - max(host.leased_at, host.state.last_end) > _LONG_WAIT
            if lacks_address and has_waited and not host.open_requests:
                host.fail_prerequisites(Postponed)


def _turn_is_over(host: HostQueue, now: float) -> bool:
    least, most = _TURN_SECONDS
    return now - host.leased_at > (least if host.fetched >= _TURN_REQUESTS else most)
