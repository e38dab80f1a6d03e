"""The hosts worth showing, and what each waits for."""

from dataclasses import dataclass
from itertools import islice

from webcrawl.frontier.host_queue import HostQueue
from webcrawl.model.reasons import Reason
from webcrawl.model.records import HostRecord, WorkerRecord
from webcrawl.options import Options
from webcrawl.policy.politeness import is_past_pause
from webcrawl.policy.steering import Steering
from webcrawl.report.wording import with_detail
from webcrawl.store.protocol import Counts, Store

_BUSIEST = 10
_CANDIDATES = 36
_PARKED_FOR_EACH_REASON = 3


@dataclass(frozen=True)
class HostRow:
    """One host in a status: its backlog, what it waits for, and its pace."""

    host: str
    urls: int  # queued, or waiting for a retry
    waits_for: str
    parked: Reason | None
    next_in: float  # seconds until the host may be asked again
    seconds_each: float  # at best, at its present pace


def busiest_hosts(
    store: Store, workers: list[WorkerRecord], options: Options, steering: Steering
) -> list[HostRow]:
    """Among those that the workers name. The store keeps no ranking, which each link would pay."""
    reported = [list(worker.report.busiest.items()) for worker in workers]
    ranked = sorted((rank, name) for names in reported for rank, (name, _) in enumerate(names))
    waits = {name: wait for names in reported for name, wait in names if wait}
    names = islice(dict.fromkeys(name for _, name in ranked), _CANDIDATES)
    hosts = [host for host in map(store.find_host, names) if host and not host.parked]
    hosts = sorted(filter(_backlog, hosts), key=_backlog, reverse=True)[:_BUSIEST]
    if steering.is_paused:
        waits = {host.name: "resume" for host in hosts}
    return [_row(host, waits.get(host.name), options, store.now()) for host in hosts]


def parked_hosts(store: Store, counts: Counts, options: Options) -> list[HostRow]:
    return [
        _row(host, None, options, store.now())
        for reason in counts.parked_hosts
        for host in islice(store.parked_hosts(reason), _PARKED_FOR_EACH_REASON)
    ]


def _backlog(host: HostRecord) -> int:
    return host.queued + host.waiting


def _row(host: HostRecord, wait: str | None, options: Options, now: float) -> HostRow:
    queue = HostQueue(host, options, now)  # the pace as a worker would work it out
    if host.parked:
        detail = host.state.detail
        wait = with_detail(host.parked.phrase, detail if detail != host.name else "")
    elif wait is None:
        wait = _wait_of_free_host(host, queue, now)
    pause = max(queue.pause, queue.excessive_delay or 0.0)
    seconds_each = (pause + host.state.last_duration) / queue.connections
    next_in = max(host.next_at - now, 0.0)
    return HostRow(host.name, _backlog(host), wait, host.parked, next_in, seconds_each)


def _wait_of_free_host(host: HostRecord, queue: HostQueue, now: float) -> str:
    if host.next_at <= now:
        return "a free worker" if host.queued else "a retry"
    if not is_past_pause(host.next_at, host.state.last_end, queue.pause):
        return "Crawl-delay" if queue.crawl_delay > queue.delay else "the delay"
    causes = [health.reason for health in host.state.health.values() if health.failures]
    return f"back-off: {Reason(causes[0]).phrase}" if causes else "back-off"
