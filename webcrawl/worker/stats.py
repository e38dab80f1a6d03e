"""What a worker says of itself in its heartbeat, so that `status` has nothing to scan or time."""

import shutil
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from heapq import nlargest
from itertools import islice
from pathlib import Path

from webcrawl.crawl.crawl import Crawl
from webcrawl.frontier.address import Address
from webcrawl.frontier.connections import Connections
from webcrawl.frontier.frontier import Frontier
from webcrawl.frontier.host_queue import HostQueue
from webcrawl.model.records import WorkerReport
from webcrawl.policy.politeness import is_past_pause
from webcrawl.policy.standing import FIRST_CONTACT, Standing

_RATED = ("pages", "requests", "failures", "bytes")
_RATE_SECONDS = 30.0
_ERROR_SECONDS, _ERROR_REQUESTS = 5.0, 20  # the least that an error rate is taken over
_BUSIEST = 12
_CROWDED = 3
_CPU_SAMPLES = 10
_SCHEDULING = Path("/proc/thread-self/schedstat")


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
        self._error_share: float | None = None
        self._free_disk: int | None = None
        self.cpu = self._store_wait = self._waited = self._waited_before_round = 0.0
        self._cpu_samples = deque([(crawl.now(), _busy_seconds(), 0.0)], _CPU_SAMPLES)

    def inherit(self, busiest: Iterable[str]) -> None:
        """From the workers before it, so that a host in a long pause outlasts a restart."""
        for name in islice(dict.fromkeys(busiest), 2 * _BUSIEST):
            self._recount_host(name)

    def count(self, stats: Counter[str]) -> None:
        """Add the stats of one commit."""
        self._totals.update(stats)

    def begin_round(self) -> float:
        """Returns the seconds that the last round waited."""
        before, self._waited_before_round = self._waited_before_round, self._waited
        return self._waited - before

    @contextmanager
    def counting_waits(self) -> Iterator[None]:
        """Around calls that block on the store or the disk."""
        idle = time.monotonic() - _busy_seconds()
        yield
        self._waited += max(0.0, time.monotonic() - _busy_seconds() - idle)

    def report(self, *, is_busy: bool) -> WorkerReport:
        now, hosts, politeness = self._crawl.now(), self._hosts, self._frontier.politeness
        self._backlogs = {name: host.backlog for name, host in hosts.items()} | self._backlogs
        if now - self._samples[-1][0] >= 1 or not self._rates:
            self._recount()
            self._sample(now)
        self._backlogs = {name: self._backlogs[name] for name in self.busiest()}
        ready_at, connections = politeness.ready_at(now), self._frontier.connections
        is_at_limit = politeness.in_flight >= self._crawl.options.concurrency
        turn = "a turn" if ready_at <= now else "concurrency" if is_at_limit else "rate"
        waits = {name: _wait_of(host, now, connections) or turn for name, host in hosts.items()}
        failing = (name for name, host in hosts.items() if host.standing is Standing.FAILING)
        crowded = nlargest(_CROWDED, connections.addresses.values(), key=Address.count_waiters)
        overdue = (host for host in hosts.values() if _is_overdue(host, now))
        return WorkerReport(
            busy=is_busy,
            hosts=len(hosts),
            full=self._frontier.leases.is_full,
            in_flight=politeness.in_flight,
            outage=politeness.outage.is_on(now),
            free_disk=self._free_disk,
            rates=self._rates,
            error_share=self._error_share,
            waits=dict(Counter(waits.values())),
            failing=dict(Counter(map(waits.__getitem__, failing))),
            busiest={name: waits.get(name) for name in self._backlogs},
            overdue={host.name: host.asked_at for host in islice(overdue, _BUSIEST)},
            cpu=self.cpu,
            store_wait=self._store_wait,
            crowded={address.name: address.limit for address in crowded if any(address.waiters)},
        )

    def busiest(self) -> list[str]:
        return nlargest(_BUSIEST, self._backlogs, key=self._backlogs.__getitem__)

    def _recount(self) -> None:
        """Ask the store about one of the busiest hosts or one of the leased, each in turn."""
        self._turn += 1
        if groups := [names for names in (self.busiest(), list(self._hosts)) if names]:
            names = groups[self._turn % len(groups)]
            self._recount_host(names[self._turn // 2 % len(names)])

    def _recount_host(self, name: str) -> None:
        if record := self._crawl.store.find_host(name):
            self._backlogs[name] = 0 if record.parked else record.backlog
            if name in self._hosts:
                self._hosts[name].backlog = self._backlogs[name]

    def _sample(self, now: float) -> None:
        while len(self._samples) > 1 and self._samples[1][0] <= now - _RATE_SECONDS:
            self._samples.popleft()
        then, before = self._samples[0]
        self._samples.append((now, self._totals.copy()))
        self._rates = {n: (self._totals[n] - before[n]) / max(now - then, 1) for n in _RATED}
        self._sample_errors(now)
        self._cpu_samples.append((now, busy := _busy_seconds(), self._waited))
        then, busy_then, waited_then = self._cpu_samples[0]
        self.cpu = min(1.0, (busy - busy_then) / max(now - then, 1))
        self._store_wait = min(1.0, (self._waited - waited_then) / max(now - then, 1))
        with suppress(OSError):
            self._free_disk = shutil.disk_usage(self._crawl.out).free

    def _sample_errors(self, now: float) -> None:
        """Looks back no further than it must, and keeps the last share while nothing is sent."""
        for then, before in reversed(self._samples):
            failures = self._totals["failures"] - before["failures"]
            # A failed look-up is no request.
            if attempts := max(self._totals["requests"] - before["requests"], failures):
                self._error_share = failures / attempts
            if attempts >= _ERROR_REQUESTS and now - then >= _ERROR_SECONDS:
                return


def _is_overdue(host: HostQueue, now: float) -> bool:
    usual = 0.0 if host.state.misses else host.state.last_duration
    return bool(host.in_flight) and now - host.asked_at > FIRST_CONTACT + 3 * usual


def _busy_seconds() -> float:
    """This thread's time on a core and, on Linux, in the queue for one."""
    with suppress(OSError):
        return time.thread_time() + int(_SCHEDULING.read_text().split()[1]) / 1e9
    return time.thread_time()


def _wait_of(host: HostQueue, now: float, connections: Connections) -> str | None:
    """None if only its turn."""
    slots = connections.awaited_by(host)
    if host.is_resolving or slots is connections.lookups:
        return "DNS"
    if slots is connections.requests:
        return "concurrency" if sum(slots.in_use) >= slots.limit else "the share of unproven hosts"
    if isinstance(slots, Address) and slots.hosts > 1:
        return "a shared address"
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
    return "a retry" if host.urls and host.urls[0].due else None
