"""The hosts that a status names: the failing, the parked, and those with the most URLs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from heapq import nlargest
from itertools import chain, islice

from webcrawl.model.host_state import Health
from webcrawl.model.reasons import Reason
from webcrawl.model.records import HostRecord, WorkerRecord
from webcrawl.options import Options
from webcrawl.policy.giving_up import given_up_at
from webcrawl.policy.politeness import is_past_pause, pause_after
from webcrawl.policy.steering import Steering
from webcrawl.report.effective_status import PENDING, next_try
from webcrawl.report.wording import span, with_detail
from webcrawl.store.protocol import Counts, Store

_BUSIEST = 10
_CANDIDATES = 36
_FAILING_FOR_EACH_REASON = 10
_PARKED_FOR_EACH_REASON = 3
_PLAYED_URLS = 200


@dataclass(frozen=True)
class HostRow:
    """One host in a status: its backlog, what it waits for, and its pace."""

    host: str
    urls: int  # queued, or waiting for a retry
    waits_for: str
    parked: Reason | None
    failing: Reason | None
    next_in: float  # seconds until the host may be asked again
    seconds_each: float  # at best, at its present pace
    seconds_left: float  # at that pace or, if it is failing, until it is given up


def host_rows(
    store: Store, counts: Counts, workers: list[WorkerRecord], options: Options, steering: Steering
) -> list[HostRow]:
    """Hosts in trouble come first."""
    failing = (islice(store.failing_hosts(why), _FAILING_FOR_EACH_REASON) for why in counts.failing)
    parked = (
        islice(store.parked_hosts(why), _PARKED_FOR_EACH_REASON) for why in counts.parked_hosts
    )
    busiest = _busiest(store, workers)
    waits = {name: wait for w in workers for name, wait in w.report.busiest.items() if wait}
    if steering.is_paused:
        waits = {host.name: "resume" for host in busiest}
    hosts = chain(*failing, *parked, busiest)
    overdue = {name: at for worker in workers for name, at in worker.report.overdue.items()}
    return [host_row(store, h, options, waits.get(h.name), overdue.get(h.name)) for h in hosts]


def _busiest(store: Store, workers: list[WorkerRecord]) -> list[HostRecord]:
    """Among those that the workers name. The store keeps no ranking, which each link would pay."""
    ranked = sorted(pair for worker in workers for pair in enumerate(worker.report.busiest))
    names = islice(dict.fromkeys(name for _, name in ranked), _CANDIDATES)
    found = filter(None, map(store.find_host, names))
    hosts = (host for host in found if host.backlog and not (host.parked or host.failure))
    return nlargest(_BUSIEST, hosts, key=lambda host: host.backlog)


def host_row(
    store: Store,
    host: HostRecord,
    options: Options,
    wait: str | None = None,
    overdue_since: float | None = None,
) -> HostRow:
    """Its worker says what it waits for, and when it was asked if its reply is overdue."""
    from webcrawl.frontier.host_queue import HostQueue  # slow to import

    now, urls, failure = store.now(), host.backlog, None if host.parked else host.failure
    queue = HostQueue(host, options, now)  # the pace as a worker would work it out
    if host.parked or failure:
        reason, detail = failure.cause if failure else (host.parked, host.state.detail)
        assert reason
        wait = with_detail(reason.phrase, detail if detail != host.name else "")
    elif overdue_since:
        wait = f"a reply that has taken {span(now - overdue_since)}"
    elif wait is None:
        is_crawl_delay = queue.crawl_delay > queue.delay
        wait = _wait_of_free_host(host, now, queue.pause, is_crawl_delay=is_crawl_delay)
    pause = max(queue.pause, queue.excessive_delay or 0.0)
    seconds_each = (pause + host.state.last_duration) / queue.connections
    next_in = max(next_try(store, host) - now, 0.0)
    seconds_left = next_in + (urls - 1) * seconds_each

    def until_given_up(health: Health, retries: Iterable[tuple[float, int, int]]) -> float:
        is_silent = health.reason == Reason.TIMEOUT
        duration = options.timeout if is_silent else host.state.last_duration
        pause = pause_after(duration, queue.delay, queue.crawl_delay, options.delay_factor)
        start = overdue_since or max(host.next_at, now)
        return max(given_up_at(health, retries, start, duration, pause, options) - now, 0.0)

    # A server that has only asked for a pause can be expected to answer after it.
    if failure and (failure.is_failing or failure.reason != Reason.RATE_LIMITED):
        seconds_left = until_given_up(failure, _retries(store, host))
    elif overdue_since:  # that one request is taken to time out at each attempt
        seconds_left += until_given_up(Health(reason=Reason.TIMEOUT), [(0.0, 0, 0)])
    failing = Reason(failure.reason) if failure else None
    return HostRow(host.name, urls, wait, host.parked, failing, next_in, seconds_each, seconds_left)


def _retries(store: Store, host: HostRecord) -> Iterator[tuple[float, int, int]]:
    """Its URLs, for `given_up_at`. Those that are not known to have failed count as untried."""
    assert host.failure
    failed = store.find_urls([(host.name, key) for key in host.failure.failing_urls]).values()
    left = [url for url in failed if url.state in PENDING]
    yield from ((url.due or 0.0, url.attempts, url.key) for url in left)
    yield from ((0.0, 0, key) for key in range(min(host.backlog - len(left), _PLAYED_URLS)))


def _wait_of_free_host(host: HostRecord, now: float, pause: float, *, is_crawl_delay: bool) -> str:
    if host.waits_for:
        is_address = host.waits_for.partition(" ")[2] in host.state.addresses
        return "a shared address" if is_address else "the share of unproven hosts"
    if host.next_at <= now:
        return "a free worker" if host.queued else "a retry"
    if not is_past_pause(host.next_at, host.state.last_end, pause):
        return "Crawl-delay" if is_crawl_delay else "the delay"
    return "back-off"
