"""One worker's quotas of the crawl-wide limits: pages, trust, an address's connections, the rate.

Each quota is reserved in the store, so those of all workers never add up to more than the limit.
"""

from collections import Counter
from collections.abc import Collection
from math import ceil

from webcrawl.crawl.crawl import Crawl
from webcrawl.frontier.connections import Connections
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.frontier.limits import Semaphores, TokenBucket
from webcrawl.policy.reputation import OPENING_COST
from webcrawl.policy.scope import PAGES, site_limit
from webcrawl.store.protocol import Grant, Want

_RATE = "rate"
_WHOLE_RATE = 1_000_000  # the rate is shared out in millionths
_NO_LIMIT = 10**15
_PAGES_AHEAD = 1000  # more than a round fetches; the rest stays free for a peer that joins


class Quotas(Semaphores[HostQueue]):
    """Requests take from these between commits, with no call to the store."""

    def __init__(self, crawl: Crawl, worker: str) -> None:
        super().__init__()
        self._crawl = crawl
        self._worker = worker
        self._grants: dict[str, Grant] = {}
        self._limits: dict[str, int] = {}
        self.bucket = TokenBucket()
        self.connections = Connections()
        self.locks: set[str] = set()  # wanted; each is a quota of one

    def left(self, budget: str) -> int:
        """The pages that no worker has yet spent of a budget, as of the last renewal."""
        grant = self._grants.get(budget)
        return self._limits[budget] - grant.spent if grant else _NO_LIMIT

    def holds(self, lock: str) -> bool:
        return lock in self._grants and self._grants[lock].amount > 0

    def site_limit(self, host: HostQueue) -> int:
        limit = site_limit(self._crawl.options.max_pages_per_site, is_adopted=host.is_adopted)
        return _NO_LIMIT if limit is None else limit

    def renew(self, hosts: Collection[HostQueue]) -> list[HostQueue]:
        """Call after each commit. Returns the hosts that were waiting for a quota."""
        options, in_use = self._crawl.options, self.in_use
        limits = {PAGES: _NO_LIMIT if options.max_pages is None else options.max_pages}
        demand: Counter[str] = Counter()
        for host in hosts:
            site = host.page_quotas[1]
            limits[site] = self.site_limit(host)
            demand[site] += len(host.urls)
            demand[PAGES] += len(host.urls)
            if allowance := host.allowance:
                limits[allowance.quota] = max(allowance.requests, limits.get(allowance.quota, 0))
                demand[allowance.quota] += len(host.urls) + OPENING_COST
        demand[PAGES] = min(demand[PAGES], _PAGES_AHEAD)
        for name in in_use:
            limits.setdefault(name, self._limits[name])
        if options.rate and hosts:
            limits[_RATE] = demand[_RATE] = _WHOLE_RATE

        wants = dict.fromkeys(self.locks, Want(1, 1))
        for name, limit in limits.items():
            held, fair = in_use[name], self._fair_share(name, limit)
            wants[name] = Want(max(held, min(held + demand[name], fair)), limit, held)
        connections = self.connections
        connections.count_demand(hosts, options.concurrency)
        for address in connections.addresses.values():
            for name, limit, wanted, held in address.quotas(options.ip_connections):
                wants[name] = Want(min(wanted, self._fair_share(name, limit)), limit, held)
        self._grants, self._limits = self._crawl.store.reserve(self._worker, wants), limits

        granted = {name: grant.amount for name, grant in self._grants.items()}
        self.bucket.rate = options.rate and options.rate * granted.get(_RATE, 0) / _WHOLE_RATE
        for address in connections.addresses.values():
            base, extra = granted.pop(address.base_quota), granted.pop(address.extra_quota, 0)
            address.grant(base, extra, options.ip_connections)
        connections.wake_all(self._crawl.now())
        return self.grant(granted)

    def _fair_share(self, name: str, limit: int) -> int:
        last = self._grants.get(name)
        return ceil((limit - last.spent) / (last.rivals + 1)) if last else limit
