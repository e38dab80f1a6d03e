"""The Redis server's clock, which all workers share, read without a round trip."""

import time
from collections.abc import Sequence

# Unlike the monotonic clock, this one runs on while the machine sleeps.
_STEADY = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


def ticks() -> float:
    return time.clock_gettime(_STEADY)


class ServerClock:
    """Estimates the server's time from a local clock and an offset that heartbeats correct."""

    def __init__(self) -> None:
        self._offset = time.time() - ticks()

    def now(self) -> float:
        return ticks() + self._offset

    def correct(self, reading: Sequence[str], asked_at: float) -> None:
        """Move the offset only as far as the reading proves it wrong, so a slow answer is safe."""
        server_time = int(reading[0]) + int(reading[1]) / 1e6
        self._offset = min(max(self._offset, server_time - ticks()), server_time - asked_at)
