"""The hosts worth showing, and what each waits for."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from webcrawl.model.reasons import Reason
from webcrawl.model.records import HostRecord, WorkerRecord
from webcrawl.options import Options
from webcrawl.policy.politeness import is_past_pause, pause_after
from webcrawl.policy.robots import Robots
from webcrawl.policy.steering import Steering
from webcrawl.store.protocol import Counts, Store

_BUSIEST = 10
_CANDIDATES = 36
_PARKED_FOR_EACH_REASON = 3


@dataclass(frozen=True)
class HostRow:
    host: str
    urls: int  # queued, or waiting for a retry
    waits_for: str
    parked: Reason | None
    next_in: float  # seconds until it may be asked again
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


@lru_cache(64)  # a dashboard asks again every two seconds
def _crawl_delay(robots: str, user_agent: str) -> float:
    return (Robots(robots, user_agent).crawl_delay or 0.0) if "delay" in robots.lower() else 0.0


def _row(host: HostRecord, wait: str | None, options: Options, now: float) -> HostRow:
    override = options.override_for(host.name)
    delay = options.delay if override.delay is None else override.delay
    texts = (rules.robots for rules in (host.rules or {}).values())
    crawl_delay = max((_crawl_delay(text, options.user_agent) for text in texts), default=0.0)
    duration = host.state.last_duration
    pause = pause_after(duration, delay, crawl_delay, options.delay_factor)
    if host.parked:
        detail = host.state.detail
        wait = host.parked.phrase + (f" ({detail})" if detail and detail != host.name else "")
    elif wait is None:
        wait = _wait_of_free_host(host, now, pause, is_crawl_delay=crawl_delay > delay)
    seconds_each = (pause + duration) / (override.connections or options.host_connections)
    next_in = max(host.next_at - now, 0.0)
    return HostRow(host.name, _backlog(host), wait, host.parked, next_in, seconds_each)


def _wait_of_free_host(host: HostRecord, now: float, pause: float, *, is_crawl_delay: bool) -> str:
    if host.next_at <= now:
        return "a free worker" if host.queued else "a retry"
    if not is_past_pause(host.next_at, host.state.last_end, pause):
        return "Crawl-delay" if is_crawl_delay else "the delay"
    causes = [health.reason for health in host.state.health.values() if health.failures]
    return f"back-off: {Reason(causes[0]).phrase}" if causes else "back-off"
