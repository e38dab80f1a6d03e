"""Where URLs stand once their host's parking and the operator's steering are taken into account."""

from functools import lru_cache
from typing import NamedTuple

from webcrawl.model.reasons import Reason, State
from webcrawl.model.records import UrlRecord
from webcrawl.worker.crawl import Crawl

PENDING = (State.QUEUED, State.LEASED, State.WAITING)
STEERED = (Reason.BLOCKED, Reason.PAUSED)


class Standing(NamedTuple):
    state: State
    reason: Reason
    detail: str


class Standings:
    """Steering counts at once, even if no worker has yet come to the URL."""

    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._parking = lru_cache(10_000)(self._read_parking)

    def of(self, record: UrlRecord) -> Standing:
        if record.state in PENDING:
            if parking := self._parking(record.host):
                return parking
            if pattern := self._crawl.steering.pattern_against(record.url):
                return Standing(State.REFUSED, Reason.BLOCKED, pattern)
        state = State.QUEUED if record.state is State.LEASED else record.state
        return Standing(state, record.reason, record.facts.get("detail", ""))

    def _read_parking(self, name: str) -> Standing | None:
        if hold := self._crawl.steering.hold_on(name):
            return Standing(State.PARKED, *hold)
        host = self._crawl.store.find_host(name)
        if host and host.parked and host.parked not in STEERED:
            return Standing(State.PARKED, host.parked, host.facts.get("detail", ""))
        return None
