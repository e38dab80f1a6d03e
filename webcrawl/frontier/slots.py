"""`Slots`: a limit on things under way, shared out by the standing of the hosts that ask."""

from collections.abc import Hashable, Sequence
from typing import Generic, TypeVar

from webcrawl.policy.standing import Standing, shares

W = TypeVar("W", bound=Hashable)

_STANDINGS = tuple(Standing)


class Slots(Generic[W]):
    """The slots in use and the waiters, for each standing. Better waiters go first, then older."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.in_use = [0] * len(_STANDINGS)
        self.waiters: list[dict[W, None]] = [{} for _ in _STANDINGS]
        self.shares = [0] * len(_STANDINGS)

    @property
    def limit(self) -> int:
        return self.shares[0]

    def resize(self, limit: int, demand: Sequence[int]) -> None:
        self.shares = shares(limit, demand)

    def lower_to(self, limit: int) -> None:
        self.shares = [min(share, limit) for share in self.shares]

    def has_room(self, standing: Standing) -> bool:
        """Whether a host of this standing may take a slot now."""
        if any(self.waiters[:standing]):
            return False
        used = sum(self.in_use)
        for level in range(standing + 1):
            if used >= self.shares[level]:
                return False
            used -= self.in_use[level]
        return True

    def next_waiter(self) -> W | None:
        """The one whose turn it is, if there is room for it."""
        for standing, waiters in zip(_STANDINGS, self.waiters, strict=True):
            if waiters:
                return next(iter(waiters)) if self.has_room(standing) else None
        return None

    def count_waiters(self, worst: Standing = Standing.FAILING) -> int:
        return sum(map(len, self.waiters[: worst + 1]))
