"""The crawl's clock: Unix time that all workers share, and that never jumps.

It is the store's wall clock (this machine's, or the Redis server's) plus a stored `shift`. Each
process runs it on a steady clock of its own. When somebody sets the wall clock, the first worker
to notice changes the shift to cancel that, so no pause grows or shrinks.
"""

import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.json import decode

from webcrawl.policy.politeness import MAX_RETRY_AFTER
from webcrawl.store.encoding import as_json

# Unlike the monotonic clock, this one runs on while the machine sleeps.
_STEADY = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)
_SLACK = 0.05
_DRIFT = 0.001  # at most, between two machines' clocks


def ticks() -> float:
    return time.clock_gettime(_STEADY)


@cache
def _boot() -> str:
    """Names the start that `ticks` counts from."""
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return ""


class _Reading(NamedTuple):
    time: float
    boot: str
    ticks: float


class CrawlClock:
    """`wall` and `shift` are what the store answered to a call made at the tick `asked_at`."""

    def __init__(self, wall: float, shift: float, asked_at: float, last_reading: str = "") -> None:
        self._shift, self._checked_at = shift, ticks()
        self._error = self._checked_at - asked_at
        now = wall + shift
        if last_reading:
            last = decode(last_reading, type=_Reading)
            is_same_boot = last.boot == _boot() and last.ticks <= asked_at
            idle = self._checked_at - last.ticks if is_same_boot else max(now - last.time, 0)
            # Once the longest pause is over, it is safe to return to the wall clock.
            now = max(last.time + min(idle, MAX_RETRY_AFTER), wall * (idle > MAX_RETRY_AFTER))
        self._offset = now - self._checked_at

    def now(self) -> float:
        return ticks() + self._offset

    def reading(self) -> str:
        """For the store to keep, so that the next run goes on from here."""
        now = ticks()
        return as_json(_Reading(now + self._offset, _boot(), now))

    def follow(self, wall: float, shift: float, asked_at: float, latest_peer: float = 0) -> float:
        """Returns the shift that the store should have. If that is new, store it and call again.

        The clock moves only as far as the answer proves it wrong, so a slow answer is safe.
        """
        now, told = ticks(), wall + shift
        step = told - min(max(told, asked_at + self._offset), now + self._offset)
        slack = _SLACK + self._error + _DRIFT * (now - self._checked_at)
        # A paused virtual machine misses time, and then its peers are ahead of it.
        was_paused = step > 0 and latest_peer > now + self._offset + slack
        if abs(step) > slack and shift == self._shift and not was_paused:
            return shift - step
        self._offset += step
        self._shift, self._checked_at = shift, now
        self._error = min(self._error, now - asked_at)
        return shift
