"""What replies say of an address that many hosts share: the load it bears, or that it is down."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from webcrawl.policy.standing import FIRST_CONTACT

BASE_CONNECTIONS = 4
MAX_CONNECTIONS = 64
REFUSALS = (429, 503)
_LEAST_WINDOW = 8  # replies
_QUICK = 2.0  # seconds
_NOISE = 0.02  # seconds
_SLOWER, _AS_QUICK = 1.4, 1.25  # times the usual latency
_LATE = 0.1  # seconds: if replies wait longer to be read, our CPU is full
_HOLD = 10.0  # seconds without growth, after strain
_SURGE = 3  # errors beyond twice the usual rate
_ERROR_HISTORY = range(50, 2000)  # requests: a prior of clean ones, and the most that count
_SUSPECT, _DOWN = 5, 8  # silent hosts


class Latency(NamedTuple):
    """Bounds on the time to a reply's first byte. They differ if we were too busy to see it."""

    least: float
    most: float


class Error(Enum):
    """A kind of error, with the largest share of requests that may pass for usual."""

    REFUSAL = 0.02  # 429 or 503 from a host that was serving pages, as under a rate limit
    OTHER = 0.2  # dead sites behind a working address give many


@dataclass
class _ErrorRate:
    """Notices a rise in one kind of error, by a cumulative sum (CUSUM)."""

    most: float
    _errors: float = 0.0
    _requests: float = 0.0
    _excess: float = 0.0

    def surges(self, is_error: bool, is_usual: bool) -> bool:
        """Count one request. Where errors are not usual, the first is a surge."""
        rate = min(self._errors / (self._requests + _ERROR_HISTORY.start), self.most)
        allowed = _SURGE if self._errors > 0.5 else 0
        if is_usual:
            keep = 1 - 1 / _ERROR_HISTORY.stop
            self._errors, self._requests = keep * self._errors + is_error, keep * self._requests + 1
        excess = max(0, self._excess + is_error - 2 * rate)
        self._excess = excess if excess <= allowed else 0
        return excess > allowed


class AddressLimit:
    """The connections that an address bears, found as TCP finds its window.

    It judges a window of replies at a time, of requests that were sent under the present
    limit. Sites differ, so it goes by quantiles and by the address's own usual latency and errors.
    """

    def __init__(self) -> None:
        self.value = BASE_CONNECTIONS
        self.usual_latency: float | None = None
        self._was_strained = False
        self._borne = 0  # of the requests under way at the last cut, those that have not failed
        self._floor = 1  # the lowest that their failures take the limit
        self._changed_at = self._hold_until = float("-inf")
        self._rates = {kind: _ErrorRate(kind.value) for kind in Error}
        self._new_window()

    def observe(
        self,
        started: float,
        now: float,
        result: Latency | Error | None,
        *,
        crowded: bool,
        dominant: bool = False,
    ) -> None:
        """One request's end. A latency is given for pages only, as other files may be cached.

        A `dominant` address has most of the worker's requests, while other addresses have work.
        """
        if started < self._changed_at:
            if isinstance(result, Error) and now < self._hold_until:
                self._borne -= 1
                self.value = max(self._floor, min(self.value, self._borne))
            return
        self._is_crowded |= crowded
        is_usual = now < self._hold_until  # errors that outlast a cut are the sites' own
        surges = [rate.surges(result is kind, is_usual) for kind, rate in self._rates.items()]
        if any(surges):
            self._cut(0.75, now)
        elif isinstance(result, Latency):
            self._latencies.append(result)
            if len(self._latencies) >= max(_LEAST_WINDOW, self.value // 2):
                self._judge(now, dominant)

    def _judge(self, now: float, dominant: bool) -> None:
        least, most = (sorted(bounds) for bounds in zip(*self._latencies, strict=True))
        quickest, median = least[len(least) // 4], least[len(least) // 2]
        observed = most[len(most) // 2]  # the median, with the wait for our own CPU
        usual = self.usual_latency or observed
        if self.value <= BASE_CONNECTIONS:  # the load is not ours, so this is how the address is
            self.usual_latency = (usual + observed) / 2
        if quickest > _SLOWER * usual + _NOISE:
            self._cut(max(0.5, usual / quickest), now)
        elif median > _AS_QUICK * usual + _NOISE:
            self._set(self.value - (self.value > BASE_CONNECTIONS), now)
        elif dominant and self.value > BASE_CONNECTIONS and observed > median + _LATE:
            # More requests here would only make the other addresses wait.
            self._set(self.value - max(1, self.value // 8), now)
        elif now < self._hold_until:
            self._new_window()
        elif self.value < BASE_CONNECTIONS or (self._is_crowded and median < _QUICK):
            step = max(1, self.value // (8 if self._was_strained else 2))
            self._set(min(self.value + step, MAX_CONNECTIONS), now)
        else:
            self._new_window()

    def _cut(self, factor: float, now: float) -> None:
        self._was_strained, self._hold_until = True, now + _HOLD
        self._borne, self._floor = self.value - 1, max(1, self.value // 4)
        self._set(max(1, int(factor * self.value)), now)

    def _set(self, value: int, now: float) -> None:
        if value != self.value:
            self.value, self._changed_at = value, now
        self._new_window()

    def _new_window(self) -> None:
        self._latencies: list[Latency] = []
        self._is_crowded = False

    @property
    def is_slow(self) -> bool:
        return (self.usual_latency or 0) > FIRST_CONTACT / 2


class Silence:
    """The hosts that have timed out on one port of an address since it last gave any reply."""

    def __init__(self) -> None:
        self._hosts: set[str] = set()
        self._has_answered = False
        self._down_until: float | None = None

    def answered(self) -> None:
        self._hosts.clear()
        self._has_answered, self._down_until = True, None

    def timed_out(self, host: str, until: float | None, *, has_served: bool) -> None:
        """`until` is when to probe if the port is down; None if the host had a short deadline."""
        # Behind a CDN that works, a run of dead sites says nothing of the next one.
        if (has_served or not self._has_answered) and len(self._hosts) < _DOWN:
            self._hosts.add(host)
        if len(self._hosts) == _DOWN and until is not None:
            self._down_until = until

    @property
    def is_suspect(self) -> bool:
        """It may be down or only slow, which the full deadline tells apart."""
        return len(self._hosts) >= _SUSPECT

    def is_down(self, now: float) -> bool:
        return self._down_until is not None and now < self._down_until

    def probed(self, until: float) -> None:
        """A request has started. If the port was down, the other hosts go by its result."""
        if self._down_until is not None:
            self._down_until = until
