"""Where URLs stand once their host's parking and the operator's steering are taken into account."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from webcrawl.model.reasons import STEERED, Reason, State
from webcrawl.model.records import HostRecord, UrlRecord
from webcrawl.policy.steering import Steering
from webcrawl.policy.urls import url_id
from webcrawl.store.protocol import Store

PENDING = (State.QUEUED, State.LEASED, State.WAITING)
MAX_FOLLOWED = 25  # stored redirects, which may form a loop


class EffectiveStatus(NamedTuple):
    """A URL's state as the user should see it, which may differ from the stored one."""

    state: State
    reason: Reason
    detail: str


class EffectiveStatuses:
    """Gives each URL's effective status. Steering counts even before a worker comes to the URL."""

    def __init__(self, store: Store, steering: Steering) -> None:
        self._store = store
        self._steering = steering
        self._parking = lru_cache(10_000)(self._read_parking)

    def of(self, record: UrlRecord) -> EffectiveStatus:
        if record.state in PENDING:
            if parking := self._parking(record.host):
                return parking
            if pattern := self._steering.pattern_against(record.url):
                return EffectiveStatus(State.REFUSED, Reason.BLOCKED, pattern)
        state = State.QUEUED if record.state is State.LEASED else record.state
        return EffectiveStatus(state, record.reason, record.meta.detail)

    def _read_parking(self, name: str) -> EffectiveStatus | None:
        return parking_of(self._store.find_host(name) or HostRecord(name), self._steering)


def parking_of(host: HostRecord, steering: Steering) -> EffectiveStatus | None:
    if hold := steering.hold_on(host.name):
        return EffectiveStatus(State.PARKED, *hold)
    if host.parked and host.parked not in STEERED:
        return EffectiveStatus(State.PARKED, host.parked, host.state.detail)
    return None


def next_try(store: Store, host: HostRecord) -> float:
    """The earliest time of its next request. With nothing queued, that is its first retry."""
    dues = []
    if host.failure and not host.queued:
        failed = store.find_urls([(host.name, key) for key in host.failure.failing_urls])
        dues = [url.due for url in failed.values() if url.state is State.WAITING and url.due]
    return max(host.next_at, min(dues, default=0.0))


def find_url(store: Store, url: str) -> UrlRecord | None:
    return next(iter(store.find_urls([url_id(url)]).values()), None)


def final_records(store: Store, records: Sequence[UrlRecord]) -> list[UrlRecord]:
    """Where each URL's redirects end, as far as they have been followed."""
    ends, moving = list(records), list(range(len(records)))
    for _ in range(MAX_FOLLOWED):
        targets = {n: url_id(target) for n in moving if (target := ends[n].meta.target)}
        if not (found := targets and store.find_urls(set(targets.values()))):
            break
        moving = [n for n, target in targets.items() if target in found]
        for n in moving:
            ends[n] = found[targets[n]]
    return ends
