"""Two counters for limits that hosts share: a token bucket, and named semaphores."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Generic, TypeVar

W = TypeVar("W", bound=Hashable)

BURST_SECONDS = 0.02  # enough to make up for a late timer


class TokenBucket:
    """Spaces requests to a rate. It is given the time."""

    def __init__(self, rate: float | None = None, burst_seconds: float = BURST_SECONDS) -> None:
        self.rate = rate  # tokens a second; None is no limit
        self._burst_seconds = burst_seconds  # unused tokens are saved for this long
        self._drawn_until = float("-inf")

    def ready_at(self) -> float:
        if self.rate is None:
            return float("-inf")
        return self._drawn_until + 1 / self.rate if self.rate else float("inf")

    def take(self, now: float) -> None:
        if self.rate:
            self._drawn_until = max(self.ready_at(), now - self._burst_seconds)


class Semaphores(Generic[W]):
    """How much of each named limit is granted and in use, and who waits for more."""

    def __init__(self) -> None:
        self.in_use: Counter[str] = Counter()
        self._granted: dict[str, int] = {}
        self._waiting: dict[str, dict[W, None]] = {}

    def grant(self, granted: Mapping[str, int]) -> list[W]:
        """Replace every grant. Returns those who should look again."""
        self._granted = dict(granted)
        waiters = [waiter for queue in self._waiting.values() for waiter in queue]
        self._waiting.clear()
        return waiters

    def take(self, names: Iterable[str], waiter: W) -> str | None:
        """Take one of each, or take nothing, become a waiter, and return the name that lacks."""
        names = list(names)
        for name in names:
            if self.in_use[name] >= self._granted.get(name, 0):
                self._waiting.setdefault(name, {})[waiter] = None
                return name
        for name in names:
            self.in_use[name] += 1
        return None

    def take_up_to(self, name: str, amount: int, waiter: W) -> bool:
        """Take all of `amount` if any is left, so the last taker may overdraw."""
        if self.take([name], waiter):
            return False
        self.in_use[name] += amount - 1
        return True

    def give_back(self, name: str) -> list[W]:
        """Returns those who should look again."""
        self._reduce(name, 1)
        return list(self._waiting.pop(name, ()))

    def spend(self, amounts: Mapping[str, int]) -> None:
        """What was in use is gone for good."""
        for name, amount in amounts.items():
            self._reduce(name, amount)
            self._granted[name] = self._granted.get(name, 0) - amount

    def is_known(self, name: str) -> bool:
        return name in self._granted

    def _reduce(self, name: str, amount: int) -> None:
        self.in_use[name] -= amount
        if self.in_use[name] <= 0:
            del self.in_use[name]
