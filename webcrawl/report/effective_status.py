"""Where URLs stand once their host's parking and the operator's steering are taken into account."""

from functools import lru_cache
from typing import NamedTuple

from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.policy.steering import Steering
from webcrawl.policy.urls import url_id
from webcrawl.store.protocol import Store

PENDING = (State.QUEUED, State.LEASED, State.WAITING)
STEERED = (Reason.BLOCKED, Reason.PAUSED)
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
        if hold := self._steering.hold_on(name):
            return EffectiveStatus(State.PARKED, *hold)
        host = self._store.find_host(name)
        if host and host.parked and host.parked not in STEERED:
            return EffectiveStatus(State.PARKED, host.parked, host.state.detail)
        return None


def find_url(store: Store, url: str) -> UrlRecord | None:
    return next(iter(store.find_urls([url_id(url)]).values()), None)


def final_record(store: Store, record: UrlRecord) -> UrlRecord:
    """Where a URL's redirects end, as far as they have been followed."""
    for _ in range(MAX_FOLLOWED):
        if not (found := record.meta.target and find_url(store, record.meta.target)):
            break
        record = found
    return record
