"""How a crawl is doing, from its counters and its workers' heartbeats. Nothing is scanned."""

import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from webcrawl.crawl.crawl import Crawl
from webcrawl.crawl.seed_files import unread_seeds
from webcrawl.model.reasons import FAILURES, Reason, State
from webcrawl.model.records import WorkerRecord, WorkerReport
from webcrawl.options import Options
from webcrawl.report.bottleneck import bottleneck_of
from webcrawl.report.hosts import HostRow, host_rows
from webcrawl.report.phase import Phase, idle_phase, live_phase
from webcrawl.report.progress import only_failing_are_left, urls_by_reason, urls_by_state, urls_left
from webcrawl.report.workers import crawling_workers, is_alive
from webcrawl.store.protocol import Counts

_LEAST_WEIGHT = 1e-6  # of a worker that has sent no request lately
RATES = ("pages", "requests", "failures", "bytes")
_TOTALS = (*RATES, "documents", "displaced", "changed", "unchanged")
STATES = tuple(state for state in State if state is not State.LEASED)


@dataclass(frozen=True)
class ReasonRow:
    """How many URLs are in one state for one reason."""

    state: State
    reason: Reason
    urls: int
    meaning: str


@dataclass
class ErrorRow:
    """The URLs that are dead, waiting or held up for one failure, and the hosts that have it."""

    reason: Reason
    meaning: str
    urls: int = 0
    hosts: int = 0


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
    phase: str  # running, stalled, paused, stopped or finished
    cause: str  # a sentence, unless all is well
    next_step: str
    totals: dict[str, int]
    rates: dict[str, float]  # a second, over the last half minute
    error_share: float | None  # of the latest requests
    seconds_left: float | None
    seconds_left_without_failing: float | None  # None unless failing hosts take the longest
    free_disk: int | None  # the least of any worker's machine, or else of this one
    outage: bool  # of our own network
    states: dict[State, int]
    reasons: list[ReasonRow]
    errors: list[ErrorRow]
    waits: dict[str, int]  # leased hosts, by what they wait for
    hosts: list[HostRow]
    parked_hosts: dict[Reason, int]
    failing_hosts: dict[Reason, int]
    workers: list[WorkerRow]
    blocked: list[str]
    paused_hosts: list[str]
    is_paused: bool  # the whole crawl
    bottleneck: str | None  # what most limits a running crawl's pace
    advice: str  # on that
    unread_seeds: int  # about

    @property
    def has_workers(self) -> bool:
        return any(worker.is_alive for worker in self.workers)


def read_status(crawl: Crawl) -> Status:
    store, options, steering = crawl.store, crawl.options, crawl.steering
    workers, now, counts = crawling_workers(store), store.now(), store.counts()
    living = [worker for worker in workers if is_alive(worker, now)]
    reports = [worker.report for worker in living]
    states = urls_by_state(counts)
    reasons = [ReasonRow(*key, n, key[1].phrase) for key, n in urls_by_reason(counts).most_common()]
    left = urls_left(counts)
    totals = {name: counts.stats.get(name, 0) for name in _TOTALS}
    unread = unread_seeds(crawl.values, counts.stats)
    if living:
        phase = live_phase(crawl, counts, reports, unread)
    else:
        phase = idle_phase(crawl, counts, unread, was_killed=bool(workers))
    hosts = host_rows(store, counts, living, options, steering)
    pages_left = None if options.max_pages is None else options.max_pages - totals["pages"]
    healthy, is_all_failing = left - counts.failing_urls, only_failing_are_left(counts)
    rates = _rates(reports, phase, is_all_failing=is_all_failing)
    limit = None
    if phase.name != "paused":
        limit = bottleneck_of(reports, options, has_work=left > 0, is_all_failing=is_all_failing)
    seconds_left = sooner = None
    if phase.name == "running":
        seconds_left = time_left(healthy, pages_left, rates, hosts) if left else 0.0
        sooner = time_left(healthy, pages_left, rates, [h for h in hosts if not h.failing])
    return Status(
        at=now,
        phase=phase.name,
        cause=phase.cause,
        next_step=phase.next_step,
        totals=totals,
        rates=rates,
        error_share=None if phase.name == "paused" else _error_share(reports),
        seconds_left=seconds_left,
        seconds_left_without_failing=sooner if left and sooner != seconds_left else None,
        free_disk=_free_disk(reports, options),
        outage=any(report.outage for report in reports),
        states={state: states[state] for state in STATES},
        reasons=sorted(reasons, key=lambda row: STATES.index(row.state)),
        errors=_errors(counts),
        waits=dict(sum((Counter(r.waits) for r in reports), Counter()).most_common()),
        hosts=hosts,
        parked_hosts=counts.parked_hosts,
        failing_hosts=dict(counts.failing_hosts),
        workers=[_worker_row(worker, now, rates) for worker in workers],
        blocked=[
            *sorted(steering.blocked_hosts),
            *steering.blocked_lists,
            *(p.pattern for p in steering.blocked_patterns),
        ],
        paused_hosts=sorted(steering.paused_hosts),
        is_paused=steering.is_paused,
        bottleneck=limit.name if limit else None,
        advice=limit.advice if limit else "",
        unread_seeds=unread,
    )


def time_left(
    urls: int, pages_left: int | None, rates: dict[str, float], hosts: list[HostRow]
) -> float | None:
    """At the present rate, unless one host takes longer or max_pages comes first.

    `urls` are those of the hosts that are not failing.
    """
    estimates = [host.seconds_left for host in hosts if not host.parked]
    if rates["requests"] and urls > 0:
        estimates.append(urls / rates["requests"])
    seconds = max(estimates, default=None)
    if seconds is not None and pages_left is not None and rates["pages"] and urls >= pages_left:
        return min(seconds, max(pages_left, 0) / rates["pages"])
    return seconds


def _rates(reports: list[WorkerReport], phase: Phase, *, is_all_failing: bool) -> dict[str, float]:
    """The workers' figures look back half a minute, so they would outlast a pause or a stall."""
    rates = dict.fromkeys(RATES, 0.0)
    if phase.name == "paused":
        return rates
    for name in ("requests", "failures") if phase.name == "stalled" or is_all_failing else RATES:
        rates[name] = sum(report.rates.get(name, 0.0) for report in reports)
    return rates


def _error_share(reports: list[WorkerReport]) -> float | None:
    known = [report for report in reports if report.error_share is not None]
    weights = [report.rates.get("requests", 0.0) + _LEAST_WEIGHT for report in known]
    return fmean([report.error_share or 0.0 for report in known], weights) if known else None


def _free_disk(reports: list[WorkerReport], options: Options) -> int | None:
    disks = [report.free_disk for report in reports if report.free_disk is not None]
    if not disks and Path(options.out).is_dir():
        disks = [shutil.disk_usage(options.out).free]
    return min(disks, default=None)


def _errors(counts: Counts) -> list[ErrorRow]:
    rows = {reason: ErrorRow(reason, reason.phrase) for reason in Reason}
    for (state, reason), urls in urls_by_reason(counts).items():
        if state is State.DEAD or (state in (State.WAITING, State.PARKED) and reason in FAILURES):
            rows[reason].urls += urls
    for reason in FAILURES.intersection(counts.parked_hosts):
        rows[reason].hosts += counts.parked_hosts[reason]
    for reason, failing in counts.failing.items():  # their waiting URLs are counted above
        rows[reason].hosts += failing.hosts
        rows[reason].urls += failing.queued
    found = (row for row in rows.values() if row.urls or row.hosts)
    return sorted(found, key=lambda row: (row.hosts, row.urls), reverse=True)


def _worker_row(worker: WorkerRecord, now: float, rates: dict[str, float]) -> WorkerRow:
    report = worker.report
    return WorkerRow(
        name=worker.name,
        machine=report.machine,
        pid=report.pid,
        silent_for=max(now - report.at, 0.0),
        is_alive=is_alive(worker, now),
        hosts=report.hosts,
        in_flight=report.in_flight,
        pages_per_second=min(report.rates.get("pages", 0.0), rates["pages"]),
        free_disk=report.free_disk,
    )
