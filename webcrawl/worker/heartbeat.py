"""What a worker says of itself in its heartbeat, so that `status` has nothing to scan or time."""

import shutil
from collections import Counter, deque
from collections.abc import Iterable, Mapping
from heapq import nlargest
from typing import Any

from webcrawl.worker.crawl import Crawl
from webcrawl.worker.hosts import HeldHost
from webcrawl.worker.outbound.traffic import Traffic

_RATED = ("pages", "requests", "failures", "bytes")
_RATE_SECONDS = 30.0
_BUSIEST = 12


class Watch:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._totals: Counter[str] = Counter()
        self._samples = deque([(crawl.store.now(), self._totals.copy())])
        # A host that must wait long is not held, yet it is the one that people ask about.
        self._backlogs: dict[str, int] = {}
        self._turn = 0
        self._costly: dict[str, Any] = {}

    def count(self, stats: Counter[str]) -> None:
        """Those of each commit."""
        self._totals.update(stats)

    def report(self, hosts: Mapping[str, HeldHost], traffic: Traffic, now: float) -> dict[str, Any]:
        is_throttled = traffic.ready_at(now) > now
        self._backlogs = {name: host.backlog for name, host in hosts.items()} | self._backlogs
        if now - self._samples[-1][0] >= 1 or not self._costly:
            self._recount(hosts)
            self._costly = {"rates": self._rates(now), "free_disk": self._free_disk()}
        busiest = nlargest(_BUSIEST, self._backlogs, key=self._backlogs.__getitem__)
        self._backlogs = {name: self._backlogs[name] for name in busiest}
        return self._costly | {
            "waits": describe_waits(hosts.values(), traffic, now),
            "busiest": {
                name: _wait_of(hosts[name], now, is_throttled) if name in hosts else None
                for name in busiest
            },
        }

    def _recount(self, hosts: Mapping[str, HeldHost]) -> None:
        """One of the busiest and one of the held each time, in turn."""
        self._turn += 1
        busiest = nlargest(_BUSIEST, self._backlogs, key=self._backlogs.__getitem__)
        for name in {names[self._turn % len(names)] for names in (busiest, list(hosts)) if names}:
            if record := self._crawl.store.find_host(name):
                self._backlogs[name] = 0 if record.parked else record.queued + record.waiting
                if name in hosts:
                    hosts[name].backlog = self._backlogs[name]

    def _rates(self, now: float) -> dict[str, float]:
        while len(self._samples) > 1 and self._samples[1][0] <= now - _RATE_SECONDS:
            self._samples.popleft()
        then, before = self._samples[0]
        self._samples.append((now, self._totals.copy()))
        return {name: (self._totals[name] - before[name]) / max(now - then, 1) for name in _RATED}

    def _free_disk(self) -> int | None:
        try:
            return shutil.disk_usage(self._crawl.out).free
        except OSError:
            return None


def describe_waits(hosts: Iterable[HeldHost], traffic: Traffic, now: float) -> dict[str, int]:
    is_throttled = traffic.ready_at(now) > now
    return dict(Counter(_wait_of(host, now, is_throttled) for host in hosts))


def _wait_of(host: HeldHost, now: float, is_throttled: bool) -> str:
    if host.resolving:
        return "DNS"
    if host.learning:
        return "robots.txt"
    if host.open_jobs:
        return "replies"
    if host.next_at > now:
        if host.next_at > host.last_end + 1.1 * host.pause + 0.2:
            return "back-off"
        return "Crawl-delay" if host.crawl_delay > host.delay else "the delay"
    if host.short_of:
        return "ip_connections" if host.short_of == host.address_limit else "a page budget"
    if host.urls and host.urls[0].due:
        return "a retry"
    return "rate or concurrency" if is_throttled else "a turn"
