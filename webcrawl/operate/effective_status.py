"""Where URLs stand once their host's parking and the operator's steering are taken into account."""

from functools import lru_cache
from typing import NamedTuple

from webcrawl.crawl.crawl import Crawl
from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord

PENDING = (State.QUEUED, State.LEASED, State.WAITING)
STEERED = (Reason.BLOCKED, Reason.PAUSED)


class EffectiveStatus(NamedTuple):
    """A URL's state as the user should see it, which may differ from the stored one."""

    state: State
    reason: Reason
    detail: str


class EffectiveStatuses:
    """Looks each host up once. Steering counts even if no worker has yet come to the URL."""

    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._parking = lru_cache(10_000)(self._read_parking)

    def of(self, record: UrlRecord) -> EffectiveStatus:
        if record.state in PENDING:
            if parking := self._parking(record.host):
                return parking
            if pattern := self._crawl.steering.pattern_against(record.url):
                return EffectiveStatus(State.REFUSED, Reason.BLOCKED, pattern)
        state = State.QUEUED if record.state is State.LEASED else record.state
        return EffectiveStatus(state, record.reason, record.meta.detail)

    def _read_parking(self, name: str) -> EffectiveStatus | None:
        if hold := self._crawl.steering.hold_on(name):
            return EffectiveStatus(State.PARKED, *hold)
        host = self._crawl.store.find_host(name)
        if host and host.parked and host.parked not in STEERED:
            return EffectiveStatus(State.PARKED, host.parked, host.state.detail)
        return None
