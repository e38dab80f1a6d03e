"""How a crawl is doing, from its counters and its workers' heartbeats. Nothing is scanned."""

import shutil
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from webcrawl.crawl.seed_files import unread_seeds
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import HostRecord, WorkerRecord
from webcrawl.options import Options
from webcrawl.policy.politeness import is_past_pause
from webcrawl.policy.steering import Steering
from webcrawl.report.bottleneck import bottleneck_of
from webcrawl.report.progress import urls_by_reason, urls_by_state
from webcrawl.report.wording import with_detail
from webcrawl.store.protocol import Counts, Store

_SILENT_SECONDS = 10.0  # a worker reports every second
_BUSIEST_HOSTS = 10
_CANDIDATE_HOSTS = 36
_PARKED_FOR_EACH_REASON = 3
RATES = ("pages", "requests", "failures", "bytes")
_TOTALS = (*RATES, "documents", "changed", "unchanged")
STATES = tuple(state for state in State if state is not State.LEASED)


@dataclass(frozen=True)
class ReasonRow:
    """How many URLs are in one state for one reason."""

    state: State
    reason: Reason
    urls: int
    meaning: str


@dataclass(frozen=True)
class HostRow:
    """One host in a status: its backlog, what it waits for, and its pace."""

    host: str
    urls: int  # queued, or waiting for a retry
    waits_for: str
    parked: Reason | None
    next_in: float  # seconds until the host may be asked again
    seconds_each: float  # at best, at its present pace


@dataclass(frozen=True)
class WorkerRow:
    """One worker, as of its last heartbeat."""

    name: str
    machine: str
    pid: int
    silent_for: float
    is_alive: bool
    hosts: int
    in_flight: int
    pages_per_second: float
    free_disk: int | None


@dataclass(frozen=True)
class Status:
    """What `webcrawl status` and the dashboard show. Its fields are those of the JSON."""

    at: float
    phase: str  # running, paused, stopped or finished
    totals: dict[str, int]
    rates: dict[str, float]  # a second, over the last half minute
    seconds_left: float | None
    free_disk: int | None  # the least of any worker's machine, or else of this one
    outage: bool  # of our own network
    states: dict[State, int]
    reasons: list[ReasonRow]
    waits: dict[str, int]  # leased hosts, by what they wait for
    hosts: list[HostRow]
    parked_hosts: dict[Reason, int]
    workers: list[WorkerRow]
    blocked: list[str]
    paused_hosts: list[str]
    is_paused: bool  # the whole crawl
    bottleneck: str | None  # what most limits a running crawl's pace
    advice: str  # on that
    unread_seeds: int  # about


def read_status(store: Store, options: Options, steering: Steering) -> Status:
    now, counts = store.now(), store.counts()
    workers = crawling_workers(store)
    living = [worker for worker in workers if is_alive(worker, now)]
    reports = [worker.report for worker in living]
    states = urls_by_state(counts)
    reasons = [ReasonRow(*key, n, key[1].phrase) for key, n in urls_by_reason(counts).most_common()]
    left = states[State.QUEUED] + states[State.WAITING]
    totals = {name: counts.stats.get(name, 0) for name in _TOTALS}
    rates = {name: sum(r.rates.get(name, 0.0) for r in reports) for name in RATES}
    hosts = _busiest_hosts(store, living, options, steering)
    unread = unread_seeds(store.read_values(), counts.stats)
    limit = None if steering.is_paused else bottleneck_of(reports, options, has_work=bool(left))
    if living:
        phase = "paused" if steering.is_paused else "running"
    else:
        phase = "stopped" if left or unread or workers else "finished"
    pages_left = None if options.max_pages is None else options.max_pages - totals["pages"]
    disks = [report.free_disk for report in reports if report.free_disk is not None]
    if not disks and Path(options.out).is_dir():
        disks = [shutil.disk_usage(options.out).free]
    return Status(
        at=now,
        phase=phase,
        totals=totals,
        rates=rates,
        seconds_left=time_left(left, pages_left, rates, hosts) if phase == "running" else None,
        free_disk=min(disks, default=None),
        outage=any(report.outage for report in reports),
        states={state: states[state] for state in STATES},
        reasons=sorted(reasons, key=lambda row: STATES.index(row.state)),
        waits=dict(sum((Counter(r.waits) for r in reports), Counter()).most_common()),
        hosts=hosts + _parked_hosts(store, counts, options),
        parked_hosts=counts.parked_hosts,
        workers=[_worker_row(worker, now) for worker in workers],
        blocked=[*sorted(steering.blocked_hosts), *(p.pattern for p in steering.blocked_patterns)],
        paused_hosts=sorted(steering.paused_hosts),
        is_paused=steering.is_paused,
        bottleneck=limit.name if limit else None,
        advice=limit.advice if limit else "",
        unread_seeds=unread,
    )


def crawling_workers(store: Store) -> list[WorkerRecord]:
    """Less the commands that have joined for a moment."""
    return [worker for worker in store.workers() if not worker.report.command]


def is_alive(worker: WorkerRecord, now: float) -> bool:
    return now < min(worker.expires, worker.report.at + _SILENT_SECONDS)


def time_left(
    urls: int, pages_left: int | None, rates: dict[str, float], hosts: list[HostRow]
) -> float | None:
    """At the present rate, unless one host's pace takes longer or max_pages comes first."""
    if not urls:
        return 0.0
    estimates = [host.next_in + (host.urls - 1) * host.seconds_each for host in hosts]
    if rates["requests"]:
        estimates.append(urls / rates["requests"])
    seconds = max(estimates, default=None)
    if seconds is not None and pages_left is not None and rates["pages"]:
        return min(seconds, max(pages_left, 0) / rates["pages"])
    return seconds


def _worker_row(worker: WorkerRecord, now: float) -> WorkerRow:
    report = worker.report
    return WorkerRow(
        name=worker.name,
        machine=report.machine,
        pid=report.pid,
        silent_for=max(now - report.at, 0.0),
        is_alive=is_alive(worker, now),
        hosts=report.hosts,
        in_flight=report.in_flight,
        pages_per_second=report.rates.get("pages", 0.0),
        free_disk=report.free_disk,
    )


def _busiest_hosts(
    store: Store, workers: list[WorkerRecord], options: Options, steering: Steering
) -> list[HostRow]:
    """Among those that the workers name. The store keeps no ranking, which each link would pay."""
    reported = [list(worker.report.busiest.items()) for worker in workers]
    ranked = sorted((rank, name) for names in reported for rank, (name, _) in enumerate(names))
    waits = {name: wait for names in reported for name, wait in names if wait}
    names = islice(dict.fromkeys(name for _, name in ranked), _CANDIDATE_HOSTS)
    hosts = [host for host in map(store.find_host, names) if host and not host.parked]
    hosts = sorted(filter(_backlog, hosts), key=_backlog, reverse=True)[:_BUSIEST_HOSTS]
    if steering.is_paused:
        waits = {host.name: "resume" for host in hosts}
    return [_host_row(host, waits.get(host.name), options, store.now()) for host in hosts]


def _parked_hosts(store: Store, counts: Counts, options: Options) -> list[HostRow]:
    return [
        _host_row(host, None, options, store.now())
        for reason in counts.parked_hosts
        for host in islice(store.parked_hosts(reason), _PARKED_FOR_EACH_REASON)
    ]


def _backlog(host: HostRecord) -> int:
    return host.queued + host.waiting


def _host_row(host: HostRecord, wait: str | None, options: Options, now: float) -> HostRow:
    from webcrawl.frontier.host_queue import HostQueue  # slow to import

    queue = HostQueue(host, options, now)  # the pace as a worker would work it out
    if host.parked:
        detail = host.state.detail
        wait = with_detail(host.parked.phrase, detail if detail != host.name else "")
    elif wait is None:
        is_crawl_delay = queue.crawl_delay > queue.delay
        wait = _wait_of_free_host(host, now, queue.pause, is_crawl_delay=is_crawl_delay)
    pause = max(queue.pause, queue.excessive_delay or 0.0)
    seconds_each = (pause + host.state.last_duration) / queue.connections
    next_in = max(host.next_at - now, 0.0)
    return HostRow(host.name, _backlog(host), wait, host.parked, next_in, seconds_each)


def _wait_of_free_host(host: HostRecord, now: float, pause: float, *, is_crawl_delay: bool) -> str:
    if host.waits_for:
        is_address = host.waits_for.partition(" ")[2] in host.state.addresses
        return "a shared address" if is_address else "the share of unproven hosts"
    if host.next_at <= now:
        return "a free worker" if host.queued else "a retry"
    if not is_past_pause(host.next_at, host.state.last_end, pause):
        return "Crawl-delay" if is_crawl_delay else "the delay"
    causes = [health.reason for health in host.state.health.values() if health.failures]
    return f"back-off: {Reason(causes[0]).phrase}" if causes else "back-off"
