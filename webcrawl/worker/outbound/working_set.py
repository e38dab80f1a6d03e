"""Which hosts this worker holds, and refilling their back queues from the store."""

from collections.abc import Collection, Iterable
from math import ceil

from webcrawl.frontier.back_queues import BackQueues
from webcrawl.frontier.selector import front_queue_order
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import HostRecord, UrlRecord
from webcrawl.policy.priority import ASSETS
from webcrawl.policy.scope import PrefixSource, site_prefix
from webcrawl.store.protocol import Refill
from webcrawl.worker.crawl import Crawl
from webcrawl.worker.hosts import PAGES, HeldHost, Postponed
from webcrawl.worker.intake.admission import judge, refusal_detail
from webcrawl.worker.ledger import Ledger
from webcrawl.worker.outbound.shares import Shares

_LOOK_AHEAD = 1.5  # more than a commit's interval, so a host is in the heap before it is due
_LONG_WAIT = 5.0  # a host that must wait longer gives its back queue up
_LONG_LINE = 32  # of errands for one host
_TURN = 10.0  # then it makes way, if others wait
_HANDOVER = 2.0  # the time a worker has to take a host that it asked for
_QUEUE_SECONDS = 3.0
_QUEUE_URLS = range(4, 1001)
_MAX_URLS = 30_000
_HOSTS_PER_CONNECTION = 4  # most of the time a host rests
_MIN_HOSTS = 256


class WorkingSet:
    def __init__(self, crawl: Crawl, ledger: Ledger, shares: Shares) -> None:
        self._crawl = crawl
        self._ledger = ledger
        self._shares = shares
        self.queues: BackQueues[HeldHost] = BackQueues()
        self.hosts = self.queues.table
        self.is_full = False
        self._turns = 0

    @property
    def capacity(self) -> int:
        hosts = max(_MIN_HOSTS, _HOSTS_PER_CONNECTION * self._crawl.options.concurrency)
        pages_left = self._shares.left(PAGES)  # don't read a thousand robots.txt for ten pages
        return (
            min(hosts, 32 + 4 * pages_left)
            if pages_left > 0 and self._crawl.options.recrawl == "off"
            else hosts
        )

    @property
    def wants_pages(self) -> bool:
        """A revisit is not a new page, so a recrawl goes on past the budget."""
        return self._shares.left(PAGES) > 0 or self._crawl.options.recrawl != "off"

    def release(self, now: float, wanted: Collection[str], fair_share: float | None) -> None:
        """Before a commit, give up the hosts that have nothing to do soon, or that others need."""
        staying = [host for host in self.hosts.values() if not host.leaving]
        surplus = 0
        if fair_share is not None and len(staying) > 1.15 * fair_share + 1:
            surplus = len(staying) - ceil(fair_share)
        for index, host in enumerate(staying):
            turn_is_over = self.is_full and now - host.leased_at > _TURN and host.last_end
            host.leaving = bool(index < surplus or turn_is_over or host.name in wanted)
        if self.is_full:
            self._thin_out_lines(now)
        for host in [host for host in self.hosts.values() if not host.is_busy]:
            is_dry = not host.urls and not host.assets_only
            if is_dry or host.leaving or host.parked or host.next_at > now + _LONG_WAIT:
                if host.name in wanted and not host.parked:
                    host.rest_until(now + _HANDOVER)
                self._give_up(host)

    def release_all(self) -> None:
        for host in list(self.hosts.values()):
            self._give_up(host)

    def refill(self, now: float, fair_share: float | None) -> None:
        """After a commit. `fair_share` caps the hosts of a worker that has more than its peers."""
        store, worker = self._crawl.store, self._ledger.worker
        room = min(self.capacity, self.capacity if fair_share is None else ceil(fair_share))
        if (room := room - len(self.hosts)) > 0:
            self._turns += 1
            order = front_queue_order(self._turns) if self.wants_pages else [ASSETS]
            self.hold(store.lease_hosts(worker, order, room, now + _LOOK_AHEAD), now)
        self.is_full = len(self.hosts) >= self.capacity

        refills = [refill for host in self.hosts.values() if (refill := self._refill_for(host))]
        if refills:
            self._enqueue(store.take_urls(worker, refills, now + _LOOK_AHEAD))
        for host in self._shares.renew(self.hosts.values()):
            self.queues.schedule(host)
        for host in self.hosts.values():
            self._mind_budgets(host)

    def hold(self, records: list[HostRecord], now: float) -> None:
        hosts = [HeldHost(record, self._crawl.options, now) for record in records]
        prefixes = (
            self._crawl.store.prefixes({site_prefix(host.site) for host in hosts}) if hosts else {}
        )
        for host in hosts:
            is_adopted = prefixes.get(site_prefix(host.site)) == PrefixSource.ADOPTED
            host.is_adopted = is_adopted and self._crawl.options.scope != "web"
            if host.wakes and host.next_at <= now + _LOOK_AHEAD:
                host.parked, host.wakes = None, False
            self._mind_steering(host)
            self.queues.add(host)

    def reconfigure(self) -> None:
        """The options changed, so each host starts afresh once it is idle."""
        for host in self.hosts.values():
            host.configure(self._crawl.options)
            host.leaving = True
            self._mind_steering(host)

    def _mind_steering(self, host: HeldHost) -> None:
        hold = self._crawl.steering.hold_on(host.name)
        if hold and not host.parked:
            host.park(*hold)
            self._ledger.commit_soon()
        elif not hold and host.parked in (Reason.BLOCKED, Reason.PAUSED):
            host.parked = None

    def _thin_out_lines(self, now: float) -> None:
        """Thousands of parked domains share an address, or redirect to one robots.txt."""
        for host in self.hosts.values():
            host.fail_errands(Postponed, keep=_LONG_LINE)
            is_in_line = (
                host.short_of and host.short_of == host.address_limit and not host.open_jobs
            )
            if is_in_line and now - max(host.leased_at, host.last_end) > _LONG_WAIT:
                host.fail_errands(Postponed)
                host.make_way(now)

    def _give_up(self, host: HeldHost) -> None:
        self.queues.remove(host)
        self._ledger.save_host(host)
        self._ledger.batch.released.append(host.name)

    def _refill_for(self, host: HeldHost) -> Refill | None:
        if host.parked or host.leaving:
            return None
        seconds_each = (host.pause + max(host.last_duration, 0.003)) / host.connections
        size = min(
            int(_QUEUE_SECONDS / seconds_each), _MAX_URLS // len(self.hosts), _QUEUE_URLS[-1]
        )
        size = max(size, _QUEUE_URLS[0], 2 * host.connections)
        if len(host.urls) > size // 2:
            return None
        host.turns += 1
        order = [ASSETS] if host.assets_only else front_queue_order(host.turns)
        return Refill(host.name, size - len(host.urls), order)

    def _enqueue(self, records: list[UrlRecord]) -> None:
        """The rules are asked again, as they may have narrowed since a URL was admitted."""
        for record, refused in zip(records, judge(self._crawl, records, {}), strict=True):
            if refused:
                self._ledger.settle(record, State.REFUSED, refused, refusal_detail(record, refused))
                self._ledger.commit_soon()
            else:
                self.hosts[record.host].urls.append(record)
        self._schedule(self.hosts[name] for name in dict.fromkeys(r.host for r in records))

    def _schedule(self, hosts: Iterable[HeldHost]) -> None:
        for host in hosts:
            if any(health.failures for health in host.health.values()):
                # Probing a failing server costs an attempt, so spread that over its URLs.
                by_attempts = sorted(host.urls, key=lambda record: record.attempts)
                host.urls.clear()
                host.urls.extend(by_attempts)
            self.queues.schedule(host)

    def _mind_budgets(self, host: HeldHost) -> None:
        """Past a page budget, a host still fetches the assets of the pages that were kept."""
        crawl_left, site_left = map(self._shares.left, host.budgets)
        if (
            (crawl_left > 0 and site_left > 0)
            or host.leaving
            or self._crawl.options.recrawl != "off"
        ):
            return
        if not host.assets_only:
            host.assets_only = True
            assets = [record for record in host.urls if record.priority == ASSETS]
            host.urls.clear()  # the store queues the rest again when the host is released
            host.urls.extend(assets)
        elif not host.urls and not host.open_jobs:
            host.leaving = True
            if site_left <= 0:
                host.park(Reason.SITE_BUDGET, f"{self._shares.site_limit(host):,} pages")
        else:
            return
        self._ledger.commit_soon()
