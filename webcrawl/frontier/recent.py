"""A bounded set of strings met lately. Before the store's seen test, it saves look-ups."""

from collections.abc import Iterable

_GENERATION_CHARS = 16_000_000  # counting each entry's overhead
_ENTRY_OVERHEAD = 100


class RecentUrls:
    """Two generations: a URL that comes up again moves to the young one, and the old is dropped."""

    def __init__(self, capacity: int = _GENERATION_CHARS) -> None:
        self._capacity = capacity
        self._young: set[str] = set()
        self._old: set[str] = set()
        self._size = 0

    def unseen(self, urls: Iterable[str]) -> list[str]:
        """Those not met lately. All count as met from now on."""
        young, old = self._young, self._old
        not_young = [url for url in urls if url not in young]
        young.update(not_young)
        self._size += sum(map(len, not_young)) + _ENTRY_OVERHEAD * len(not_young)
        if self._size > self._capacity:
            self._young, self._old, self._size = set(), young, 0
        return [url for url in not_young if url not in old]
