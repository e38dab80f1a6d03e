"""What a worker says of itself in its heartbeat, so that `status` has nothing to scan or time."""

import shutil
from collections import Counter, deque
from contextlib import suppress
from heapq import nlargest

from webcrawl.crawl.crawl import Crawl
from webcrawl.frontier.frontier import Frontier
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.model.records import WorkerReport
from webcrawl.policy.politeness import is_past_pause

_RATED = ("pages", "requests", "failures", "bytes")
_RATE_SECONDS = 30.0
_BUSIEST = 12


class WorkerStats:
    """Keeps one worker's recent rates, and a ranking of the hosts with the most URLs."""

    def __init__(self, crawl: Crawl, frontier: Frontier) -> None:
        self._crawl, self._frontier, self._hosts = crawl, frontier, frontier.back_queues.table
        self._totals: Counter[str] = Counter()
        self._samples = deque([(crawl.now(), self._totals.copy())])
        # A host that must wait long is not leased, yet it is the one that people ask about.
        self._backlogs: dict[str, int] = {}
        self._turn = 0
        self._rates: dict[str, float] = {}
        self._free_disk: int | None = None

    def count(self, stats: Counter[str]) -> None:
        """Add the stats of one commit."""
        self._totals.update(stats)

    def report(self, *, is_busy: bool) -> WorkerReport:
        now, hosts, politeness = self._crawl.now(), self._hosts, self._frontier.politeness
        self._backlogs = {name: host.backlog for name, host in hosts.items()} | self._backlogs
        if now - self._samples[-1][0] >= 1 or not self._rates:
            self._recount()
            self._sample(now)
        self._backlogs = {name: self._backlogs[name] for name in self._busiest()}
        is_throttled = politeness.ready_at(now) > now
        waits = {name: _wait_of(host, now, is_throttled) for name, host in hosts.items()}
        return WorkerReport(
            busy=is_busy,
            hosts=len(hosts),
            full=self._frontier.leases.is_full,
            in_flight=politeness.in_flight,
            outage=politeness.outage.is_on(now),
            free_disk=self._free_disk,
            rates=self._rates,
            waits=dict(Counter(waits.values())),
            busiest={name: waits.get(name) for name in self._backlogs},
        )

    def _busiest(self) -> list[str]:
        return nlargest(_BUSIEST, self._backlogs, key=self._backlogs.__getitem__)

    def _recount(self) -> None:
        """Ask the store about one of the busiest hosts and one of the leased, each in turn."""
        self._turn += 1
        groups = self._busiest(), list(self._hosts)
        for name in {names[self._turn % len(names)] for names in groups if names}:
            if record := self._crawl.store.find_host(name):
                self._backlogs[name] = 0 if record.parked else record.queued + record.waiting
                if name in self._hosts:
                    self._hosts[name].backlog = self._backlogs[name]

    def _sample(self, now: float) -> None:
        while len(self._samples) > 1 and self._samples[1][0] <= now - _RATE_SECONDS:
            self._samples.popleft()
        then, before = self._samples[0]
        self._samples.append((now, self._totals.copy()))
        self._rates = {n: (self._totals[n] - before[n]) / max(now - then, 1) for n in _RATED}
        with suppress(OSError):
            self._free_disk = shutil.disk_usage(self._crawl.out).free


def _wait_of(host: HostQueue, now: float, is_throttled: bool) -> str:
    if host.is_resolving:
        return "DNS"
    if host.is_reading_rules:
        return "robots.txt"
    if host.open_requests:
        return "replies"
    if host.next_at > now:
        if is_past_pause(host.next_at, host.state.last_end, host.pause):
            return "back-off"
        return "Crawl-delay" if host.crawl_delay > host.delay else "the delay"
    if host.short_of:
        return "a page budget"
    if host.urls and host.urls[0].due:
        return "a retry"
    return "rate or concurrency" if is_throttled else "a turn"
