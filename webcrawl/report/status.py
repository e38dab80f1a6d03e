"""How a crawl is doing, from its counters and its workers' heartbeats. Nothing is scanned."""

import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import WorkerRecord
from webcrawl.options import Options
from webcrawl.policy.steering import Steering
from webcrawl.report.hosts import HostRow, busiest_hosts, parked_hosts
from webcrawl.report.progress import urls_by_reason, urls_by_state
from webcrawl.store.protocol import Store

_SILENT_SECONDS = 10.0  # a worker reports every second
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
    hosts = busiest_hosts(store, living, options, steering)
    if living:
        phase = "paused" if steering.is_paused else "running"
    else:
        phase = "stopped" if left or workers else "finished"
    pages_left = None if options.max_pages is None else options.max_pages - totals["pages"]
    disks = [report.free_disk for report in reports if report.free_disk is not None]
    return Status(
        at=now,
        phase=phase,
        totals=totals,
        rates=rates,
        seconds_left=time_left(left, pages_left, rates, hosts) if phase == "running" else None,
        free_disk=min(disks) if disks else _free_disk(Path(options.out)),
        outage=any(report.outage for report in reports),
        states={state: states[state] for state in STATES},
        reasons=sorted(reasons, key=lambda row: STATES.index(row.state)),
        waits=dict(sum((Counter(r.waits) for r in reports), Counter()).most_common()),
        hosts=hosts + parked_hosts(store, counts, options),
        parked_hosts=counts.parked_hosts,
        workers=[_worker_row(worker, now) for worker in workers],
        blocked=[*sorted(steering.blocked_hosts), *(p.pattern for p in steering.blocked_patterns)],
        paused_hosts=sorted(steering.paused_hosts),
        is_paused=steering.is_paused,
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


def _free_disk(out: Path) -> int | None:
    return shutil.disk_usage(out).free if out.is_dir() else None
